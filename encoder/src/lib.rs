//! Runs BERT, RoBERTa and XLM-R embedders and cross-encoders on the CPU, from safetensors.
//!
//! A call handles one unpadded sequence on the calling thread. To use more cores, call from more
//! threads.

#![warn(missing_docs)]

mod cross_encoder;
mod embedder;
mod error;
mod kernel;
mod math;
mod model;
mod settings;
#[cfg(test)]
mod tests;
mod tokenizer;

pub use cross_encoder::CrossEncoder;
pub use embedder::{Embedder, Pooling};
pub use error::Error;
pub use math::Precision;
pub use tokenizer::Tokenizer;
