//! A few bytes by which two texts can be told to be nearly the same.
//!
//! The catalog stores them, so the hash is a stored format.

use std::collections::BTreeSet;

use crate::script::is_cjk;

const HASHES: usize = 64;

/// The smallest hashes of a text's runs of three words. Digits are left out, since editions mostly differ in them.
#[derive(Debug, Clone, Default)]
pub struct Sketch(BTreeSet<u32>);

impl Sketch {
    /// Takes in more of the text.
    pub fn add(&mut self, text: &str) {
        let (mut words, mut word) = ([0_u64; 3], 0_u64);
        for letter in text.chars().chain([' ']) {
            let is_letter = letter.is_alphabetic();
            if is_letter {
                word = mix(word ^ u64::from(letter.to_ascii_lowercase()));
            }
            if word != 0 && (!is_letter || is_cjk(letter)) {
                words = [words[1], words[2], std::mem::take(&mut word)];
                self.insert(
                    (words.into_iter().fold(0, |hash, word| mix(hash ^ word)) >> 32) as u32,
                );
            }
        }
    }

    /// About what share of their runs of words two texts have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        let smallest: Vec<_> = self.0.union(&other.0).take(HASHES).collect();
        let shared = smallest.iter().filter(|hash| self.0.contains(hash) && other.0.contains(hash));
        shared.count() as f32 / smallest.len().max(1) as f32
    }

    /// As it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_le_bytes()).collect()
    }

    /// The reverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    fn insert(&mut self, hash: u32) {
        let is_small =
            self.0.len() < HASHES || self.0.last().is_some_and(|largest| hash < *largest);
        if is_small && self.0.insert(hash) && self.0.len() > HASHES {
            self.0.pop_last();
        }
    }
}

fn mix(value: u64) -> u64 {
    let product = value.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}
