//! From a query and a passage to a score.

use std::path::Path;

use crate::kernel::Kernel;
use crate::model::{Classifier, Model};
use crate::{Error, Pooling, Precision};

/// A reranking or inference model.
pub struct CrossEncoder {
    model: Model,
    classifier: Classifier,
    max_tokens: usize,
}

impl CrossEncoder {
    /// Loads the model in `folder`.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        Self::load_with(Kernel::fastest(), folder, precision)
    }

    pub(crate) fn load_with(
        kernel: Kernel,
        folder: &Path,
        precision: Precision,
    ) -> Result<Self, Error> {
        let model = Model::load(folder, kernel, precision)?;
        let classifier = model.load_classifier()?;
        let max_tokens = model.room(model.tokenizer.special_tokens_in_pair())?;
        Ok(Self { model, classifier, max_tokens })
    }

    /// The tokens in `text`, special tokens not counted.
    pub fn count_tokens(&self, text: &str) -> usize {
        self.model.tokenizer.count(text)
    }

    /// The logit that `passage` answers `query` or, for an inference model, follows from it. If the two do not fit the position table, the
    /// longer is cut first.
    pub fn score(&self, query: &str, passage: &str) -> Result<f32, Error> {
        let tokens = self.model.tokenizer.pair(query, passage, self.max_tokens)?;
        Ok(self.classifier.logit(&self.model.encode(&tokens, Pooling::Cls)?))
    }
}
