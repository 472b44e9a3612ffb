//! Dify's conditions on metadata, as a filter.
//!
//! Filters cannot look inside a text. For such a condition, the filter names those of the base's values that meet it.

use std::collections::HashSet;

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use lorebase_catalog::DOCUMENT_ID_KEY;
use lorebase_common::error::{Code, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::service::{Listing, Session};

const MAX_CONDITIONS: usize = 32;

#[derive(Default, Deserialize, ToSchema)]
#[schema(as = dify::Conditions)]
pub struct Conditions {
    /// `and` by default.
    #[schema(inline)]
    logical_operator: Option<Junction>,
    conditions: Option<Vec<Condition>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Junction {
    And,
    Or,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = dify::Condition)]
struct Condition {
    name: String,
    /// `contains`, `not contains`, `start with`, `end with`, `is`, `is not`, `in`, `not in`, `empty`, `not empty`,
    /// `=`, `≠`, `>`, `<`, `≥`, `≤`, `before` or `after`.
    comparison_operator: String,
    #[serde(default)]
    value: Value,
}

impl Conditions {
    pub async fn filter(self, session: &Session, base: &str) -> Result<Option<Value>> {
        let (conditions, mut filters) = (self.conditions.unwrap_or_default(), Vec::new());
        if conditions.len() > MAX_CONDITIONS {
            return Err(Code::LimitExceeded
                .because(format!("there may be at most {MAX_CONDITIONS} conditions")));
        }
        for condition in conditions {
            filters.push(condition.filter(session, base).await?);
        }
        let junction = if let Some(Junction::Or) = self.logical_operator { "or" } else { "and" };
        Ok((!filters.is_empty()).then(|| json!({ "type": junction, "filters": filters })))
    }
}

impl Condition {
    async fn filter(&self, session: &Session, base: &str) -> Result<Value> {
        let (operator, wanted) = (self.comparison_operator.as_str(), text(&self.value));
        let needs =
            |what: &str| Code::InvalidFilter.because(format!("`{operator}` needs `value`, {what}"));
        if self.value.is_null() && !operator.ends_with("empty") {
            return Err(needs("which is missing"));
        }
        let compare = |kind, value| json!({ "key": self.name, "type": kind, "value": value });
        let range = |kind| {
            let bound = wanted.parse::<f64>().map_err(|_| needs("a number"));
            bound.map(|bound| compare(kind, json!(bound)))
        };
        let meeting = |test| values_meeting(session, base, &self.name, test);
        let values = match operator {
            ">" => return range("gt"),
            "<" => return range("lt"),
            "≥" => return range("gte"),
            "≤" => return range("lte"),
            "is" | "is not" | "=" | "≠" => spellings(&wanted),
            "in" | "not in" => match &self.value {
                Value::Array(items) => {
                    items.iter().flat_map(|item| spellings(&text(item))).collect()
                }
                _ => wanted.split(',').flat_map(|item| spellings(item.trim())).collect(),
            },
            "contains" | "not contains" => meeting(Test::Contains(wanted)).await?,
            "start with" => meeting(Test::Starts(wanted)).await?,
            "end with" => meeting(Test::Ends(wanted)).await?,
            "empty" | "not empty" => meeting(Test::IsNotEmpty).await?,
            "before" | "after" => {
                let time = seconds(&wanted).ok_or_else(|| needs("a date or a Unix time"))?;
                meeting(if operator == "after" { Test::After(time) } else { Test::Before(time) })
                    .await?
            }
            _ => {
                return Err(Code::InvalidFilter
                    .because(format!("there is no `comparison_operator` called `{operator}`")));
            }
        };
        let is_negated = matches!(operator, "is not" | "≠" | "not in" | "not contains" | "empty");
        Ok(compare(if is_negated { "nin" } else { "in" }, json!(values)))
    }
}

enum Test {
    Contains(String),
    Starts(String),
    Ends(String),
    IsNotEmpty,
    Before(f64),
    After(f64),
}

impl Test {
    fn passes(&self, value: &str) -> bool {
        match self {
            Self::Contains(part) => value.contains(part),
            Self::Starts(part) => value.starts_with(part),
            Self::Ends(part) => value.ends_with(part),
            Self::IsNotEmpty => !value.is_empty(),
            Self::Before(time) => seconds(value).is_some_and(|value| value < *time),
            Self::After(time) => seconds(value).is_some_and(|value| value > *time),
        }
    }
}

async fn values_meeting(
    session: &Session,
    base: &str,
    key: &str,
    test: Test,
) -> Result<Vec<Value>> {
    let (mut values, mut cursor) = (HashSet::new(), None);
    loop {
        let page = session
            .documents(base, Listing { limit: Some(1_000), cursor, ..Listing::default() })
            .await?;
        for mut document in page.documents {
            document.metadata.all.0.insert(DOCUMENT_ID_KEY.into(), document.id.into());
            let items = match document.metadata.all.0.remove(key) {
                Some(Value::Array(items)) => items,
                value => Vec::from_iter(value),
            };
            values.extend(items.into_iter().filter(|item| test.passes(&text(item))));
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(values.into_iter().collect());
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Dify's forms do not keep numbers and texts apart.
fn spellings(text: &str) -> Vec<Value> {
    let typed = text.parse::<Value>().ok().filter(|value| value.is_number() || value.is_boolean());
    typed.into_iter().chain([text.into()]).collect()
}

/// Since 1970. A time without an offset is in UTC.
fn seconds(text: &str) -> Option<f64> {
    let local = ["%F %T", "%FT%T", "%F %R", "%FT%R"]
        .iter()
        .find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())
        .or_else(|| text.parse::<NaiveDate>().ok().map(NaiveDateTime::from));
    let time = local.or_else(|| Some(DateTime::parse_from_rfc3339(text).ok()?.naive_utc()));
    time.map(|time| time.and_utc().timestamp() as f64).or_else(|| text.parse().ok())
}
