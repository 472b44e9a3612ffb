//! The arithmetic of a transformer, written once for every kernel.
//!
//! A matrix is a slice of [`Lanes`], row after row. Rows are padded with zeros to a multiple of
//! four vectors, so that no loop has a remainder.

mod activation;
mod attention;
mod linear;
mod norm;
mod product;
mod quantized;
#[cfg(test)]
mod tests;

pub use activation::Activation;
pub use attention::{Attention, AttentionScratch};
pub use linear::{Dense, Linear};
pub use norm::LayerNorm;

use crate::kernel::{LANES, Lanes};

/// The rows handled at a time: enough to pay for fetching the weights, few enough to stay cached.
pub const ROW_BLOCK: usize = 64;

/// The arithmetic that a model runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// 8-bit weights and activations, or `F32` on a CPU that has no instructions for them.
    Int8,
    /// 32-bit floats throughout.
    F32,
}

/// The vectors in a padded row of so many values.
pub fn row_vectors(values: usize) -> usize {
    values.div_ceil(LANES).next_multiple_of(4)
}

pub fn words(vectors: &[Lanes]) -> &[f32] {
    bytemuck::cast_slice(vectors)
}

pub fn words_mut(vectors: &mut [Lanes]) -> &mut [f32] {
    bytemuck::cast_slice_mut(vectors)
}

/// Pads each row of `width` values.
pub fn padded(values: &[f32], width: usize) -> Vec<Lanes> {
    let stride = row_vectors(width);
    let mut matrix = vec![Lanes::default(); values.len() / width * stride];
    for (row, values) in matrix.chunks_exact_mut(stride).zip(values.chunks_exact(width)) {
        words_mut(row)[..width].copy_from_slice(values);
    }
    matrix
}

/// The start of a reused buffer, grown if need be. It holds whatever was last written there.
pub fn reuse(buffer: &mut Vec<Lanes>, vectors: usize) -> &mut [Lanes] {
    if buffer.len() < vectors {
        buffer.reserve_exact(vectors - buffer.len());
        buffer.resize(vectors, Lanes::default());
    }
    &mut buffer[..vectors]
}
