//! Plain loops, for any CPU. The compiler vectorises the `f32` ones as far as it can.

use bytemuck::cast;

use super::{LANES, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Portable;

#[inline(always)]
fn each(lane: impl Fn(usize) -> f32) -> [f32; LANES] {
    let mut lanes = [0.0; LANES];
    for (index, value) in lanes.iter_mut().enumerate() {
        *value = lane(index);
    }
    lanes
}

fn add_products<T: Into<i32>, const N: usize>(sum: f32, left: [T; N], right: [T; N]) -> f32 {
    let products = left.into_iter().zip(right).map(|(left, right)| left.into() * right.into());
    cast(products.fold(cast(sum), i32::wrapping_add))
}

impl Simd for Portable {
    type Vector = [f32; LANES];

    const MANY_REGISTERS: bool = false;
    const FAST_I8: bool = false;
    const FAST_I16: bool = false;
    const UNSIGNED_LEFT: bool = false;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, word: f32) -> Self::Vector {
        [word; LANES]
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each(|i| a[i] + b[i])
    }

    #[inline(always)]
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each(|i| a[i] - b[i])
    }

    #[inline(always)]
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each(|i| a[i] * b[i])
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        each(|i| a[i] * b[i] + c[i])
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each(|i| if a[i] < b[i] { a[i] } else { b[i] })
    }

    #[inline(always)]
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each(|i| if a[i] > b[i] { a[i] } else { b[i] })
    }

    #[inline(always)]
    fn abs(self, a: Self::Vector) -> Self::Vector {
        each(|i| a[i].abs())
    }

    #[inline(always)]
    fn round(self, a: Self::Vector) -> Self::Vector {
        // Adding this pushes the fraction out of an `f32`; `round` would be a library call.
        const SHIFT: f32 = 12_582_912.0;
        each(|i| (a[i] + SHIFT) - SHIFT)
    }

    #[inline(always)]
    fn scale(self, a: Self::Vector, exponent: Self::Vector) -> Self::Vector {
        each(|i| a[i] * f32::from_bits(((exponent[i] + 127.0) as u32) << 23))
    }

    #[inline(always)]
    fn sum_of_lanes(self, a: Self::Vector) -> f32 {
        a.iter().sum()
    }

    #[inline(always)]
    fn max_of_lanes(self, a: Self::Vector) -> f32 {
        a.into_iter().fold(f32::MIN, f32::max)
    }

    #[inline(always)]
    fn to_f32(self, integers: Self::Vector) -> Self::Vector {
        each(|i| cast::<f32, i32>(integers[i]) as f32)
    }

    #[inline(always)]
    fn pack_i8(self, [a, b, c, d]: [Self::Vector; 4]) -> Self::Vector {
        each(|i| cast([a[i], b[i], c[i], d[i]].map(|value| value.round_ties_even() as i8)))
    }

    #[inline(always)]
    fn pack_i16(self, low: Self::Vector, high: Self::Vector) -> Self::Vector {
        each(|i| cast([low[i], high[i]].map(|value| value.round_ties_even() as i16)))
    }

    #[inline(always)]
    fn dot_i8(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each(|i| add_products::<i8, 4>(sums[i], cast(left[i]), cast(right[i])))
    }

    #[inline(always)]
    fn dot_i16(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each(|i| add_products::<i16, 2>(sums[i], cast(left[i]), cast(right[i])))
    }
}
