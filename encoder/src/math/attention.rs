//! Multi-head attention over one sequence.
//!
//! Beside int8 layers its two products run in 16-bit integers: twice as fast as `f32`, where bytes
//! would lose the many small weights of a long sequence.

use std::f32::consts::LOG2_E;

use super::activation::exp2;
use super::product::{Format, PANEL, Panels, Product, Rows, multiply};
use super::{Precision, reuse, row_vectors, words_mut};
use crate::kernel::{LANES, Lanes, Simd, vectorized};

/// The queries handled at a time, so that their scores stay in the first cache.
const QUERY_BLOCK: usize = 16;
/// What a query's 16-bit weights add up to.
const WEIGHT_TOTAL: f32 = 32_000.0;
/// The greatest 16-bit value. Its product with `WEIGHT_TOTAL` leaves an `i32` room for rounding.
const VALUE_LIMIT: f32 = 16_000.0;
/// Smaller weights count for nothing, and far smaller ones are denormal, which is slow.
const LEAST_EXPONENT: f32 = -60.0;

/// The shape of the heads. Each is padded to whole panels.
#[derive(Clone, Copy)]
pub struct Attention {
    pub heads: usize,
    pub head_size: usize,
    pub precision: Precision,
}

#[derive(Default)]
pub struct AttentionScratch {
    keys: Panels,
    values: Panels,
    /// Rows of one head in 16 bits.
    packed: Vec<Lanes>,
    scores: Vec<Lanes>,
    weights: Vec<Lanes>,
    /// Added to a row of scores: zero for a key, and far below zero for the padding after them.
    mask: Vec<Lanes>,
}

/// One head's part of every row of a matrix.
#[derive(Clone, Copy)]
struct Head<'a> {
    rows: Rows<&'a [Lanes]>,
    count: usize,
    vectors: usize,
}

impl<'a> Head<'a> {
    #[inline(always)]
    fn row(self, index: usize) -> &'a [Lanes] {
        &self.rows.vectors[index * self.rows.stride..][..self.vectors]
    }
}

impl Attention {
    pub fn padded_head_size(self) -> usize {
        self.head_size.next_multiple_of(PANEL)
    }

    /// The values in a row of all heads.
    pub fn width(self) -> usize {
        self.heads * self.padded_head_size()
    }

    /// Computes a row for each of `queries`, in `output`. A row of `keys_and_values` holds the keys
    /// of all heads and then their values.
    pub fn apply<'a, S: Simd>(
        self,
        simd: S,
        queries: &[Lanes],
        keys_and_values: &[Lanes],
        output: &'a mut Vec<Lanes>,
        scratch: &mut AttentionScratch,
    ) -> &'a mut [Lanes] {
        let vectors = self.padded_head_size() / LANES;
        let (stride, key_stride) = (row_vectors(self.width()), row_vectors(2 * self.width()));
        let part = |matrix, stride, head: usize| {
            let matrix: &[Lanes] = matrix;
            let rows = Rows { vectors: &matrix[head * vectors..], stride };
            Head { rows, count: matrix.len() / stride, vectors }
        };

        let length = keys_and_values.len() / key_stride;
        scratch.mask.clear();
        scratch.mask.resize(length.next_multiple_of(PANEL) / LANES, Lanes::default());
        words_mut(&mut scratch.mask)[length..].fill(-1e30);

        let output = reuse(output, queries.len());
        for row in output.chunks_exact_mut(stride) {
            row[self.heads * vectors..].fill(Lanes::default());
        }
        // Scores are kept as powers of two.
        let scale = LOG2_E / (self.head_size as f32).sqrt();
        for head in 0..self.heads {
            let inputs = [
                part(queries, stride, head),
                part(keys_and_values, key_stride, head),
                part(keys_and_values, key_stride, self.heads + head),
            ];
            let output = Rows { vectors: &mut output[head * vectors..], stride };
            match self.precision {
                Precision::Int8 if S::FAST_I16 => scratch.attend_i16(simd, inputs, scale, output),
                Precision::Int8 | Precision::F32 => scratch.attend_f32(simd, inputs, scale, output),
            }
        }
        output
    }
}

impl AttentionScratch {
    fn attend_f32<S: Simd>(
        &mut self,
        simd: S,
        [queries, keys, values]: [Head; 3],
        scale: f32,
        output: Rows<&mut [Lanes]>,
    ) {
        self.keys.reset(keys.vectors * LANES, keys.count);
        self.values.reset(values.count, values.vectors * LANES);
        for index in 0..keys.count {
            self.keys.set_column(index, keys.row(index));
            for (vector, lanes) in values.row(index).iter().enumerate() {
                self.values.set_vector(index, vector, *lanes);
            }
        }

        let stride = self.mask.len();
        for first in (0..queries.count).step_by(QUERY_BLOCK) {
            let count = QUERY_BLOCK.min(queries.count - first);
            let scores = reuse(&mut self.scores, count * stride);
            let left = Rows {
                vectors: &queries.rows.vectors[first * queries.rows.stride..],
                ..queries.rows
            };
            let product = Scores::<false> { scale, mask: &self.mask };
            multiply(simd, &product, count, left, &self.keys, Rows { vectors: scores, stride });
            let product = Mix::<false>(exponentiate(simd, scores, stride).map(f32::recip));
            let block = Rows {
                vectors: &mut output.vectors[first * output.stride..],
                stride: output.stride,
            };
            multiply(simd, &product, count, Rows { vectors: scores, stride }, &self.values, block);
        }
    }

    fn attend_i16<S: Simd>(
        &mut self,
        simd: S,
        [queries, keys, values]: [Head; 3],
        scale: f32,
        output: Rows<&mut [Lanes]>,
    ) {
        // The greatest size at which the products of a query and a key cannot overflow an `i32`.
        let limit = (2e9 / (keys.vectors * LANES) as f32).sqrt();
        let packed_stride = keys.vectors / 2;
        let packed = reuse(&mut self.packed, keys.count.max(queries.count) * packed_stride);
        let key_step = pack_rows(simd, keys, limit, packed);
        self.keys.reset(packed_stride * LANES, keys.count);
        for (index, key) in packed.chunks_exact(packed_stride).take(keys.count).enumerate() {
            self.keys.set_column(index, key);
        }
        let scale = scale * key_step * pack_rows(simd, queries, limit, packed);
        let mix =
            Mix::<true>([pack_values(simd, values, &mut self.values) / WEIGHT_TOTAL; QUERY_BLOCK]);

        let stride = self.mask.len();
        for first in (0..queries.count).step_by(QUERY_BLOCK) {
            let count = QUERY_BLOCK.min(queries.count - first);
            let scores = reuse(&mut self.scores, count * stride);
            let left = Rows { vectors: &packed[first * packed_stride..], stride: packed_stride };
            let product = Scores::<true> { scale, mask: &self.mask };
            multiply(simd, &product, count, left, &self.keys, Rows { vectors: scores, stride });
            let totals = exponentiate(simd, scores, stride);
            let weights = reuse(&mut self.weights, count * stride / 2);
            pack_weights(simd, scores, &totals[..count], weights);
            let block = Rows {
                vectors: &mut output.vectors[first * output.stride..],
                stride: output.stride,
            };
            multiply(
                simd,
                &mix,
                count,
                Rows { vectors: weights, stride: stride / 2 },
                &self.values,
                block,
            );
        }
    }
}

/// Queries times keys.
struct Scores<'a, const INTEGERS: bool> {
    scale: f32,
    mask: &'a [Lanes],
}

impl<const INTEGERS: bool> Product for Scores<'_, INTEGERS> {
    const FORMAT: Format = if INTEGERS { Format::I16 } else { Format::F32 };

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        _: usize,
        vector: usize,
        sums: &mut [S::Vector; ROWS],
    ) {
        let mask = simd.load(&self.mask[vector]);
        for sum in sums {
            let raw = if INTEGERS { simd.to_f32(*sum) } else { *sum };
            *sum = simd.mul_add(raw, simd.splat(self.scale), mask);
        }
    }
}

/// Weights times values, with a factor for each query.
struct Mix<const INTEGERS: bool>([f32; QUERY_BLOCK]);

impl<const INTEGERS: bool> Product for Mix<INTEGERS> {
    const FORMAT: Format = if INTEGERS { Format::I16 } else { Format::F32 };

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        first_row: usize,
        _: usize,
        sums: &mut [S::Vector; ROWS],
    ) {
        for (sum, factor) in sums.iter_mut().zip(&self.0[first_row..][..ROWS]) {
            let raw = if INTEGERS { simd.to_f32(*sum) } else { *sum };
            *sum = simd.mul(raw, simd.splat(*factor));
        }
    }
}

/// Softmax but for its division: turns scores into weights, and returns each row's total.
fn exponentiate<S: Simd>(simd: S, scores: &mut [Lanes], stride: usize) -> [f32; QUERY_BLOCK] {
    vectorized!(simd, {
        let mut peaks = [0.0; QUERY_BLOCK];
        for (row, peak) in scores.chunks_exact(stride).zip(&mut peaks) {
            let mut most = simd.splat(f32::MIN);
            for [a, b] in row.as_chunks().0 {
                most = simd.max(most, simd.max(simd.load(a), simd.load(b)));
            }
            *peak = simd.max_of_lanes(most);
        }
        let mut totals = [0.0; QUERY_BLOCK];
        for ((row, peak), total) in scores.chunks_exact_mut(stride).zip(peaks).zip(&mut totals) {
            let mut sums = simd.splat(0.0);
            for lanes in row {
                let exponent = simd.sub(simd.load(lanes), simd.splat(peak));
                let weight = exp2(simd, simd.max(exponent, simd.splat(LEAST_EXPONENT)));
                sums = simd.add(sums, weight);
                *lanes = simd.store(weight);
            }
            *total = simd.sum_of_lanes(sums);
        }
        totals
    })
}

/// The step at which a head's greatest magnitude becomes `limit`.
#[inline(always)]
fn step_for<S: Simd>(simd: S, head: Head, limit: f32) -> f32 {
    let mut most = simd.splat(1e-10);
    for index in 0..head.count {
        for [a, b] in head.row(index).as_chunks().0 {
            most = simd.max(most, simd.max(simd.abs(simd.load(a)), simd.abs(simd.load(b))));
        }
    }
    simd.max_of_lanes(most) / limit
}

/// Halves a row's length by scaling and packing each two vectors into one.
#[inline(always)]
fn pack_row<S: Simd>(simd: S, row: &[Lanes], factor: f32, packed: &mut [Lanes]) {
    let factor = simd.splat(factor);
    for (packed, [low, high]) in packed.iter_mut().zip(row.as_chunks().0) {
        let (low, high) = (simd.mul(simd.load(low), factor), simd.mul(simd.load(high), factor));
        *packed = simd.store(simd.pack_i16(low, high));
    }
}

/// Packs queries or keys, and returns their step.
fn pack_rows<S: Simd>(simd: S, head: Head, limit: f32, packed: &mut [Lanes]) -> f32 {
    vectorized!(simd, {
        let step = step_for(simd, head, limit);
        for (index, packed) in
            packed.chunks_exact_mut(head.vectors / 2).take(head.count).enumerate()
        {
            pack_row(simd, head.row(index), 1.0 / step, packed);
        }
        step
    })
}

fn pack_weights<S: Simd>(simd: S, weights: &[Lanes], totals: &[f32], packed: &mut [Lanes]) {
    let stride = weights.len() / totals.len();
    vectorized!(simd, {
        let rows = weights.chunks_exact(stride).zip(packed.chunks_exact_mut(stride / 2));
        for ((row, packed), total) in rows.zip(totals) {
            pack_row(simd, row, WEIGHT_TOTAL / total, packed);
        }
    })
}

/// Packs values and returns their step. As in `pack_row`, a word joins tokens `LANES` apart.
fn pack_values<S: Simd>(simd: S, values: Head, panels: &mut Panels) -> f32 {
    let depth = values.count / PANEL * LANES + (values.count % PANEL).min(LANES);
    panels.reset(depth, values.vectors * LANES);
    vectorized!(simd, {
        let step = step_for(simd, values, VALUE_LIMIT);
        let factor = simd.splat(1.0 / step);
        for word in 0..depth {
            let token = word / LANES * PANEL + word % LANES;
            for (vector, low) in values.row(token).iter().enumerate() {
                let mut high = simd.splat(0.0);
                if token + LANES < values.count {
                    high = simd.mul(simd.load(&values.row(token + LANES)[vector]), factor);
                }
                let packed = simd.pack_i16(simd.mul(simd.load(low), factor), high);
                panels.set_vector(word, vector, simd.store(packed));
            }
        }
        step
    })
}
