//! Matrix products, where nearly all the time goes.

#![allow(unsafe_code)]

use super::words;
use crate::kernel::{LANES, Lanes, Simd, vectorized};

/// The columns of a panel.
pub const PANEL: usize = 2 * LANES;

/// What a 32-bit word of the factors holds. Sums are `f32` for `F32` and `i32` for the others.
pub enum Format {
    F32,
    I16,
    I8,
}

/// One use of [`multiply`].
pub trait Product {
    const FORMAT: Format;

    /// Turns sums into results while they are still in registers. They are those of `ROWS` rows
    /// from `first_row`, in the sixteen columns from `vector * LANES`.
    fn finish<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        first_row: usize,
        vector: usize,
        sums: &mut [S::Vector; ROWS],
    );
}

/// The right factor of a product, in the order in which it is read: panel after panel, each with
/// the first word of its columns, then the second, and so on.
#[derive(Default)]
pub struct Panels {
    rows: Vec<[Lanes; 2]>,
    /// The words in a column.
    depth: usize,
}

impl Panels {
    /// Changes the shape and sets every word to zero.
    pub fn reset(&mut self, depth: usize, columns: usize) {
        self.depth = depth;
        self.rows.clear();
        self.rows.resize(columns.div_ceil(PANEL) * depth, Default::default());
    }

    pub fn set_column(&mut self, column: usize, values: &[Lanes]) {
        let panel = &mut self.rows[column / PANEL * self.depth..][..self.depth];
        for (row, word) in panel.iter_mut().zip(words(values)) {
            row[column % PANEL / LANES].0[column % LANES] = *word;
        }
    }

    /// Sets the word at `depth` in the sixteen columns from `vector * LANES`.
    #[inline(always)]
    pub fn set_vector(&mut self, depth: usize, vector: usize, values: Lanes) {
        self.rows[vector / 2 * self.depth + depth][vector % 2] = values;
    }
}

/// Rows that start `stride` vectors apart.
#[derive(Clone, Copy)]
pub struct Rows<T> {
    pub vectors: T,
    pub stride: usize,
}

/// Writes the first `count` rows of `left × right`.
pub fn multiply<S: Simd, P: Product>(
    simd: S,
    product: &P,
    count: usize,
    left: Rows<&[Lanes]>,
    right: &Panels,
    output: Rows<&mut [Lanes]>,
) {
    vectorized!(simd, {
        // A panel stays in the cache while every row passes over it.
        for (index, panel) in right.rows.chunks_exact(right.depth).enumerate() {
            let mut row = 0;
            while row < count {
                let tile = Tile {
                    first_row: row,
                    first_vector: 2 * index,
                    left: Rows { vectors: &left.vectors[row * left.stride..], ..left },
                    panel,
                    output: Rows {
                        vectors: &mut output.vectors[row * output.stride + 2 * index..],
                        stride: output.stride,
                    },
                };
                row += match count - row {
                    8.. if S::MANY_REGISTERS => tile.compute::<S, P, 8, 2>(simd, product),
                    4.. if S::MANY_REGISTERS => tile.compute::<S, P, 4, 2>(simd, product),
                    2.. if S::MANY_REGISTERS => tile.compute::<S, P, 2, 2>(simd, product),
                    4.. => tile.compute::<S, P, 4, 1>(simd, product),
                    _ => tile.compute::<S, P, 1, 2>(simd, product),
                };
            }
        }
    })
}

#[inline(always)]
fn prefetch(_line: *const Lanes) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it is a hint that no address can fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_line.cast());
    }
}

/// A few rows against one panel.
struct Tile<'a> {
    first_row: usize,
    first_vector: usize,
    left: Rows<&'a [Lanes]>,
    panel: &'a [[Lanes; 2]],
    output: Rows<&'a mut [Lanes]>,
}

impl Tile<'_> {
    /// Keeps `ROWS × WIDTH` vectors of sums in registers at a time. Returns `ROWS`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges are what the compiler unrolls")]
    fn compute<S: Simd, P: Product, const ROWS: usize, const WIDTH: usize>(
        self,
        simd: S,
        product: &P,
    ) -> usize {
        let stride = self.left.stride * LANES;
        let left = &words(self.left.vectors)[..(ROWS - 1) * stride + self.panel.len()];
        // Weights come from far away, and with few rows there is no time to wait for them. Each
        // tile asks for half of the next panel.
        let half = self.first_row / if S::MANY_REGISTERS { 8 } else { 4 } % 2 * self.panel.len();
        let upcoming = self.panel.as_ptr_range().end.cast::<Lanes>().wrapping_add(half);
        for first in (0..2).step_by(WIDTH) {
            let mut sums = [[simd.splat(0.0); ROWS]; WIDTH];
            for (depth, right) in self.panel.iter().enumerate() {
                if !matches!(P::FORMAT, Format::I16) {
                    prefetch(upcoming.wrapping_add(depth));
                }
                for row in 0..ROWS {
                    // SAFETY: `row < ROWS` and `depth < panel.len()`, to which `left` was cut.
                    let word = simd.splat(unsafe { *left.get_unchecked(row * stride + depth) });
                    for column in 0..WIDTH {
                        let (sum, right) = (sums[column][row], simd.load(&right[first + column]));
                        sums[column][row] = match P::FORMAT {
                            Format::F32 => simd.mul_add(word, right, sum),
                            Format::I16 => simd.dot_i16(sum, word, right),
                            Format::I8 => simd.dot_i8(sum, word, right),
                        };
                    }
                }
            }
            for column in 0..WIDTH {
                product.finish(
                    simd,
                    self.first_row,
                    self.first_vector + first + column,
                    &mut sums[column],
                );
            }
            for row in 0..ROWS {
                let output = &mut self.output.vectors[row * self.output.stride + first..][..WIDTH];
                for column in 0..WIDTH {
                    output[column] = simd.store(sums[column][row]);
                }
            }
        }
        ROWS
    }
}
