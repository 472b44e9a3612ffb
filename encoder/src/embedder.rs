//! From a text to a vector.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::kernel::Kernel;
use crate::model::Model;
use crate::{Error, Precision, Tokenizer, settings};

/// How the tokens' states become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pooling {
    /// The mean of all tokens.
    Mean,
    /// The first token.
    Cls,
}

/// An embedding model.
pub struct Embedder {
    model: Model,
    pooling: Pooling,
    max_tokens: usize,
}

impl Embedder {
    /// Loads the model in `folder`. Without a `pooling` it takes the one in
    /// `1_Pooling/config.json`, or else the mean.
    pub fn load(
        folder: &Path,
        precision: Precision,
        pooling: Option<Pooling>,
    ) -> Result<Self, Error> {
        Self::load_with(Kernel::fastest(), folder, precision, pooling)
    }

    pub(crate) fn load_with(
        kernel: Kernel,
        folder: &Path,
        precision: Precision,
        pooling: Option<Pooling>,
    ) -> Result<Self, Error> {
        refuse_further_modules(folder)?;
        let pooling = pooling.map_or_else(|| read_pooling(folder), Ok)?;
        let model = Model::load(folder, kernel, precision)?;
        let max_tokens = model.room(model.tokenizer.special_tokens_in_single())?;
        Ok(Self { model, pooling, max_tokens })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Arc<Tokenizer> {
        &self.model.tokenizer
    }

    /// The pooling in use.
    pub fn pooling(&self) -> Pooling {
        self.pooling
    }

    /// The length of a vector.
    pub fn dimension(&self) -> usize {
        self.model.width()
    }

    /// The most tokens of text that the position table allows, special tokens not counted.
    pub fn max_tokens(&self) -> usize {
        self.max_tokens
    }

    /// The unit vector of the first [`Self::max_tokens`] tokens of `text`.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, Error> {
        let tokens = self.model.tokenizer.single(text, self.max_tokens)?;
        let mut vector = self.model.encode(&tokens, self.pooling)?;
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(vector)
    }
}

fn read_pooling(folder: &Path) -> Result<Pooling, Error> {
    let file = folder.join("1_Pooling/config.json");
    let config: BTreeMap<String, Value> = settings::read_optional(&file)?.unwrap_or_default();
    // The mode is named outright, or each mode has a flag.
    let named = config.get("pooling_mode").and_then(Value::as_str);
    let flags = config.iter().filter(|(_, value)| **value == true);
    let flagged = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<&str> = named.map_or_else(|| flagged.collect(), |mode| vec![mode]);
    match modes[..] {
        // Dividing by the root of the length changes nothing in a unit vector.
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::Cls),
        _ => Err(Error::new(&file, format!("the pooling `{}` is not supported", modes.join("+")))),
    }
}

/// Skipping a step such as a projection would give wrong vectors without a sign.
fn refuse_further_modules(folder: &Path) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Module {
        r#type: String,
    }
    let file = folder.join("modules.json");
    for Module { r#type } in settings::read_optional::<Vec<_>>(&file)?.unwrap_or_default() {
        if !matches!(r#type.rsplit('.').next(), Some("Transformer" | "Pooling" | "Normalize")) {
            return Err(Error::new(&file, format!("the module `{type}` is not supported")));
        }
    }
    Ok(())
}
