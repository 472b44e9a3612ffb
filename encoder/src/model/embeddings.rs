//! Turns tokens into the first layer's input.

use super::loader::Loader;
use super::weights::{Table, WORD_TABLE, Weights};
use crate::Error;
use crate::kernel::{Lanes, Simd};
use crate::math::{LayerNorm, padded, reuse, row_vectors, words, words_mut};
use crate::tokenizer::Token;

pub struct Embeddings {
    /// Stays in the file: it is most of a small model, and a text needs few of its rows.
    words: Table,
    positions: Vec<Lanes>,
    segments: Vec<Lanes>,
    norm: LayerNorm,
    width: usize,
}

impl Embeddings {
    pub fn load(loader: Loader) -> Result<Self, Error> {
        let width = loader.config.hidden_size;
        let read = |name| loader.weights.read(name, loader.weights.table(name, width)?.rows, width);
        let positions = read("embeddings.position_embeddings.weight")?;
        let positions = positions.get(loader.config.first_position() * width..).unwrap_or_default();
        let mut segments = read("embeddings.token_type_embeddings.weight")?;
        if !loader.config.is_bert() {
            segments.truncate(width);
        }
        Ok(Self {
            words: loader.weights.table(WORD_TABLE, width)?,
            positions: padded(positions, width),
            segments: padded(&segments, width),
            norm: loader.norm("embeddings.LayerNorm")?,
            width,
        })
    }

    /// The tokens of text that fit beside so many special ones.
    pub fn room(&self, weights: &Weights, special_tokens: usize) -> Result<usize, Error> {
        let positions = self.positions.len() / row_vectors(self.width);
        let room = positions.checked_sub(special_tokens).filter(|room| *room > 0);
        room.ok_or_else(|| weights.error("the position table has no room for text"))
    }

    /// Computes a row for each token, in `output`.
    pub fn apply<'a, S: Simd>(
        &self,
        simd: S,
        weights: &Weights,
        tokens: &[Token],
        output: &'a mut Vec<Lanes>,
    ) -> Result<&'a mut [Lanes], Error> {
        let stride = row_vectors(self.width);
        let last_segment = self.segments.len() / stride - 1;
        let output = reuse(output, tokens.len() * stride);
        for (row, token) in output.chunks_exact_mut(stride).zip(tokens) {
            let id = token.id as usize;
            if id >= self.words.rows {
                return Err(
                    weights.error(format!("there is no row for token {id} of tokenizer.json"))
                );
            }
            let (values, padding) = words_mut(row).split_at_mut(self.width);
            weights.read_rows(self.words, id, values)?;
            padding.fill(0.0);
            let segment = usize::from(token.segment).min(last_segment);
            for (value, addend) in values.iter_mut().zip(words(&self.segments[segment * stride..]))
            {
                *value += addend;
            }
        }
        self.norm.add_and_apply(simd, output, &self.positions);
        Ok(output)
    }
}
