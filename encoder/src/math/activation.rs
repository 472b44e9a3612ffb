//! The functions applied to single values.

use crate::kernel::{Lanes, Simd, vectorized};

/// Minimax fits, highest power first. This one is of `2^x` on [-0.5, 0.5], to 3e-6 of its value.
const EXP2: [f32; 5] = [0.00957013, 0.055917945, 0.24024744, 0.6931218, 0.9999993];
/// `log2(Φ(-x))` on [0, `TAIL_END`], fitted so that GELU is within 1e-5.
const GELU_TAIL: [f32; 5] = [0.0039012795, -0.044276346, -0.46764573, -1.1476372, -1.0004208];
/// The same for the `tanh` form of GELU, within 3e-5.
const GELU_TANH_TAIL: [f32; 5] = [-0.004183592, -0.01761641, -0.49475753, -1.1365013, -1.0017586];
/// From here on GELU and ReLU differ by less than 1e-8.
const TAIL_END: f32 = 6.0;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    Gelu,
    #[serde(rename = "gelu_new", alias = "gelu_fast", alias = "gelu_pytorch_tanh")]
    GeluTanh,
    Relu,
}

impl Activation {
    pub fn apply<S: Simd>(self, simd: S, values: &mut [Lanes]) {
        let tail = match self {
            Self::Gelu => Some(GELU_TAIL),
            Self::GeluTanh => Some(GELU_TANH_TAIL),
            Self::Relu => None,
        };
        vectorized!(simd, {
            let zero = simd.splat(0.0);
            for lanes in values {
                let x = simd.load(lanes);
                let mut y = simd.max(zero, x);
                if let Some(tail) = tail {
                    // x Φ(x) = max(x, 0) - |x| Φ(-|x|), which needs no division.
                    let size = simd.min(simd.abs(x), simd.splat(TAIL_END));
                    let share = exp2(simd, polynomial(simd, tail, size));
                    y = simd.sub(y, simd.mul(size, share));
                }
                *lanes = simd.store(y);
            }
        })
    }
}

/// `2^x`, for `x` within ±126.
#[inline(always)]
pub fn exp2<S: Simd>(simd: S, x: S::Vector) -> S::Vector {
    let whole = simd.round(x);
    simd.scale(polynomial(simd, EXP2, simd.sub(x, whole)), whole)
}

#[inline(always)]
fn polynomial<S: Simd>(simd: S, coefficients: [f32; 5], x: S::Vector) -> S::Vector {
    let mut value = simd.splat(coefficients[0]);
    for coefficient in &coefficients[1..] {
        value = simd.mul_add(value, x, simd.splat(*coefficient));
    }
    value
}
