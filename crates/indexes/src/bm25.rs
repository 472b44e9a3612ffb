//! BM25 as the keyword index scores it, for texts that are too few and short-lived to index.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::analyser::{self, Kind};

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// The inverse document frequency of a term that `holders` of `count` texts have.
pub(crate) fn rarity(holders: f32, count: f32) -> f32 {
    (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln()
}

/// Sorted, and without stop words.
pub fn terms(text: &str) -> Vec<String> {
    let terms = analyser::terms(text).into_iter().filter(|term| term.kind != Kind::StopWord);
    let mut terms: Vec<_> = terms.map(|term| term.text).collect();
    terms.sort();
    terms
}

/// Each text's BM25 score, and the share of the question's weight that the best one reaches.
pub fn scores(question: &str, texts: &[Arc<Vec<String>>]) -> (Vec<f32>, f32) {
    let count = texts.len() as f32;
    let mean_length = texts.iter().map(|terms| terms.len()).sum::<usize>().max(1) as f32 / count;
    let (mut scores, mut whole) = (vec![0.0; texts.len()], 0.0);
    for wanted in BTreeSet::from_iter(terms(question)) {
        let times = texts.iter().map(|terms| {
            terms.partition_point(|term| *term <= wanted)
                - terms.partition_point(|term| *term < wanted)
        });
        let times: Vec<_> = times.map(|times| times as f32).collect();
        let holders = times.iter().filter(|times| **times > 0.0).count() as f32;
        let rarity = rarity(holders, count);
        whole += rarity;
        for ((score, times), terms) in scores.iter_mut().zip(times).zip(texts) {
            let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * terms.len() as f32 / mean_length;
            *score += rarity * times * (SATURATION + 1.0) / (times + SATURATION * length);
        }
    }
    let best = scores.iter().copied().fold(0.0, f32::max);
    (scores, best / f32::max(whole, f32::EPSILON))
}
