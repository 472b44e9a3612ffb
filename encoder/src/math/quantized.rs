//! A dense layer in int8: weights scaled for each output, inputs for each token.

use super::linear::Dense;
use super::product::{Format, Panels, Product, Rows, multiply};
use super::{ROW_BLOCK, padded, reuse, row_vectors, words, words_mut};
use crate::kernel::{LANES, Lanes, Simd, vectorized};

/// A trained model has an input or two, always the same, that reach tens of times the size of the
/// rest. As bytes they would coarsen the whole row, so this many stay in `f32`.
const OUTLIERS: usize = 2;
const BYTE_LIMIT: f32 = 127.0;
/// Keeps the reciprocal of a step finite for a row of zeros.
const LEAST_STEP: f32 = 1e-20;

pub struct Quantized {
    /// Zero for the outliers.
    bytes: Panels,
    columns: Vec<Columns>,
    outliers: [usize; OUTLIERS],
    /// A row of input with zero at the outliers and one elsewhere.
    ordinary: Vec<Lanes>,
}

/// What turns sums of byte products into sixteen outputs.
#[derive(Clone, Copy, Default)]
struct Columns {
    /// What one unit of a weight's byte stands for.
    step: Lanes,
    /// The sum of the weights, by which a row's offset is multiplied.
    weight_sum: Lanes,
    bias: Lanes,
    outlier_weights: [Lanes; OUTLIERS],
}

/// What a row of input has beside its bytes, each of which stands for `byte * step + offset`.
#[derive(Clone, Copy, Default)]
struct Row {
    step: f32,
    offset: f32,
    outliers: [f32; OUTLIERS],
}

impl Quantized {
    pub fn new<S: Simd>(simd: S, dense: &Dense, sample: &[Lanes]) -> Self {
        let inputs = dense.inputs();
        let outliers = find_outliers(sample, inputs);
        let mut ordinary = padded(&vec![1.0; inputs], inputs);
        outliers.iter().for_each(|input| words_mut(&mut ordinary)[*input] = 0.0);

        let mut row = vec![Lanes::default(); ordinary.len()];
        let mut bytes = vec![Lanes::default(); row.len() / 4];
        let mut columns = vec![Columns::default(); row_vectors(dense.bias.len())];
        let mut panels = Panels::default();
        panels.reset(bytes.len() * LANES, columns.len() * LANES);
        for (output, weights) in dense.weights.chunks_exact(inputs).enumerate() {
            let (columns, lane) = (&mut columns[output / LANES], output % LANES);
            words_mut(&mut row)[..inputs].copy_from_slice(weights);
            for (kept, input) in columns.outlier_weights.iter_mut().zip(outliers) {
                kept.0[lane] = std::mem::take(&mut words_mut(&mut row)[input]);
            }
            let (step, sum) = quantize_weights(simd, &row, &ordinary, &mut bytes);
            columns.step.0[lane] = step;
            columns.weight_sum.0[lane] = sum;
            columns.bias.0[lane] = dense.bias[output];
            panels.set_column(output, &bytes);
        }
        Self { bytes: panels, columns, outliers, ordinary }
    }

    /// Computes up to `ROW_BLOCK` rows.
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        input: &[Lanes],
        output: Rows<&mut [Lanes]>,
        scratch: &mut Vec<Lanes>,
    ) {
        let input = input.chunks_exact(self.ordinary.len());
        let count = input.len();
        // An odd stride spreads a tile's rows over the sets of the cache.
        let stride = (self.ordinary.len() / 4) | 1;
        let bytes = reuse(scratch, count * stride);
        let mut product = Dequantize { columns: &self.columns, rows: [Row::default(); ROW_BLOCK] };
        for ((input, bytes), row) in
            input.zip(bytes.chunks_exact_mut(stride)).zip(&mut product.rows)
        {
            *row = self.quantize_input(simd, input, bytes);
        }
        multiply(simd, &product, count, Rows { vectors: bytes, stride }, &self.bytes, output);
    }

    /// Quantises around the middle of the row's range, which gains a bit after GELU.
    fn quantize_input<S: Simd>(&self, simd: S, input: &[Lanes], bytes: &mut [Lanes]) -> Row {
        vectorized!(simd, {
            let (least, most) = range(simd, input, &self.ordinary);
            let step = ((most - least) / (2.0 * BYTE_LIMIT)).max(LEAST_STEP);
            let middle = (most + least) / 2.0;
            for (bytes, group) in bytes.iter_mut().zip(input.as_chunks().0) {
                *bytes = simd.store(simd.pack_left_i8(in_steps(simd, group, step, middle)));
            }
            let offset = if S::UNSIGNED_LEFT { middle - 128.0 * step } else { middle };
            Row { step, offset, outliers: self.outliers.map(|index| words(input)[index]) }
        })
    }
}

struct Dequantize<'a> {
    columns: &'a [Columns],
    rows: [Row; ROW_BLOCK],
}

impl Product for Dequantize<'_> {
    const FORMAT: Format = Format::I8;

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        first_row: usize,
        vector: usize,
        sums: &mut [S::Vector; ROWS],
    ) {
        let Columns { step, weight_sum, bias, outlier_weights } = &self.columns[vector];
        for (sum, row) in sums.iter_mut().zip(&self.rows[first_row..][..ROWS]) {
            let mut rest =
                simd.mul_add(simd.splat(row.offset), simd.load(weight_sum), simd.load(bias));
            for (outlier, weights) in row.outliers.iter().zip(outlier_weights) {
                rest = simd.mul_add(simd.splat(*outlier), simd.load(weights), rest);
            }
            *sum = simd.mul_add(
                simd.to_f32(*sum),
                simd.mul(simd.splat(row.step), simd.load(step)),
                rest,
            );
        }
    }
}

/// The inputs that reach the greatest size in `sample`.
fn find_outliers(sample: &[Lanes], inputs: usize) -> [usize; OUTLIERS] {
    let stride = row_vectors(inputs) * LANES;
    let peak = |input: usize| {
        words(sample).chunks_exact(stride).fold(0.0, |peak: f32, row| peak.max(row[input].abs()))
    };
    let mut peaks: Vec<(usize, f32)> = (0..stride).map(|input| (input, peak(input))).collect();
    peaks.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    std::array::from_fn(|rank| peaks[rank].0)
}

/// Quantises around zero. Returns the step and the sum of the quantised weights.
fn quantize_weights<S: Simd>(
    simd: S,
    row: &[Lanes],
    ordinary: &[Lanes],
    bytes: &mut [Lanes],
) -> (f32, f32) {
    vectorized!(simd, {
        let (least, most) = range(simd, row, ordinary);
        let mut reach = most.max(-least);
        if S::NARROW_PAIRS {
            // Rounding adds at most one to the sum of a pair, which then stays within ±128.
            for [first, second] in words(row).as_chunks().0 {
                reach = reach.max((first + second).abs());
            }
        }
        let step = (reach / BYTE_LIMIT).max(LEAST_STEP);
        for (bytes, group) in bytes.iter_mut().zip(row.as_chunks().0) {
            *bytes = simd.store(simd.pack_i8(in_steps(simd, group, step, 0.0)));
        }
        let signed: &[i8] = bytemuck::cast_slice(words(bytes));
        (step, signed.iter().map(|byte| i32::from(*byte)).sum::<i32>() as f32 * step)
    })
}

/// The least and greatest of zero and a row's ordinary values. With zero inside, rounding errors
/// are too small to carry a value out of the range.
#[inline(always)]
fn range<S: Simd>(simd: S, row: &[Lanes], ordinary: &[Lanes]) -> (f32, f32) {
    let zero = simd.splat(0.0);
    let (mut least, mut most) = (zero, zero);
    for ([a, b], [keep_a, keep_b]) in row.as_chunks().0.iter().zip(ordinary.as_chunks().0) {
        let a = simd.mul(simd.load(a), simd.load(keep_a));
        let b = simd.mul(simd.load(b), simd.load(keep_b));
        least = simd.min(least, simd.min(a, b));
        most = simd.max(most, simd.max(a, b));
    }
    (-simd.max_of_lanes(simd.sub(zero, least)), simd.max_of_lanes(most))
}

/// `(value - middle) / step`.
#[inline(always)]
fn in_steps<S: Simd>(simd: S, group: &[Lanes; 4], step: f32, middle: f32) -> [S::Vector; 4] {
    let (factor, shift) = (simd.splat(1.0 / step), simd.splat(-middle / step));
    let mut steps = [shift; 4];
    for (steps, lanes) in steps.iter_mut().zip(group) {
        *steps = simd.mul_add(simd.load(lanes), factor, shift);
    }
    steps
}
