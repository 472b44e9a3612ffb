//! XLM-R's split into words, with a short cut for ASCII and Chinese characters.

use std::ops::RangeInclusive;

use tokenizers::normalizers::Precompiled;
use tokenizers::pre_tokenizers::metaspace::PrependScheme;
use tokenizers::{NormalizerWrapper, PreTokenizerWrapper};

use super::library::LibraryWords;

/// Characters that the usual map leaves alone. Two of them never form one grapheme.
const PLAIN: [RangeInclusive<char>; 2] = [' '..='~', '\u{4E00}'..='\u{9FFF}'];

pub struct SentencePieceWords {
    map: Precompiled,
    /// Starts every word.
    marker: char,
}

impl SentencePieceWords {
    pub fn matching(steps: &LibraryWords) -> Option<Self> {
        use PreTokenizerWrapper::{Metaspace, Sequence, WhitespaceSplit};
        let (Some(NormalizerWrapper::Precompiled(map)), Some(Sequence(sequence))) =
            (&steps.normalizer, &steps.pre_tokenizer)
        else {
            return None;
        };
        let [WhitespaceSplit(_), Metaspace(metaspace)] = sequence.as_ref() else {
            return None;
        };
        let unchanged = |plain: char| map.transform(plain.encode_utf8(&mut [0; 4])).is_none();
        let usual = metaspace.split
            && metaspace.prepend_scheme == PrependScheme::Always
            && PLAIN.into_iter().flatten().all(unchanged);
        usual.then(|| Self { map: map.clone(), marker: metaspace.get_replacement() })
    }

    pub fn split(&self, text: &str, word: &mut impl FnMut(&str)) {
        let mut marked = String::new();
        for run in self.normalize(text).split_whitespace() {
            for part in run.strip_prefix(self.marker).unwrap_or(run).split(self.marker) {
                marked.clear();
                marked.push(self.marker);
                marked.push_str(part);
                word(&marked);
            }
        }
    }

    /// Maps each stretch of other characters together with its plain neighbours, which may be part
    /// of its graphemes, and copies the rest.
    fn normalize(&self, text: &str) -> String {
        let mut normalized = String::with_capacity(text.len());
        let mut start = 0;
        let (mut all_plain, mut after_plain) = (true, false);
        for (index, character) in text.char_indices() {
            let plain = PLAIN.iter().any(|range| range.contains(&character));
            if plain && after_plain {
                self.push_stretch(&text[start..index], all_plain, &mut normalized);
                (start, all_plain) = (index, true);
            }
            all_plain &= plain;
            after_plain = plain;
        }
        self.push_stretch(&text[start..], all_plain, &mut normalized);
        normalized
    }

    fn push_stretch(&self, stretch: &str, all_plain: bool, normalized: &mut String) {
        if all_plain {
            normalized.push_str(stretch);
        } else {
            normalized.push_str(&self.map.normalize_string(stretch));
        }
    }
}
