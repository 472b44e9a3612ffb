//! AVX2 with FMA: Intel since Haswell, AMD since Zen.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Simd;

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        present.then_some(Self(()))
    }
}

/// Runs intrinsics in a method of `Avx2`.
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
        ])
    };
}

impl Simd for Avx2 {
    type Vector = [__m256; 2];

    const MANY_REGISTERS: bool = false;
    const FAST_I8: bool = true;
    const FAST_I16: bool = true;
    const UNSIGNED_LEFT: bool = true;
    const NARROW_PAIRS: bool = true;

    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn splat(self, word: f32) -> Self::Vector {
        detected!([_mm256_set1_ps(word); 2])
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => _mm256_add_ps(a[i], b[i]))
    }

    #[inline(always)]
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => _mm256_sub_ps(a[i], b[i]))
    }

    #[inline(always)]
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => _mm256_mul_ps(a[i], b[i]))
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        each!(i => _mm256_fmadd_ps(a[i], b[i], c[i]))
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => _mm256_min_ps(a[i], b[i]))
    }

    #[inline(always)]
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        each!(i => _mm256_max_ps(a[i], b[i]))
    }

    #[inline(always)]
    fn abs(self, a: Self::Vector) -> Self::Vector {
        each!(i => _mm256_andnot_ps(_mm256_set1_ps(-0.0), a[i]))
    }

    #[inline(always)]
    fn round(self, a: Self::Vector) -> Self::Vector {
        each!(i => _mm256_round_ps::<_MM_FROUND_NO_EXC>(a[i]))
    }

    #[inline(always)]
    fn scale(self, a: Self::Vector, exponent: Self::Vector) -> Self::Vector {
        each!(i => {
            let biased = _mm256_add_epi32(_mm256_cvtps_epi32(exponent[i]), _mm256_set1_epi32(127));
            _mm256_mul_ps(a[i], _mm256_castsi256_ps(_mm256_slli_epi32::<23>(biased)))
        })
    }

    #[inline(always)]
    fn sum_of_lanes(self, a: Self::Vector) -> f32 {
        detected!({
            let eight = _mm256_add_ps(a[0], a[1]);
            let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        })
    }

    #[inline(always)]
    fn max_of_lanes(self, a: Self::Vector) -> f32 {
        detected!({
            let eight = _mm256_max_ps(a[0], a[1]);
            let four = _mm_max_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        })
    }

    #[inline(always)]
    fn to_f32(self, integers: Self::Vector) -> Self::Vector {
        each!(i => _mm256_cvtepi32_ps(_mm256_castps_si256(integers[i])))
    }

    #[inline(always)]
    fn pack_i8(self, [a, b, c, d]: [Self::Vector; 4]) -> Self::Vector {
        each!(i => {
            let first = _mm256_packs_epi32(_mm256_cvtps_epi32(a[i]), _mm256_cvtps_epi32(b[i]));
            let second = _mm256_packs_epi32(_mm256_cvtps_epi32(c[i]), _mm256_cvtps_epi32(d[i]));
            _mm256_castsi256_ps(_mm256_packs_epi16(first, second))
        })
    }

    #[inline(always)]
    fn pack_left_i8(self, values: [Self::Vector; 4]) -> Self::Vector {
        let signed = self.pack_i8(values);
        each!(i => _mm256_xor_ps(signed[i], _mm256_castsi256_ps(_mm256_set1_epi8(i8::MIN))))
    }

    #[inline(always)]
    fn pack_i16(self, low: Self::Vector, high: Self::Vector) -> Self::Vector {
        each!(i => {
            let high = _mm256_slli_epi32::<16>(_mm256_cvtps_epi32(high[i]));
            _mm256_castsi256_ps(_mm256_blend_epi16::<0xAA>(_mm256_cvtps_epi32(low[i]), high))
        })
    }

    #[inline(always)]
    fn dot_i8(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each!(i => {
            let (left, right) = (_mm256_castps_si256(left[i]), _mm256_castps_si256(right[i]));
            let pairs = _mm256_maddubs_epi16(left, right);
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sums[i]), fours))
        })
    }

    #[inline(always)]
    fn dot_i16(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        each!(i => {
            let (left, right) = (_mm256_castps_si256(left[i]), _mm256_castps_si256(right[i]));
            let pairs = _mm256_madd_epi16(left, right);
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sums[i]), pairs))
        })
    }
}
