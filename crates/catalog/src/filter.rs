//! Filters on metadata: their JSON form and their meaning.

use std::cmp::Ordering;

use chrono::DateTime;
use lorebase_common::error::{Code, Error, Result};
use serde_json::Value;

use crate::{Base, DOCUMENT_ID_KEY, DocumentMetadata};

const MAX_CONDITIONS: usize = 1_000;
pub const MAX_VALUES: usize = 10_000;

#[derive(Debug, Clone)]
pub enum Filter {
    /// The key has one of the values; for a list, one of its items does.
    OneOf {
        key: String,
        values: Vec<Value>,
    },
    /// A caller gave the key, so its value is not what the file says of itself.
    Given(String),
    /// The document names no readers, or one of these principals.
    ReadBy(Vec<String>),
    Not(Box<Filter>),
    /// The key's value lies on `side` of the bound.
    Range {
        key: String,
        bound: Quantity,
        side: Ordering,
        inclusive: bool,
    },
    And(Vec<Filter>),
    Or(Vec<Filter>),
}

/// A value that ranges can compare. Numbers and times never compare with each other.
#[derive(Debug, Clone, Copy)]
pub struct Quantity {
    pub is_time: bool,
    pub value: f64,
}

impl Quantity {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            // Adding zero turns -0 into 0.
            Value::Number(number) => Some(Self { is_time: false, value: number.as_f64()? + 0.0 }),
            Value::String(text) => Some(Self {
                is_time: true,
                value: DateTime::parse_from_rfc3339(text).ok()?.timestamp_micros() as f64,
            }),
            _ => None,
        }
    }
}

/// Equal for equal values, so `2` and `2.0` are one, and `2` and `"2"` are two.
pub fn canonical(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => (number + 0.0).to_string(),
        _ => value.to_string(),
    }
}

/// The items of a list, or the one value that is none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

impl Filter {
    /// What passes each of those that there are.
    pub fn all_of(filters: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        filters.into_iter().flatten().reduce(|one, other| Self::And(vec![one, other]))
    }

    pub fn documents<'a>(ids: impl IntoIterator<Item = &'a String>) -> Self {
        let values = ids.into_iter().map(|id| Value::from(id.as_str())).collect();
        Self::OneOf { key: DOCUMENT_ID_KEY.into(), values }
    }

    pub fn parse(json: &Value, max_depth: usize) -> Result<Self> {
        Parser { max_depth, conditions: 0, values: 0 }.parse(json, 1)
    }

    /// As an API key applies it: a condition holds only for metadata that was given, even `ne` and `nin`.
    pub fn on_given_metadata(self) -> Self {
        let each = |filters: Vec<Self>| filters.into_iter().map(Self::on_given_metadata).collect();
        match self {
            Self::And(filters) => Self::And(each(filters)),
            Self::Or(filters) => Self::Or(each(filters)),
            condition => match condition.key() {
                None | Some(DOCUMENT_ID_KEY) => condition,
                Some(key) => Self::And(vec![Self::Given(key.into()), condition]),
            },
        }
    }

    /// Those that a document's readers must name.
    pub(super) fn principals(&self) -> Option<&[String]> {
        match self {
            Self::ReadBy(principals) => Some(principals),
            Self::And(filters) => filters.iter().find_map(Self::principals),
            _ => None,
        }
    }

    /// What it asks beside that.
    pub fn without_readers(&self) -> Option<Self> {
        match self {
            Self::ReadBy(_) => None,
            Self::And(filters) => {
                let rest: Vec<_> = filters.iter().filter_map(Self::without_readers).collect();
                (!rest.is_empty()).then_some(Self::And(rest))
            }
            other => Some(other.clone()),
        }
    }

    /// The same, as far as it can leave anything out in this base. An index is quickest with no filter.
    pub fn in_base(&self, base: &Base) -> Option<Self> {
        if base.has_readers { Some(self.clone()) } else { self.without_readers() }
    }

    fn key(&self) -> Option<&str> {
        match self {
            Self::OneOf { key, .. } | Self::Range { key, .. } | Self::Given(key) => Some(key),
            Self::Not(filter) => filter.key(),
            Self::ReadBy(_) | Self::And(_) | Self::Or(_) => None,
        }
    }

    pub fn matches(&self, document_id: &str, metadata: &DocumentMetadata) -> bool {
        let any_item = |key: &str, test: &dyn Fn(&Value) -> bool| match key {
            DOCUMENT_ID_KEY => test(&Value::from(document_id)),
            _ => metadata.all.0.get(key).is_some_and(|value| items(value).iter().any(test)),
        };
        match self {
            Self::OneOf { key, values } => any_item(key, &|item| {
                values.iter().any(|value| {
                    value == item || value.is_number() && canonical(value) == canonical(item)
                })
            }),
            Self::Range { key, bound, side, inclusive } => any_item(key, &|item| {
                let comparable =
                    Quantity::of(item).filter(|quantity| quantity.is_time == bound.is_time);
                let order = comparable.map(|quantity| quantity.value.total_cmp(&bound.value));
                order.is_some_and(|order| order == *side || *inclusive && order.is_eq())
            }),
            Self::Given(key) => metadata.given.0.contains_key(key),
            Self::ReadBy(principals) => {
                metadata.readers.as_ref().is_none_or(|readers| readers.has_any_of(principals))
            }
            Self::Not(filter) => !filter.matches(document_id, metadata),
            Self::And(filters) => {
                filters.iter().all(|filter| filter.matches(document_id, metadata))
            }
            Self::Or(filters) => filters.iter().any(|filter| filter.matches(document_id, metadata)),
        }
    }
}

struct Parser {
    max_depth: usize,
    conditions: usize,
    values: usize,
}

impl Parser {
    fn parse(&mut self, json: &Value, depth: usize) -> Result<Filter> {
        self.conditions += 1;
        if depth > self.max_depth {
            return Err(too_big(&format!("{} levels (`limits.filter_depth`)", self.max_depth)));
        }
        if self.conditions > MAX_CONDITIONS {
            return Err(too_big(&format!("{MAX_CONDITIONS} conditions")));
        }
        let fields = json
            .as_object()
            .ok_or_else(|| invalid("a filter is an object such as {key, type, value}"))?;
        let kind = json["type"].as_str().unwrap_or_default();
        let is_group = matches!(kind, "and" | "or");
        let allowed: &[&str] =
            if is_group { &["type", "filters"] } else { &["type", "key", "value"] };
        if let Some(field) = fields.keys().find(|field| !allowed.contains(&field.as_str())) {
            return Err(invalid(&format!(
                "a filter of this `type` has no field `{field}`; use {}",
                allowed.join(", ")
            )));
        }
        if !is_group {
            return self.parse_comparison(kind, json);
        }
        let filters = json["filters"].as_array().filter(|filters| !filters.is_empty());
        let filters = filters.ok_or_else(|| {
            invalid(&format!("`{kind}` needs `filters`, a list of one or more filters"))
        })?;
        let filters =
            filters.iter().map(|filter| self.parse(filter, depth + 1)).collect::<Result<_>>()?;
        Ok(if kind == "and" { Filter::And(filters) } else { Filter::Or(filters) })
    }

    fn parse_comparison(&mut self, kind: &str, json: &Value) -> Result<Filter> {
        let key = || {
            json["key"]
                .as_str()
                .map(str::to_owned)
                .ok_or_else(|| invalid("a filter needs `key`, a string"))
        };
        let value = &json["value"];
        match kind {
            "eq" | "ne" | "in" | "nin" => {
                let wants_list = kind.ends_with("in");
                let is_scalar =
                    |item: &Value| item.is_string() || item.is_number() || item.is_boolean();
                if value.is_array() != wants_list || !items(value).iter().all(is_scalar) {
                    let shape = if wants_list {
                        "a list of strings, numbers or booleans"
                    } else {
                        "a string, number or boolean"
                    };
                    return Err(invalid(&format!("`{kind}` needs `value`, {shape}")));
                }
                self.values += items(value).len();
                if self.values > MAX_VALUES {
                    return Err(too_big(&format!("{MAX_VALUES} values")));
                }
                let one_of = Filter::OneOf { key: key()?, values: items(value).to_vec() };
                Ok(if kind.starts_with('n') { Filter::Not(Box::new(one_of)) } else { one_of })
            }
            "gt" | "gte" | "lt" | "lte" => {
                let needs = "a number or an RFC 3339 time such as 2026-01-31T00:00:00Z";
                let bound = Quantity::of(value)
                    .ok_or_else(|| invalid(&format!("`{kind}` needs `value`, {needs}")))?;
                let side = if kind.starts_with('g') { Ordering::Greater } else { Ordering::Less };
                Ok(Filter::Range { key: key()?, bound, side, inclusive: kind.ends_with('e') })
            }
            _ => Err(invalid(
                "a filter's `type` is one of eq, ne, gt, gte, lt, lte, in, nin, and, or",
            )),
        }
    }
}

fn invalid(detail: &str) -> Error {
    Code::InvalidFilter.because(detail)
}

fn too_big(limit: &str) -> Error {
    Code::LimitExceeded.because(format!("a filter may have at most {limit}"))
}
