//! Builds the parts of a model from named tensors.

use super::config::Config;
use super::weights::Weights;
use crate::Error;
use crate::kernel::{Lanes, Simd};
use crate::math::{Dense, LayerNorm, Linear, Precision};

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub config: &'a Config,
    pub weights: &'a Weights,
    pub precision: Precision,
}

impl Loader<'_> {
    pub fn dense(self, name: &str, outputs: usize, inputs: usize) -> Result<Dense, Error> {
        Ok(Dense {
            weights: self.weights.read(&format!("{name}.weight"), outputs, inputs)?,
            bias: self.weights.read(&format!("{name}.bias"), 1, outputs)?,
        })
    }

    /// `sample` is a few rows of the layer's input.
    pub fn linear<S: Simd>(self, simd: S, dense: &Dense, sample: &[Lanes]) -> Linear {
        match self.precision {
            Precision::Int8 => Linear::in_int8(simd, dense, sample),
            Precision::F32 => Linear::in_f32(dense),
        }
    }

    pub fn norm(self, name: &str) -> Result<LayerNorm, Error> {
        let read = |part| self.weights.read(&format!("{name}.{part}"), 1, self.config.hidden_size);
        Ok(LayerNorm::new(&read("weight")?, &read("bias")?, self.config.layer_norm_eps))
    }
}
