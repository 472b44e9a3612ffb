//! One transformer layer.

use super::loader::Loader;
use crate::Error;
use crate::kernel::{Lanes, Simd};
use crate::math::{
    Activation, Attention, AttentionScratch, Dense, LayerNorm, Linear, ROW_BLOCK, row_vectors,
};

pub struct Layer {
    query: Linear,
    key_and_value: Linear,
    attention: Attention,
    merge_heads: Linear,
    attention_norm: LayerNorm,
    expand: Linear,
    activation: Activation,
    contract: Linear,
    output_norm: LayerNorm,
    stride: usize,
}

#[derive(Default)]
pub struct LayerScratch {
    buffers: [Vec<Lanes>; 3],
    linear: Vec<Lanes>,
    attention: AttentionScratch,
}

impl Layer {
    /// Takes the rows of `sample` through each part as it is built, to show the next its input.
    pub fn load<S: Simd>(
        simd: S,
        loader: Loader,
        index: usize,
        sample: &mut [Lanes],
    ) -> Result<Self, Error> {
        let config = loader.config;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let heads = config.num_attention_heads;
        let attention = Attention { heads, head_size: width / heads, precision: loader.precision };
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let into_heads = |part: &str| {
            let dense = loader.dense(&name(part), width, width)?;
            let weights = pad_heads(dense.weights, attention, width);
            Ok::<_, Error>(Dense { weights, bias: pad_heads(dense.bias, attention, 1) })
        };

        let mut key_and_value = into_heads("attention.self.key")?;
        let value = into_heads("attention.self.value")?;
        key_and_value.weights.extend(value.weights);
        key_and_value.bias.extend(value.bias);
        let mut merge_heads = loader.dense(&name("attention.output.dense"), width, width)?;
        merge_heads.weights = pad_heads(merge_heads.weights, attention, 1);

        let LayerScratch { buffers: [first, second, third], linear, attention: scratch } =
            &mut LayerScratch::default();
        let query = loader.linear(simd, &into_heads("attention.self.query")?, sample);
        let key_and_value = loader.linear(simd, &key_and_value, sample);
        let keys_and_values = key_and_value.apply(simd, sample, first, linear);
        let queries = query.apply(simd, sample, second, linear);
        let context = attention.apply(simd, queries, keys_and_values, third, scratch);

        let merge_heads = loader.linear(simd, &merge_heads, context);
        let attention_norm = loader.norm(&name("attention.output.LayerNorm"))?;
        attention_norm.add_and_apply(
            simd,
            sample,
            merge_heads.apply(simd, context, second, linear),
        );

        let expand =
            loader.linear(simd, &loader.dense(&name("intermediate.dense"), inner, width)?, sample);
        let expanded = expand.apply(simd, sample, first, linear);
        config.hidden_act.apply(simd, expanded);
        let contract =
            loader.linear(simd, &loader.dense(&name("output.dense"), width, inner)?, expanded);
        let output_norm = loader.norm(&name("output.LayerNorm"))?;
        output_norm.add_and_apply(simd, sample, contract.apply(simd, expanded, second, linear));

        Ok(Self {
            query,
            key_and_value,
            attention,
            merge_heads,
            attention_norm,
            expand,
            activation: config.hidden_act,
            contract,
            output_norm,
            stride: row_vectors(width),
        })
    }

    /// Updates the first `count` rows of `hidden`, which attend to all of them.
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        hidden: &mut [Lanes],
        count: usize,
        scratch: &mut LayerScratch,
    ) {
        let LayerScratch { buffers: [first, second, third], linear, attention } = scratch;
        let keys_and_values = self.key_and_value.apply(simd, hidden, first, linear);
        let hidden = &mut hidden[..count * self.stride];
        let queries = self.query.apply(simd, hidden, second, linear);
        let context = self.attention.apply(simd, queries, keys_and_values, third, attention);

        let contexts = context.chunks(ROW_BLOCK * row_vectors(self.attention.width()));
        for (hidden, context) in hidden.chunks_mut(ROW_BLOCK * self.stride).zip(contexts) {
            let merged = self.merge_heads.apply(simd, context, second, linear);
            self.attention_norm.add_and_apply(simd, hidden, merged);
            let expanded = self.expand.apply(simd, hidden, first, linear);
            self.activation.apply(simd, expanded);
            let contracted = self.contract.apply(simd, expanded, second, linear);
            self.output_norm.add_and_apply(simd, hidden, contracted);
        }
    }
}

/// Adds zeros after each head, where a head's every dimension takes `unit` values.
fn pad_heads(values: Vec<f32>, attention: Attention, unit: usize) -> Vec<f32> {
    let (size, padded_size) = (attention.head_size * unit, attention.padded_head_size() * unit);
    if size == padded_size {
        return values;
    }
    let mut padded = vec![0.0; values.len() / size * padded_size];
    for (padded, head) in padded.chunks_exact_mut(padded_size).zip(values.chunks_exact(size)) {
        padded[..size].copy_from_slice(head);
    }
    padded
}
