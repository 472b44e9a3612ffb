//! Unigram: splits a word into the pieces whose scores add up to the most.

use super::trie::Trie;
use super::vocabulary::Vocabulary;

/// How far below the rarest piece SentencePiece scores an unknown character.
const UNKNOWN_PENALTY: f64 = 10.0;

pub struct Unigram {
    pieces: Trie,
    scores: Vec<f64>,
    unknown: u32,
    unknown_score: f64,
}

/// The best split of the text up to some byte, and its last piece.
#[derive(Clone, Copy)]
pub struct Split {
    score: f64,
    length: u32,
    id: u32,
}

impl Unigram {
    pub fn new(vocabulary: Vocabulary, special: &[&str], unknown: u32) -> Self {
        let pieces = Trie::new(vocabulary.pieces().filter(|(piece, _)| !special.contains(piece)));
        let rarest = vocabulary.scores.iter().copied().fold(f64::INFINITY, f64::min);
        Self { pieces, scores: vocabulary.scores, unknown, unknown_score: rarest - UNKNOWN_PENALTY }
    }

    /// `best` is scratch space.
    pub fn push_ids(&self, word: &str, ids: &mut Vec<u32>, best: &mut Vec<Split>) {
        best.clear();
        best.resize(word.len() + 1, Split { score: 0.0, length: 0, id: 0 });
        for (start, character) in word.char_indices() {
            let so_far = best[start].score;
            let mut offer = |length: usize, id, score: f64| {
                let split = &mut best[start + length];
                if split.length == 0 || so_far + score > split.score {
                    *split = Split { score: so_far + score, length: length as u32, id };
                }
            };
            let mut known = false;
            for (length, id) in self.pieces.prefixes(&word.as_bytes()[start..]) {
                offer(length, id, self.scores[id as usize]);
                known |= length == character.len_utf8();
            }
            if !known {
                offer(character.len_utf8(), self.unknown, self.unknown_score);
            }
        }

        let before = ids.len();
        let mut end = word.len();
        while end > 0 {
            let Split { length, id, .. } = best[end];
            // A run of unknown characters is one token.
            if id != self.unknown || ids[before..].last() != Some(&id) {
                ids.push(id);
            }
            end -= length as usize;
        }
        ids[before..].reverse();
    }
}
