//! The encoder against sentence-transformers, whose values `encoder/reference/generate.py` records.

use std::collections::HashMap;

use lorebase_encoder::{CrossEncoder, Embedder, Precision};
use serde::Deserialize;

use crate::support::model_folder;

#[derive(Deserialize)]
struct Reference {
    texts: Vec<String>,
    pairs: Vec<(usize, usize)>,
    embedders: HashMap<String, Embeddings>,
    rerankers: HashMap<String, Vec<f32>>,
}

#[derive(Deserialize)]
struct Embeddings {
    counts: Vec<usize>,
    vectors: Vec<Vec<f32>>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("../../encoder/reference/values.json")).unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn check_embedder(name: &str) {
    let Reference { texts, embedders, .. } = reference();
    let expected = &embedders[name];
    let folder = model_folder(name);
    for (precision, least_cosine) in [(Precision::F32, 0.9999), (Precision::Int8, 0.995)] {
        let embedder = Embedder::load(&folder, precision, None).unwrap();
        assert_eq!((embedder.dimension(), embedder.max_tokens()), (384, 510));
        for (index, text) in texts.iter().enumerate() {
            assert_eq!(embedder.tokenizer().count(text), expected.counts[index], "{text}");
            let (actual, expected) = (embedder.embed(text).unwrap(), &expected.vectors[index]);
            assert!((dot(&actual, &actual) - 1.0).abs() < 1e-5);
            let cosine = dot(&actual, expected) / dot(expected, expected).sqrt();
            assert!(cosine >= least_cosine, "{precision:?} has a cosine of {cosine} on {text}");
        }
    }
}

fn check_reranker(name: &str) {
    let Reference { texts, pairs, rerankers, .. } = reference();
    let folder = model_folder(name);
    // The logits span about ±11.
    for (precision, tolerance) in [(Precision::F32, 0.002), (Precision::Int8, 0.3)] {
        let reranker = CrossEncoder::load(&folder, precision).unwrap();
        for (index, (query, passage)) in pairs.iter().enumerate() {
            let actual = reranker.score(&texts[*query], &texts[*passage]).unwrap();
            let expected = rerankers[name][index];
            assert!(
                (actual - expected).abs() <= tolerance,
                "{precision:?} gives {actual} for {expected}"
            );
        }
    }
}

#[test]
fn english_embedder_agrees() {
    check_embedder("sentence-transformers/all-MiniLM-L6-v2");
}

#[test]
fn multilingual_embedder_agrees() {
    check_embedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");
}

#[test]
fn e5_embedder_agrees() {
    check_embedder("intfloat/e5-small-v2");
}

#[test]
fn english_reranker_agrees() {
    check_reranker("cross-encoder/ms-marco-MiniLM-L6-v2");
}

#[test]
fn multilingual_reranker_agrees() {
    check_reranker("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1");
}
