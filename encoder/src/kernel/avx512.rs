//! AVX-512 with VNNI: Intel since Cascade Lake, AMD since Zen 4.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni");
        present.then_some(Self(()))
    }
}

/// Runs intrinsics in a method of `Avx512`.
macro_rules! detected {
    ($body:expr) => {
        // SAFETY: `self` exists only if `detect` found the instructions, and none touches memory.
        unsafe { $body }
    };
}

/// The `vpdpwssd` instruction. The compiler would split its intrinsic into two, to shorten a chain
/// of latencies that a tile's many sums already hide.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn word_dot(mut sums: __m512, left: __m512, right: __m512) -> __m512 {
    // SAFETY: the function requires the instruction, which touches only the registers named.
    unsafe {
        std::arch::asm!(
            "vpdpwssd {sums}, {left}, {right}",
            sums = inout(zmm_reg) sums,
            left = in(zmm_reg) left,
            right = in(zmm_reg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Simd for Avx512 {
    type Vector = __m512;

    const MANY_REGISTERS: bool = true;
    const FAST_I8: bool = true;
    const FAST_I16: bool = true;
    const UNSIGNED_LEFT: bool = true;

    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn splat(self, word: f32) -> Self::Vector {
        detected!(_mm512_set1_ps(word))
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        detected!(_mm512_add_ps(a, b))
    }

    #[inline(always)]
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        detected!(_mm512_sub_ps(a, b))
    }

    #[inline(always)]
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        detected!(_mm512_mul_ps(a, b))
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        detected!(_mm512_fmadd_ps(a, b, c))
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        detected!(_mm512_min_ps(a, b))
    }

    #[inline(always)]
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        detected!(_mm512_max_ps(a, b))
    }

    #[inline(always)]
    fn abs(self, a: Self::Vector) -> Self::Vector {
        detected!(_mm512_abs_ps(a))
    }

    #[inline(always)]
    fn round(self, a: Self::Vector) -> Self::Vector {
        detected!(_mm512_roundscale_ps::<_MM_FROUND_NO_EXC>(a))
    }

    #[inline(always)]
    fn scale(self, a: Self::Vector, exponent: Self::Vector) -> Self::Vector {
        detected!(_mm512_scalef_ps(a, exponent))
    }

    #[inline(always)]
    fn sum_of_lanes(self, a: Self::Vector) -> f32 {
        detected!(_mm512_reduce_add_ps(a))
    }

    #[inline(always)]
    fn max_of_lanes(self, a: Self::Vector) -> f32 {
        detected!(_mm512_reduce_max_ps(a))
    }

    #[inline(always)]
    fn to_f32(self, integers: Self::Vector) -> Self::Vector {
        detected!(_mm512_cvtepi32_ps(_mm512_castps_si512(integers)))
    }

    #[inline(always)]
    fn pack_i8(self, [a, b, c, d]: [Self::Vector; 4]) -> Self::Vector {
        detected!({
            let first = _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b));
            let second = _mm512_packs_epi32(_mm512_cvtps_epi32(c), _mm512_cvtps_epi32(d));
            _mm512_castsi512_ps(_mm512_packs_epi16(first, second))
        })
    }

    #[inline(always)]
    fn pack_left_i8(self, values: [Self::Vector; 4]) -> Self::Vector {
        detected!(_mm512_xor_ps(
            self.pack_i8(values),
            _mm512_castsi512_ps(_mm512_set1_epi8(i8::MIN))
        ))
    }

    #[inline(always)]
    fn pack_i16(self, low: Self::Vector, high: Self::Vector) -> Self::Vector {
        detected!({
            let high = _mm512_slli_epi32::<16>(_mm512_cvtps_epi32(high));
            _mm512_castsi512_ps(_mm512_mask_blend_epi16(0xAAAA_AAAA, _mm512_cvtps_epi32(low), high))
        })
    }

    #[inline(always)]
    fn dot_i8(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        detected!({
            let (left, right) = (_mm512_castps_si512(left), _mm512_castps_si512(right));
            _mm512_castsi512_ps(_mm512_dpbusd_epi32(_mm512_castps_si512(sums), left, right))
        })
    }

    #[inline(always)]
    fn dot_i16(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        detected!(word_dot(sums, left, right))
    }
}
