//! Metadata and filters in the one form that both indexes store and match.
//!
//! Keys and values are hashed, so that no text of a user's is ever a field path or query syntax.

use std::cmp::Ordering;
use std::ops::Bound;

use lorebase_catalog::filter::{Filter, Quantity, canonical, items};
use lorebase_catalog::{DOCUMENT_ID_KEY, DocumentMetadata};
use serde_json::Value;

/// Of a document that names its readers. Only these carry a tag, so an index from before readers stays right.
const RESTRICTED: &str = "r";

/// What an index stores of a document so as to filter on it.
#[derive(Debug, Default)]
pub struct Facets {
    /// One for each key and value, for each key that was given, and for each reader.
    pub tags: Vec<String>,
    /// Numbers and times, each under the name of its scale.
    pub quantities: Vec<(String, f64)>,
}

/// A filter over facets.
#[derive(Debug, Clone)]
pub enum Predicate {
    AnyTag(Vec<String>),
    Within { scale: String, from: Bound<f64>, to: Bound<f64> },
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

impl Facets {
    pub fn of(document_id: &str, metadata: &DocumentMetadata) -> Self {
        let id = Value::from(document_id);
        let mut facets = Self::default();
        for (key, value) in metadata
            .all
            .0
            .iter()
            .map(|(key, value)| (key.as_str(), value))
            .chain([(DOCUMENT_ID_KEY, &id)])
        {
            for item in items(value) {
                facets.tags.push(tag(key, item));
                facets.quantities.extend(
                    Quantity::of(item).map(|quantity| (scale(key, quantity), quantity.value)),
                );
            }
        }
        facets.tags.extend(metadata.given.0.keys().map(|key| given_tag(key)));
        if let Some(readers) = &metadata.readers {
            facets.tags.push(RESTRICTED.into());
            facets.tags.extend(readers.iter().map(|reader| reader_tag(reader)));
        }
        facets
    }
}

impl From<&Filter> for Predicate {
    fn from(filter: &Filter) -> Self {
        match filter {
            Filter::OneOf { key, values } => {
                Self::AnyTag(values.iter().map(|value| tag(key, value)).collect())
            }
            Filter::Range { key, bound, side, inclusive } => {
                let edge = if *inclusive {
                    Bound::Included(bound.value)
                } else {
                    Bound::Excluded(bound.value)
                };
                let (from, to) = if *side == Ordering::Greater {
                    (edge, Bound::Unbounded)
                } else {
                    (Bound::Unbounded, edge)
                };
                Self::Within { scale: scale(key, *bound), from, to }
            }
            Filter::Given(key) => Self::AnyTag(vec![given_tag(key)]),
            Filter::ReadBy(principals) => Self::Any(vec![
                Self::Not(Box::new(Self::AnyTag(vec![RESTRICTED.into()]))),
                Self::AnyTag(principals.iter().map(|one| reader_tag(one)).collect()),
            ]),
            Filter::Not(filter) => Self::Not(Box::new(filter.as_ref().into())),
            Filter::And(filters) => Self::All(filters.iter().map(Self::from).collect()),
            Filter::Or(filters) => Self::Any(filters.iter().map(Self::from).collect()),
        }
    }
}

fn tag(key: &str, value: &Value) -> String {
    format!("v{}", digest(&format!("{}:{key}{}", key.len(), canonical(value))))
}

fn given_tag(key: &str) -> String {
    format!("g{}", digest(key))
}

fn reader_tag(reader: &str) -> String {
    format!("{RESTRICTED}{}", digest(reader))
}

fn scale(key: &str, quantity: Quantity) -> String {
    format!("{}{}", if quantity.is_time { 't' } else { 'n' }, digest(key))
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..20].to_owned()
}
