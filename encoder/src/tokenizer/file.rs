//! What a model's folder says about its tokenizer.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tokenizers::normalizers::Precompiled;

use super::Fallible;
use super::template::PostProcessor;
use super::vocabulary::Vocabulary;
use crate::{Error, settings};

/// `tokenizer.json`, without its padding, truncation and decoder.
#[derive(Deserialize)]
pub struct TokenizerFile {
    #[serde(default)]
    pub added_tokens: Vec<AddedToken>,
    #[serde(default)]
    pub normalizer: Value,
    #[serde(default)]
    pub pre_tokenizer: Value,
    pub post_processor: PostProcessor,
    pub model: ModelSection,
}

#[derive(Deserialize)]
pub struct AddedToken {
    pub content: String,
    pub special: bool,
}

/// Older files do not name the kind of model, so it is told by the fields that are there.
#[derive(Deserialize)]
pub struct ModelSection {
    pub vocab: Vocabulary,
    pub unk_token: Option<String>,
    pub continuing_subword_prefix: Option<String>,
    pub max_input_chars_per_word: Option<usize>,
    pub unk_id: Option<u32>,
    pub byte_fallback: Option<bool>,
}

/// Settings in other files, which the reference implementation puts before `tokenizer.json`.
#[derive(PartialEq)]
pub struct Overrides {
    /// Whether sentence-transformers lowers a text before the tokenizer sees it.
    pub lowercase_first: bool,
    bert: CaseSettings,
}

#[derive(Default, PartialEq, Deserialize)]
struct CaseSettings {
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

impl Overrides {
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let read = |name| {
            settings::read_optional::<CaseSettings>(&folder.join(name))
                .map(Option::unwrap_or_default)
        };
        Ok(Self {
            lowercase_first: read("sentence_bert_config.json")?.do_lower_case == Some(true),
            bert: read("tokenizer_config.json")?,
        })
    }
}

impl TokenizerFile {
    pub fn parse(json: &[u8], Overrides { bert, .. }: &Overrides) -> Fallible<Self> {
        let mut file: Self = serde_json::from_slice(json)?;
        check_character_maps(&file.normalizer)?;
        if file.normalizer["type"] == "BertNormalizer" {
            for (field, setting) in [
                ("lowercase", bert.do_lower_case),
                ("strip_accents", bert.strip_accents),
                ("handle_chinese_chars", bert.tokenize_chinese_chars),
            ] {
                if let Some(setting) = setting {
                    file.normalizer[field] = setting.into();
                }
            }
        }
        Ok(file)
    }
}

/// Within a normaliser, `tokenizers` would panic on a map that it cannot read.
fn check_character_maps(normalizer: &Value) -> Fallible<()> {
    if normalizer["type"] == "Precompiled" {
        serde_json::from_str::<Precompiled>(&normalizer.to_string())?;
    }
    normalizer["normalizers"].as_array().into_iter().flatten().try_for_each(check_character_maps)
}
