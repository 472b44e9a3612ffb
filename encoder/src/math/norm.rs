//! Layer normalisation, with the residual sum that always comes before it.

use super::{padded, words_mut};
use crate::kernel::{Lanes, Simd, vectorized};

pub struct LayerNorm {
    gain: Vec<Lanes>,
    bias: Vec<Lanes>,
    width: usize,
    epsilon: f32,
}

impl LayerNorm {
    pub fn new(gain: &[f32], bias: &[f32], epsilon: f32) -> Self {
        let width = gain.len();
        Self { gain: padded(gain, width), bias: padded(bias, width), width, epsilon }
    }

    /// Replaces each row by the normalised sum of itself and the same row of `addends`.
    pub fn add_and_apply<S: Simd>(&self, simd: S, rows: &mut [Lanes], addends: &[Lanes]) {
        let stride = self.gain.len();
        let share = 1.0 / self.width as f32;
        vectorized!(simd, {
            for (row, addend) in rows.chunks_exact_mut(stride).zip(addends.chunks_exact(stride)) {
                let mut sums = simd.splat(0.0);
                for (lanes, addend) in row.iter_mut().zip(addend) {
                    let value = simd.add(simd.load(lanes), simd.load(addend));
                    sums = simd.add(sums, value);
                    *lanes = simd.store(value);
                }
                let mean = simd.sum_of_lanes(sums) * share;
                // The padding must add nothing to the variance. Its gain of zero restores it.
                words_mut(row)[self.width..].fill(mean);

                let mean = simd.splat(mean);
                let mut squares = simd.splat(0.0);
                for lanes in row.iter() {
                    let centred = simd.sub(simd.load(lanes), mean);
                    squares = simd.mul_add(centred, centred, squares);
                }
                let variance = simd.sum_of_lanes(squares) * share;

                let scale = simd.splat(1.0 / (variance + self.epsilon).sqrt());
                for ((lanes, gain), bias) in row.iter_mut().zip(&self.gain).zip(&self.bias) {
                    let standard = simd.mul(simd.sub(simd.load(lanes), mean), scale);
                    *lanes = simd.store(simd.mul_add(standard, simd.load(gain), simd.load(bias)));
                }
            }
        })
    }
}
