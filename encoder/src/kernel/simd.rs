//! The vector operations in which all arithmetic is written.

#![allow(unsafe_code)]

/// The 32-bit words in a vector, on every CPU. Narrower CPUs use several registers for one.
pub const LANES: usize = 16;

/// A vector in memory: one cache line. A word holds an `f32` or the bits of packed integers.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

// SAFETY: all-zero bits are sixteen zeros.
unsafe impl bytemuck::Zeroable for Lanes {}
// SAFETY: 64 bytes of `f32` under an alignment of 64 leave no padding, and any bits are valid.
unsafe impl bytemuck::Pod for Lanes {}

/// A value of a type with this trait proves that the CPU has its instructions.
pub trait Simd: Copy {
    /// Sixteen words in registers.
    type Vector: Copy;

    /// Whether sixteen vectors of sums fit in the registers, rather than four.
    const MANY_REGISTERS: bool;
    /// Whether `dot_i8` beats `f32` arithmetic.
    const FAST_I8: bool;
    /// Whether `dot_i16` beats `f32` arithmetic.
    const FAST_I16: bool;
    /// Whether `dot_i8` reads its left bytes as unsigned.
    const UNSIGNED_LEFT: bool;
    /// Whether `dot_i8` first adds the products of values 2n and 2n + 1 in 16 bits, which hold
    /// them only if those two right values add up to within ±128.
    const NARROW_PAIRS: bool = false;

    /// Runs `work`, compiled with these instructions.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;

    #[inline(always)]
    fn load(self, from: &Lanes) -> Self::Vector {
        const { assert!(size_of::<Self::Vector>() == size_of::<Lanes>()) };
        // SAFETY: the sizes are equal, and each `Vector` is plain numbers, valid with any bits.
        unsafe { std::mem::transmute_copy(from) }
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector) -> Lanes {
        const { assert!(size_of::<Self::Vector>() == size_of::<Lanes>()) };
        // SAFETY: the sizes are equal, no `Vector` has padding, and any bits are valid `Lanes`.
        unsafe { std::mem::transmute_copy(&vector) }
    }

    fn splat(self, word: f32) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn abs(self, a: Self::Vector) -> Self::Vector;
    /// To the nearest whole number.
    fn round(self, a: Self::Vector) -> Self::Vector;
    /// `a * 2^exponent`, for whole exponents within ±126.
    fn scale(self, a: Self::Vector, exponent: Self::Vector) -> Self::Vector;
    fn sum_of_lanes(self, a: Self::Vector) -> f32;
    fn max_of_lanes(self, a: Self::Vector) -> f32;

    /// Converts words that hold an `i32`.
    fn to_f32(self, integers: Self::Vector) -> Self::Vector;
    /// Rounds to 64 signed bytes, which are meaningless for values beyond ±127. Their order is the
    /// kernel's choice: a dot product only needs both sides to share it.
    fn pack_i8(self, values: [Self::Vector; 4]) -> Self::Vector;
    /// As `pack_i8`, for the left side of `dot_i8`: adds 128 if `UNSIGNED_LEFT`.
    #[inline(always)]
    fn pack_left_i8(self, values: [Self::Vector; 4]) -> Self::Vector {
        self.pack_i8(values)
    }
    /// Rounds values within ±32,767; each word gets the same lane of `low` and of `high`.
    fn pack_i16(self, low: Self::Vector, high: Self::Vector) -> Self::Vector;
    /// Adds to each `i32` of `sums` the four products of the bytes in that lane.
    fn dot_i8(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector;
    /// Adds to each `i32` of `sums` the two products of the `i16` in that lane.
    fn dot_i16(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector;
}
