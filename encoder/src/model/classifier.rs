//! A cross-encoder's head: from the first token's state to one logit.

use super::loader::Loader;
use crate::Error;
use crate::kernel::{Kernel, with_simd};
use crate::math::{Linear, padded, words};

pub struct Classifier {
    kernel: Kernel,
    dense: Linear,
    wanted: Label,
    others: Vec<Label>,
}

/// Its weights and its bias.
type Label = (Vec<f32>, f32);

impl Classifier {
    pub fn load(loader: Loader, kernel: Kernel) -> Result<Self, Error> {
        let (dense, output) = if loader.config.is_bert() {
            ("pooler.dense", "classifier")
        } else {
            ("classifier.dense", "classifier.out_proj")
        };
        let output_weights = format!("{output}.weight");
        if !loader.weights.contains(&output_weights) {
            return Err(loader
                .weights
                .error(format!("not a cross-encoder: there is no `{output_weights}`")));
        }
        let width = loader.config.hidden_size;
        let labels = loader.weights.table(&output_weights, width)?.rows;
        let output = loader.dense(output, labels, width)?;
        let wanted = match (loader.config.entailment(), labels) {
            (Some(wanted), _) if wanted < labels => wanted,
            // Of "irrelevant" and "relevant", the second.
            (_, 1 | 2) => labels - 1,
            _ => {
                return Err(loader
                    .weights
                    .error(format!("a reranker has one or two labels, not {labels}")));
            }
        };
        let mut others: Vec<_> =
            output.weights.chunks(width).map(Vec::from).zip(output.bias).collect();
        let wanted = others.remove(wanted);
        let dense = Linear::in_f32(&loader.dense(dense, width, width)?);
        Ok(Self { kernel, dense, wanted, others })
    }

    /// Of the wanted label against all others.
    pub fn logit(&self, state: &[f32]) -> f32 {
        let input = padded(state, state.len());
        let (mut output, mut scratch) = (Vec::new(), Vec::new());
        let output = with_simd!(self.kernel, simd => self.dense.apply(simd, &input, &mut output, &mut scratch));
        let score = |(weights, bias): &Label| {
            words(output).iter().zip(weights).map(|(x, weight)| x.tanh() * weight).sum::<f32>()
                + bias
        };
        let log_of_sum =
            |one: f32, other: f32| one.max(other) + (-(one - other).abs()).exp().ln_1p();
        score(&self.wanted) - self.others.iter().map(score).reduce(log_of_sum).unwrap_or(0.0)
    }
}
