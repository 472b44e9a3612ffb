//! The pieces of a vocabulary, read without an allocation for each.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

#[derive(Default)]
pub struct Vocabulary {
    text: String,
    pieces: Vec<(Range<usize>, u32)>,
    /// By id. Only a Unigram vocabulary has them.
    pub scores: Vec<f64>,
}

impl Vocabulary {
    /// Each piece with its id.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, u32)> {
        self.pieces.iter().map(|(range, id)| (&self.text[range.clone()], *id))
    }

    fn push(&mut self, piece: &str, id: u32) {
        self.pieces.push((self.text.len()..self.text.len() + piece.len(), id));
        self.text.push_str(piece);
    }
}

impl<'de> Deserialize<'de> for Vocabulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Vocabulary {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map of pieces to ids, or a list of pieces with scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((piece, id)) = map.next_entry::<String, u32>()? {
            self.push(&piece, id);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some((piece, score)) = list.next_element::<(String, f64)>()? {
            self.push(&piece, self.scores.len() as u32);
            self.scores.push(score);
        }
        Ok(self)
    }
}
