//! The transformer that embedders and cross-encoders share.

mod classifier;
mod config;
mod embeddings;
mod layer;
mod loader;
mod weights;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use classifier::Classifier;
use config::Config;
use embeddings::Embeddings;
use layer::{Layer, LayerScratch};
use loader::Loader;
use weights::Weights;

use crate::kernel::{Kernel, Lanes, Simd, with_simd};
use crate::math::{row_vectors, words};
use crate::tokenizer::Token;
use crate::{Error, Pooling, Precision, Tokenizer};

/// The buffers of a longer sequence are freed rather than kept for the next call.
const LONGEST_KEPT_SCRATCH: usize = 512;

pub struct Model {
    pub tokenizer: Arc<Tokenizer>,
    config: Config,
    weights: Weights,
    kernel: Kernel,
    embeddings: Embeddings,
    layers: Vec<Layer>,
    /// One for each call that has run at the same time. Fresh memory would cost page faults.
    idle_scratch: Mutex<Vec<Scratch>>,
}

#[derive(Default)]
struct Scratch {
    hidden: Vec<Lanes>,
    layer: LayerScratch,
}

impl Model {
    pub fn load(folder: &Path, kernel: Kernel, precision: Precision) -> Result<Self, Error> {
        let config = Config::load(folder)?;
        let weights = Weights::open(folder)?;
        let tokenizer = Tokenizer::load(folder)?;
        let precision = with_simd!(kernel, simd => supported(simd, precision));
        let loader = Loader { config: &config, weights: &weights, precision };
        let embeddings = Embeddings::load(loader)?;
        // Outliers are at their largest in special tokens, so an empty text shows them.
        let sample = tokenizer
            .single("", embeddings.room(&weights, tokenizer.special_tokens_in_single())?)?;
        let layers = with_simd!(kernel, simd => load_layers(simd, loader, &embeddings, &sample))?;
        Ok(Self {
            tokenizer,
            config,
            weights,
            kernel,
            embeddings,
            layers,
            idle_scratch: Mutex::default(),
        })
    }

    pub fn load_classifier(&self) -> Result<Classifier, Error> {
        let loader =
            Loader { config: &self.config, weights: &self.weights, precision: Precision::F32 };
        Classifier::load(loader, self.kernel)
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// The tokens of text that fit beside so many special ones.
    pub fn room(&self, special_tokens: usize) -> Result<usize, Error> {
        self.embeddings.room(&self.weights, special_tokens)
    }

    /// Runs a sequence that is not empty and fits the position table, and pools the last layer.
    pub fn encode(&self, tokens: &[Token], pooling: Pooling) -> Result<Vec<f32>, Error> {
        let mut scratch = self.idle_scratch().pop().unwrap_or_default();
        let pooled =
            with_simd!(self.kernel, simd => self.run(simd, tokens, pooling, &mut scratch))?;
        if !pooled.iter().all(|value| value.is_finite()) {
            return Err(self
                .weights
                .error("the weights give a result that is not a finite number"));
        }
        if tokens.len() <= LONGEST_KEPT_SCRATCH {
            self.idle_scratch().push(scratch);
        }
        Ok(pooled)
    }

    fn run<S: Simd>(
        &self,
        simd: S,
        tokens: &[Token],
        pooling: Pooling,
        scratch: &mut Scratch,
    ) -> Result<Vec<f32>, Error> {
        let hidden = self.embeddings.apply(simd, &self.weights, tokens, &mut scratch.hidden)?;
        let pooled_rows = match pooling {
            Pooling::Mean => tokens.len(),
            Pooling::Cls => 1,
        };
        for (index, layer) in self.layers.iter().enumerate() {
            let count = if index + 1 == self.layers.len() { pooled_rows } else { tokens.len() };
            layer.apply(simd, hidden, count, &mut scratch.layer);
        }
        let mut mean = vec![0.0; self.width()];
        let share = 1.0 / pooled_rows as f32;
        for row in hidden.chunks_exact(row_vectors(self.width())).take(pooled_rows) {
            mean.iter_mut().zip(words(row)).for_each(|(mean, value)| *mean += value * share);
        }
        Ok(mean)
    }

    fn idle_scratch(&self) -> MutexGuard<'_, Vec<Scratch>> {
        self.idle_scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn load_layers<S: Simd>(
    simd: S,
    loader: Loader,
    embeddings: &Embeddings,
    sample: &[Token],
) -> Result<Vec<Layer>, Error> {
    let mut hidden = Vec::new();
    let hidden = embeddings.apply(simd, loader.weights, sample, &mut hidden)?;
    (0..loader.config.num_hidden_layers)
        .map(|index| Layer::load(simd, loader, index, hidden))
        .collect()
}

fn supported<S: Simd>(_: S, precision: Precision) -> Precision {
    if S::FAST_I8 { precision } else { Precision::F32 }
}
