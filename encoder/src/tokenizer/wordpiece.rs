//! WordPiece: splits a word by taking the longest piece again and again.

use super::Fallible;
use super::trie::Trie;
use super::vocabulary::Vocabulary;

pub struct WordPiece {
    starts: Trie,
    continuations: Trie,
    unknown: u32,
    longest_word: usize,
}

impl WordPiece {
    pub fn new(
        vocabulary: &Vocabulary,
        special: &[&str],
        unknown: &str,
        continuation_prefix: &str,
        longest_word: usize,
    ) -> Fallible<Self> {
        let unknown = vocabulary.pieces().find(|(piece, _)| *piece == unknown);
        let ordinary = || vocabulary.pieces().filter(|(piece, _)| !special.contains(piece));
        let continuations = ordinary()
            .filter_map(|(piece, id)| Some((piece.strip_prefix(continuation_prefix)?, id)));
        Ok(Self {
            starts: Trie::new(ordinary()),
            continuations: Trie::new(continuations),
            unknown: unknown.ok_or("`unk_token` is not in the vocabulary")?.1,
            longest_word,
        })
    }

    pub fn push_ids(&self, word: &str, ids: &mut Vec<u32>) {
        if word.len() > self.longest_word && word.chars().count() > self.longest_word {
            return ids.push(self.unknown);
        }
        let before = ids.len();
        let (mut rest, mut trie) = (word.as_bytes(), &self.starts);
        while !rest.is_empty() {
            let Some((length, id)) = trie.prefixes(rest).last() else {
                ids.truncate(before);
                return ids.push(self.unknown);
            };
            ids.push(id);
            (rest, trie) = (&rest[length..], &self.continuations);
        }
    }
}
