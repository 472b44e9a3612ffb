//! NEON with the dot-product extension: Apple silicon, Graviton 2 and later, Cortex-A76 and later.

#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        let present =
            is_aarch64_feature_detected!("neon") && is_aarch64_feature_detected!("dotprod");
        present.then_some(Self(()))
    }
}

/// Runs intrinsics in a method of `Neon`.
macro_rules! detected {
    ($body:expr) => {
        // SAFETY: `self` exists only if `detect` found the instructions, and none touches memory.
        unsafe { $body }
    };
}

/// Computes each register of a vector.
macro_rules! each {
    ($part:ident => $body:expr) => {
        detected!([
            {
                let $part = 0;
                $body
            },
            {
                let $part = 1;
                $body
            },
            {
                let $part = 2;
                $body
            },
            {
                let $part = 3;
                $body
            },
        ])
    };
}

/// The `sdot` instruction, whose intrinsic is not stable.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn signed_dot(mut sums: float32x4_t, left: float32x4_t, right: float32x4_t) -> float32x4_t {
    // SAFETY: the function requires the instruction, which touches only the registers named.
    unsafe {
        std::arch::asm!(
            "sdot {sums:v}.4s, {left:v}.16b, {right:v}.16b",
            sums = inout(vreg) sums,
            left = in(vreg) left,
            right = in(vreg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Simd for Neon {
    type Vector = [float32x4_t; 4];

    const MANY_REGISTERS: bool = false;
    const FAST_I8: bool = true;
    const FAST_I16: bool = false;
    const UNSIGNED_LEFT: bool = false;

    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "neon,dotprod")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn splat(self, word: f32) -> Self::Vector {
        detected!([vdupq_n_f32(word); 4])
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => vaddq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => vsubq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => vmulq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        each!(i => vfmaq_f32(c[i], a[i], b[i]))
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => vminq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => vmaxq_f32(a[i], b[i]))
    }

    #[inline(always)]
    fn abs(self, a: Self::Vector) -> Self::Vector {
        each!(i => vabsq_f32(a[i]))
    }

    #[inline(always)]
    fn round(self, a: Self::Vector) -> Self::Vector {
        each!(i => vrndnq_f32(a[i]))
    }

    #[inline(always)]
    fn scale(self, a: Self::Vector, exponent: Self::Vector) -> Self::Vector {
        each!(i => {
            let biased = vaddq_s32(vcvtnq_s32_f32(exponent[i]), vdupq_n_s32(127));
            vmulq_f32(a[i], vreinterpretq_f32_s32(vshlq_n_s32::<23>(biased)))
        })
    }

    #[inline(always)]
    fn sum_of_lanes(self, a: Self::Vector) -> f32 {
        detected!(vaddvq_f32(vaddq_f32(vaddq_f32(a[0], a[1]), vaddq_f32(a[2], a[3]))))
    }

    #[inline(always)]
    fn max_of_lanes(self, a: Self::Vector) -> f32 {
        detected!(vmaxvq_f32(vmaxq_f32(vmaxq_f32(a[0], a[1]), vmaxq_f32(a[2], a[3]))))
    }

    #[inline(always)]
    fn to_f32(self, integers: Self::Vector) -> Self::Vector {
        each!(i => vcvtq_f32_s32(vreinterpretq_s32_f32(integers[i])))
    }

    #[inline(always)]
    fn pack_i8(self, [a, b, c, d]: [Self::Vector; 4]) -> Self::Vector {
        each!(i => {
            let first = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(a[i])), vcvtnq_s32_f32(b[i]));
            let second = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(c[i])), vcvtnq_s32_f32(d[i]));
            vreinterpretq_f32_s8(vqmovn_high_s16(vqmovn_s16(first), second))
        })
    }

    #[inline(always)]
    fn pack_i16(self, low: Self::Vector, high: Self::Vector) -> Self::Vector {
        each!(i => vreinterpretq_f32_s32(vsliq_n_s32::<16>(vcvtnq_s32_f32(low[i]), vcvtnq_s32_f32(high[i]))))
    }

    #[inline(always)]
    fn dot_i8(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each!(i => signed_dot(sums[i], left[i], right[i]))
    }

    #[inline(always)]
    fn dot_i16(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each!(i => {
            let (left, right) = (vreinterpretq_s16_f32(left[i]), vreinterpretq_s16_f32(right[i]));
            let first = vmull_s16(vget_low_s16(left), vget_low_s16(right));
            let pairs = vpaddq_s32(first, vmull_high_s16(left, right));
            vreinterpretq_f32_s32(vaddq_s32(vreinterpretq_s32_f32(sums[i]), pairs))
        })
    }
}
