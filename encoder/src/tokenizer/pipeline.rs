//! Chooses the fastest steps that give what a `tokenizer.json` describes.

use super::Fallible;
use super::bert_words::BertWords;
use super::file::{ModelSection, TokenizerFile};
use super::library::{LibraryWords, whole_tokenizer};
use super::sentencepiece_words::SentencePieceWords;
use super::unigram::Unigram;
use super::wordpiece::WordPiece;

pub enum Pipeline {
    WordPiece(Box<Words>, WordPiece),
    Unigram(Box<Words>, Unigram),
    /// For BPE, byte fallback, and words added to a vocabulary.
    Library(Box<tokenizers::Tokenizer>),
}

/// Normalises a text and splits it into words.
pub enum Words {
    Bert(BertWords, LibraryWords),
    SentencePiece(SentencePieceWords),
    Library(LibraryWords),
}

impl Pipeline {
    pub fn new(file: TokenizerFile, json: &[u8]) -> Fallible<Self> {
        let special = file.added_tokens.iter().filter(|token| token.special);
        let special: Vec<&str> = special.map(|token| token.content.as_str()).collect();
        let has_added_words = special.len() < file.added_tokens.len();
        match &file.model {
            ModelSection {
                vocab,
                unk_token: Some(unknown),
                continuing_subword_prefix: Some(prefix),
                max_input_chars_per_word: Some(longest),
                ..
            } if !has_added_words => {
                let pieces = WordPiece::new(vocab, &special, unknown, prefix, *longest)?;
                Ok(Self::WordPiece(Box::new(Words::new(&file)?), pieces))
            }
            &ModelSection { unk_id: Some(unknown), byte_fallback: None | Some(false), .. }
                if !has_added_words && (unknown as usize) < file.model.vocab.scores.len() =>
            {
                let words = Box::new(Words::new(&file)?);
                Ok(Self::Unigram(words, Unigram::new(file.model.vocab, &special, unknown)))
            }
            _ => Ok(Self::Library(Box::new(whole_tokenizer(&file, json)?))),
        }
    }

    pub fn ids(&self, text: &str) -> Fallible<Vec<u32>> {
        let mut ids = Vec::with_capacity(text.len() / 3);
        match self {
            Self::WordPiece(words, pieces) => {
                words.split(text, |word| pieces.push_ids(word, &mut ids))?
            }
            Self::Unigram(words, pieces) => {
                let mut scratch = Vec::new();
                words.split(text, |word| pieces.push_ids(word, &mut ids, &mut scratch))?;
            }
            Self::Library(tokenizer) => ids.extend(tokenizer.encode_fast(text, false)?.get_ids()),
        }
        Ok(ids)
    }
}

impl Words {
    fn new(file: &TokenizerFile) -> Fallible<Self> {
        let steps = LibraryWords::new(file)?;
        if let Some(words) = BertWords::matching(&steps) {
            return Ok(Self::Bert(words, steps));
        }
        Ok(SentencePieceWords::matching(&steps).map_or(Self::Library(steps), Self::SentencePiece))
    }

    fn split(&self, text: &str, mut word: impl FnMut(&str)) -> Fallible<()> {
        match self {
            Self::Bert(words, steps) => words.split(text, steps, &mut word)?,
            Self::SentencePiece(words) => words.split(text, &mut word),
            Self::Library(steps) => steps.split(text, &mut word)?,
        }
        Ok(())
    }
}
