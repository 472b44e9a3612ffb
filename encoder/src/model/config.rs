//! A model's `config.json`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::math::Activation;
use crate::{Error, settings};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Family {
    Bert,
    Roberta,
    XlmRoberta,
    Camembert,
}

/// Read first, so that another architecture is reported as that and not as a missing field.
#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    position_embedding_type: Option<String>,
    is_decoder: Option<bool>,
}

#[derive(Deserialize)]
pub struct Config {
    model_type: Family,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub hidden_act: Activation,
    #[serde(default = "default_epsilon")]
    pub layer_norm_eps: f32,
    pad_token_id: Option<u32>,
    #[serde(default)]
    id2label: BTreeMap<usize, String>,
}

fn default_epsilon() -> f32 {
    1e-12
}

impl Config {
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let file = folder.join("config.json");
        let refuse = |cause: &str| Err(Error::new(&file, cause));
        let Architecture { model_type, position_embedding_type, is_decoder } =
            settings::read(&file)?;
        if Family::deserialize(serde_json::Value::from(model_type.as_str())).is_err() {
            return refuse(&format!(
                "the architecture `{model_type}` is not supported, only BERT, RoBERTa and XLM-R"
            ));
        }
        if let Some(kind) = position_embedding_type.filter(|kind| kind != "absolute") {
            return refuse(&format!("`{kind}` position embeddings are not supported"));
        }
        if is_decoder == Some(true) {
            return refuse("decoders are not supported");
        }
        let config: Self = settings::read(&file)?;
        let Self { hidden_size, intermediate_size, num_attention_heads, num_hidden_layers, .. } =
            config;
        if [hidden_size, intermediate_size, num_attention_heads, num_hidden_layers].contains(&0) {
            return refuse("a size is zero");
        }
        if !hidden_size.is_multiple_of(num_attention_heads) {
            return refuse("`hidden_size` is not a multiple of `num_attention_heads`");
        }
        Ok(config)
    }

    /// Which of an inference model's outputs says that the second text follows from the first.
    pub fn entailment(&self) -> Option<usize> {
        let is_entailment =
            |(_, label): &(&usize, &String)| label.eq_ignore_ascii_case("entailment");
        self.id2label.iter().find(is_entailment).map(|(output, _)| *output)
    }

    /// Whether this is BERT itself rather than one of RoBERTa's family.
    pub fn is_bert(&self) -> bool {
        self.model_type == Family::Bert
    }

    /// RoBERTa's family numbers positions from the one after the padding token's id.
    pub fn first_position(&self) -> usize {
        if self.is_bert() { 0 } else { self.pad_token_id.unwrap_or(1) as usize + 1 }
    }
}
