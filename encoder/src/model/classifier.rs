//! A cross-encoder's head: from the first token's state to one logit.

use super::loader::Loader;
use crate::Error;
use crate::kernel::{Kernel, with_simd};
use crate::math::{Linear, padded, words};

pub struct Classifier {
    kernel: Kernel,
    dense: Linear,
    weights: Vec<f32>,
    bias: f32,
}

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
        let (weights, bias) = match output.bias[..] {
            [bias] => (output.weights, bias),
            // Of "irrelevant" and "relevant", the difference is the logit of the second.
            [no, yes] => {
                let (against, towards) = output.weights.split_at(width);
                (towards.iter().zip(against).map(|(yes, no)| yes - no).collect(), yes - no)
            }
            _ => {
                return Err(loader
                    .weights
                    .error(format!("a reranker has one or two labels, not {labels}")));
            }
        };
        let dense = Linear::in_f32(&loader.dense(dense, width, width)?);
        Ok(Self { kernel, dense, weights, bias })
    }

    pub fn logit(&self, state: &[f32]) -> f32 {
        let input = padded(state, state.len());
        let (mut output, mut scratch) = (Vec::new(), Vec::new());
        let output = with_simd!(self.kernel, simd => self.dense.apply(simd, &input, &mut output, &mut scratch));
        let products = words(output).iter().zip(&self.weights).map(|(x, weight)| x.tanh() * weight);
        products.sum::<f32>() + self.bias
    }
}
