//! BERT's split into words, with a short cut for ASCII and Chinese characters.

use tokenizers::{NormalizerWrapper, PreTokenizerWrapper};

use super::Fallible;
use super::library::LibraryWords;

pub struct BertWords {
    lowercase: bool,
    isolate_chinese: bool,
}

impl BertWords {
    pub fn matching(steps: &LibraryWords) -> Option<Self> {
        match (steps.normalizer.as_ref()?, steps.pre_tokenizer.as_ref()?) {
            (NormalizerWrapper::BertNormalizer(bert), PreTokenizerWrapper::BertPreTokenizer(_)) => {
                Some(Self { lowercase: bert.lowercase, isolate_chinese: bert.handle_chinese_chars })
            }
            _ => None,
        }
    }

    /// Cuts at characters that end a word whatever their neighbours, and leaves to `steps` the
    /// stretches between them that are more than ASCII letters and digits.
    pub fn split(
        &self,
        text: &str,
        steps: &LibraryWords,
        word: &mut impl FnMut(&str),
    ) -> Fallible<()> {
        let mut lowered = String::new();
        let mut start = 0;
        for (index, character) in text.char_indices().chain([(text.len(), ' ')]) {
            let stands_alone = character.is_ascii_punctuation()
                || (self.isolate_chinese && matches!(character, '\u{4E00}'..='\u{9FFF}'));
            if !stands_alone && !matches!(character, ' ' | '\t' | '\n' | '\r') {
                continue;
            }
            let stretch = &text[start..index];
            if !stretch.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                steps.split(stretch, word)?;
            } else if self.lowercase {
                stretch.clone_into(&mut lowered);
                lowered.make_ascii_lowercase();
                word(&lowered);
            } else {
                word(stretch);
            }
            start = index + character.len_utf8();
            if stands_alone {
                word(&text[index..start]);
            }
        }
        Ok(())
    }
}
