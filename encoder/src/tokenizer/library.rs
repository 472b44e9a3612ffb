//! The steps that are left to the `tokenizers` crate.

use serde::Deserialize;
use serde_json::Value;
use tokenizers::{
    NormalizedString, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType,
    PreTokenizedString, PreTokenizer, PreTokenizerWrapper,
};

use super::Fallible;
use super::file::TokenizerFile;

/// Any normaliser and pre-tokenizer.
pub struct LibraryWords {
    pub normalizer: Option<NormalizerWrapper>,
    pub pre_tokenizer: Option<PreTokenizerWrapper>,
}

impl LibraryWords {
    pub fn new(file: &TokenizerFile) -> Fallible<Self> {
        Ok(Self {
            normalizer: Deserialize::deserialize(&file.normalizer)?,
            pre_tokenizer: Deserialize::deserialize(&file.pre_tokenizer)?,
        })
    }

    pub fn split(&self, text: &str, word: &mut impl FnMut(&str)) -> Fallible<()> {
        if text.is_empty() {
            return Ok(());
        }
        let mut text = NormalizedString::from(text);
        if let Some(normalizer) = &self.normalizer {
            normalizer.normalize(&mut text)?;
        }
        let mut words = PreTokenizedString::from(text);
        if let Some(pre_tokenizer) = &self.pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        for (text, ..) in words.get_splits(OffsetReferential::Normalized, OffsetType::None) {
            word(text);
        }
        Ok(())
    }
}

/// The crate's whole tokenizer, set to read special tokens as text.
pub fn whole_tokenizer(file: &TokenizerFile, json: &[u8]) -> Fallible<tokenizers::Tokenizer> {
    let mut json: serde_json::Map<String, Value> = serde_json::from_slice(json)?;
    json.retain(|key, _| ["added_tokens", "pre_tokenizer", "model"].contains(&key.as_str()));
    json.insert("normalizer".into(), file.normalizer.clone());

    // Unigram would find special tokens among its own pieces, so they get names that no text has.
    let mut hidden = Vec::new();
    let pieces = json.get_mut("model").and_then(|model| model.get_mut("vocab")?.as_array_mut());
    for piece in pieces.into_iter().flatten().filter_map(|entry| entry.get_mut(0)) {
        if file.added_tokens.iter().any(|token| token.special && *piece == token.content) {
            hidden.push(std::mem::replace(piece, format!("\0 {}", hidden.len()).into()));
        }
    }
    if let Some(Value::Array(added)) = json.get_mut("added_tokens") {
        added.retain(|token| !hidden.contains(&token["content"]));
    }

    let mut tokenizer = tokenizers::Tokenizer::from_bytes(serde_json::to_vec(&json)?)?;
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}
