//! Every kernel that this CPU can run, against plain loops.

use super::*;
use crate::kernel::{Kernel, Simd, with_simd};
use crate::tests::plain::{self, Random};

fn unpadded(matrix: &[Lanes], width: usize) -> Vec<f32> {
    let rows = words(matrix).chunks_exact(row_vectors(width) * LANES);
    rows.inspect(|row| assert!(row[width..].iter().all(|padding| *padding == 0.0)))
        .flat_map(|row| row[..width].to_vec())
        .collect()
}

#[track_caller]
fn assert_close(kernel: Kernel, actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance, "{kernel:?} gives {actual} for {expected}");
    }
}

fn run_linear<S: Simd>(simd: S, dense: &Dense, input: &[f32], precision: Precision) -> Vec<f32> {
    let input = padded(input, dense.inputs());
    let linear = match precision {
        Precision::F32 => Linear::in_f32(dense),
        Precision::Int8 => Linear::in_int8(simd, dense, &input),
    };
    unpadded(linear.apply(simd, &input, &mut Vec::new(), &mut Vec::new()), dense.bias.len())
}

fn check_linear(dense: &Dense, input: &[f32], int8_tolerance: impl Fn(Kernel) -> f32) {
    let expected = plain::dense(input, &dense.weights, &dense.bias);
    for kernel in Kernel::available() {
        let tolerances = [(Precision::F32, 1e-4), (Precision::Int8, int8_tolerance(kernel))];
        for (precision, tolerance) in tolerances {
            let actual = with_simd!(kernel, simd => run_linear(simd, dense, input, precision));
            assert_close(kernel, &actual, &expected, tolerance);
        }
    }
}

#[test]
fn linear_handles_every_shape_of_tile() {
    let mut random = Random(1);
    for (rows, inputs, outputs) in
        [(1, 1, 1), (7, 64, 32), (15, 100, 70), (ROW_BLOCK + 11, 200, 130)]
    {
        let dense = Dense {
            weights: random.values(inputs * outputs, 0.1),
            bias: random.values(outputs, 1.0),
        };
        check_linear(&dense, &random.values(rows * inputs, 1.0), |_| 0.015);
    }
}

#[test]
fn int8_does_not_saturate_on_the_largest_bytes() {
    let signs = |count, period| {
        (0..count).map(|i| if i / period % 2 == 0 { 1.0 } else { -1.0 }).collect::<Vec<_>>()
    };
    let mut dense = Dense { weights: signs(4 * 1024, 512), bias: vec![0.0; 4] };
    let input = signs(5 * 1024, 512);
    // Saturation would cost hundreds. With `NARROW_PAIRS`, every weight rounds from 63.5 to 64.
    fn tolerance<S: Simd>(_: S) -> f32 {
        if S::NARROW_PAIRS { 1024.0 / 127.0 } else { 0.01 }
    }
    check_linear(&dense, &input, |kernel| with_simd!(kernel, simd => tolerance(simd)));
    // These weights are 127 on every kernel, and saturate if any but neighbours are paired.
    dense.weights.iter_mut().step_by(2).for_each(|weight| *weight = 0.0);
    check_linear(&dense, &input, |_| 0.01);
}

#[test]
fn int8_keeps_its_precision_beside_outliers_and_on_rows_of_zeros() {
    let mut random = Random(2);
    let dense = Dense { weights: random.values(128 * 16, 0.1), bias: random.values(16, 1.0) };
    let mut input = random.values(4 * 128, 1.0);
    (input[5], input[128 + 5], input[128 + 99]) = (300.0, -200.0, 100.0);
    input[3 * 128..].fill(0.0);
    check_linear(&dense, &input, |_| 0.015);
}

#[test]
fn attention_handles_any_length_and_head_size_with_reused_scratch() {
    let mut random = Random(3);
    for kernel in Kernel::available() {
        let (mut output, mut scratch) = (Vec::new(), AttentionScratch::default());
        for (length, count, heads, head_size) in
            [(70, 70, 2, 64), (1, 1, 1, 32), (49, 1, 3, 32), (32, 32, 2, 32), (37, 37, 1, 96)]
        {
            let width = heads * head_size;
            let [queries, keys, values] =
                [count, length, length].map(|rows| random.values(rows * width, 3.0));
            let expected = plain::attention(&queries, &keys, &values, heads, head_size);
            let both = keys
                .chunks(width)
                .zip(values.chunks(width))
                .flat_map(|(key, value)| [key, value].concat());
            let (queries, both) =
                (padded(&queries, width), padded(&both.collect::<Vec<_>>(), 2 * width));
            for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 5e-3)] {
                let attention = Attention { heads, head_size, precision };
                let actual = with_simd!(kernel, simd => attention.apply(simd, &queries, &both, &mut output, &mut scratch));
                assert_close(kernel, &unpadded(actual, width), &expected, tolerance);
            }
        }
    }
}

#[test]
fn integer_attention_does_not_overflow_when_all_values_are_the_largest() {
    let attention = Attention { heads: 1, head_size: 64, precision: Precision::Int8 };
    let mut both = vec![5.0; 8192 * 128];
    // The opposite key, whose score would come first if the others wrapped around.
    both[..128].fill(-5.0);
    let (query, both) = (padded(&[5.0; 64], 64), padded(&both, 128));
    for kernel in Kernel::available() {
        let (mut output, mut scratch) = (Vec::new(), AttentionScratch::default());
        let actual = with_simd!(kernel, simd => attention.apply(simd, &query, &both, &mut output, &mut scratch));
        // 8,191 equal weights all round the same way.
        assert_close(kernel, words(actual), &[5.0; 64], 0.15);
    }
}

#[test]
fn layer_norm_ignores_the_padding() {
    let mut random = Random(4);
    let [gain, bias, addends] = [70, 70, 140].map(|count| random.values(count, 1.0));
    let input: Vec<f32> = random.values(140, 1.0).iter().map(|value| value + 9.0).collect();
    let expected = plain::add_and_norm(&input, &addends, &gain, &bias);
    for kernel in Kernel::available() {
        let (norm, mut rows) = (LayerNorm::new(&gain, &bias, 1e-12), padded(&input, 70));
        with_simd!(kernel, simd => norm.add_and_apply(simd, &mut rows, &padded(&addends, 70)));
        assert_close(kernel, &unpadded(&rows, 70), &expected, 1e-4);
    }
}

#[test]
fn activations_follow_their_formulas() {
    let input: Vec<f32> = (-400..400).map(|step| step as f32 / 40.0).chain([-1e9, 1e9]).collect();
    let tanh_form = |x: f32| 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x.powi(3))).tanh());
    for (activation, formula, tolerance) in [
        (Activation::Gelu, plain::gelu as fn(f32) -> f32, 1e-5),
        (Activation::GeluTanh, tanh_form, 3e-5),
        (Activation::Relu, |x| x.max(0.0), 0.0),
    ] {
        let expected: Vec<f32> = input.iter().copied().map(formula).collect();
        for kernel in Kernel::available() {
            let mut row = padded(&input, input.len());
            with_simd!(kernel, simd => activation.apply(simd, &mut row));
            assert_close(kernel, &unpadded(&row, input.len()), &expected, tolerance);
        }
    }
}
