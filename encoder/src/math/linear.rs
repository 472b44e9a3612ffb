//! A dense layer.

use super::product::{Format, Panels, Product, Rows, multiply};
use super::quantized::Quantized;
use super::{ROW_BLOCK, padded, reuse, row_vectors, words_mut};
use crate::kernel::{LANES, Lanes, Simd};

/// A dense layer as the file has it: a row of weights for each value of the bias.
pub struct Dense {
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Dense {
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.bias.len()
    }
}

pub struct Linear {
    input_vectors: usize,
    output_vectors: usize,
    weights: Weights,
}

enum Weights {
    F32(Panels, AddBias),
    Int8(Quantized),
}

impl Linear {
    pub fn in_f32(dense: &Dense) -> Self {
        let bias = padded(&dense.bias, dense.bias.len());
        let mut row = vec![Lanes::default(); row_vectors(dense.inputs())];
        let mut panels = Panels::default();
        panels.reset(row.len() * LANES, bias.len() * LANES);
        for (column, weights) in dense.weights.chunks_exact(dense.inputs()).enumerate() {
            words_mut(&mut row)[..weights.len()].copy_from_slice(weights);
            panels.set_column(column, &row);
        }
        Self::new(dense, Weights::F32(panels, AddBias(bias)))
    }

    /// `sample` is a few rows of input, which show where the outliers are.
    pub fn in_int8<S: Simd>(simd: S, dense: &Dense, sample: &[Lanes]) -> Self {
        Self::new(dense, Weights::Int8(Quantized::new(simd, dense, sample)))
    }

    fn new(dense: &Dense, weights: Weights) -> Self {
        Self {
            input_vectors: row_vectors(dense.inputs()),
            output_vectors: row_vectors(dense.bias.len()),
            weights,
        }
    }

    /// Computes a row for each row of `input`, in `output`.
    pub fn apply<'a, S: Simd>(
        &self,
        simd: S,
        input: &[Lanes],
        output: &'a mut Vec<Lanes>,
        scratch: &mut Vec<Lanes>,
    ) -> &'a mut [Lanes] {
        let output = reuse(output, input.len() / self.input_vectors * self.output_vectors);
        let inputs = input.chunks(ROW_BLOCK * self.input_vectors);
        for (input, output) in inputs.zip(output.chunks_mut(ROW_BLOCK * self.output_vectors)) {
            let count = input.len() / self.input_vectors;
            let output = Rows { vectors: output, stride: self.output_vectors };
            match &self.weights {
                Weights::F32(panels, bias) => {
                    let input = Rows { vectors: input, stride: self.input_vectors };
                    multiply(simd, bias, count, input, panels, output);
                }
                Weights::Int8(quantized) => quantized.apply(simd, input, output, scratch),
            }
        }
        output
    }
}

struct AddBias(Vec<Lanes>);

impl Product for AddBias {
    const FORMAT: Format = Format::F32;

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        _: usize,
        vector: usize,
        sums: &mut [S::Vector; ROWS],
    ) {
        let bias = simd.load(&self.0[vector]);
        for sum in sums {
            *sum = simd.add(*sum, bias);
        }
    }
}
