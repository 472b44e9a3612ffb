//! The arithmetic as a textbook has it, for tests to compare with.

/// A seeded generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    /// Values within ±`size`.
    pub fn values(&mut self, count: usize, size: f32) -> Vec<f32> {
        (0..count).map(|_| (self.below(20_001) as f32 / 10_000.0 - 1.0) * size).collect()
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b)).sum::<f64>() as f32
}

pub fn dense(input: &[f32], weights: &[f32], bias: &[f32]) -> Vec<f32> {
    let inputs = weights.len() / bias.len();
    let outputs =
        |row| weights.chunks(inputs).zip(bias).map(move |(weights, bias)| dot(row, weights) + bias);
    input.chunks(inputs).flat_map(outputs).collect()
}

pub fn attention(
    queries: &[f32],
    keys: &[f32],
    values: &[f32],
    heads: usize,
    size: usize,
) -> Vec<f32> {
    let mut output = Vec::new();
    for (index, query) in queries.chunks(size).enumerate() {
        let keys = keys.chunks(size).skip(index % heads).step_by(heads);
        let weights: Vec<f32> =
            keys.map(|key| (dot(query, key) / (size as f32).sqrt()).exp()).collect();
        for dimension in 0..size {
            let column = values.iter().skip(index % heads * size + dimension).step_by(heads * size);
            output.push(
                dot(&weights, &column.copied().collect::<Vec<_>>()) / weights.iter().sum::<f32>(),
            );
        }
    }
    output
}

pub fn add_and_norm(input: &[f32], addends: &[f32], gain: &[f32], bias: &[f32]) -> Vec<f32> {
    let mut output: Vec<f32> = input.iter().zip(addends).map(|(a, b)| a + b).collect();
    for row in output.chunks_mut(gain.len()) {
        let mean = row.iter().sum::<f32>() / gain.len() as f32;
        let variance =
            row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / gain.len() as f32;
        for (index, value) in row.iter_mut().enumerate() {
            *value = (*value - mean) / variance.sqrt() * gain[index] + bias[index];
        }
    }
    output
}

/// `x Φ(x)`, with `Φ` from its power series.
pub fn gelu(x: f32) -> f32 {
    let z = f64::from(x).clamp(-8.0, 8.0);
    let terms = (1..200)
        .scan(z, |term, n| Some(std::mem::replace(term, *term * z * z / f64::from(2 * n + 1))));
    let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    (f64::from(x).max(-8.0) * (0.5 + density * terms.sum::<f64>())) as f32
}
