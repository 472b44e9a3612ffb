//! JSON and JSON Lines, as one block of `path: value` lines for each record.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use lorebase_document::{Block, Content, Extracted, Failure, FailureCode};
use regex::{Captures, Regex};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::controls;

/// A path is repeated on every line, so only its end is kept past this length.
const LONGEST_PATH_BYTES: usize = 200;

pub(crate) fn starts_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub(crate) fn read(text: &str) -> Result<Extracted, Failure> {
    let mut records = Records::default();
    for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
        records.write("", value.map_err(|error| invalid(&error))?);
        records.end_record();
    }
    Ok(records.blocks.into())
}

/// Takes out the pictures and other files that were written into a text.
pub(crate) fn without_base64(text: &str) -> Cow<'_, str> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{256,}=*").expect("valid")
    });
    RUN.replace_all(text, |found: &Captures| {
        // A long number or a gene is not so mixed.
        let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
        let is_mixed = kinds.iter().all(|kind| found[0].as_bytes().iter().any(kind));
        if is_mixed { String::new() } else { found[0].to_owned() }
    })
}

fn invalid(error: &serde_json::Error) -> Failure {
    let message = if error.is_eof() {
        "the JSON is cut short; download or save it again".to_owned()
    } else {
        format!(
            "the JSON is not valid ({error}); mend it, or name the file .txt to have it read as text"
        )
    };
    Failure::new(FailureCode::Unreadable, message)
}

#[derive(Default)]
struct Records {
    blocks: Vec<Block>,
    lines: Vec<String>,
}

impl Records {
    fn write(&mut self, path: &str, value: Value) {
        match value {
            Value::Scalar(text) if text.is_empty() => {}
            Value::Scalar(text) => {
                self.lines.push(if path.is_empty() { text } else { format!("{path}: {text}") })
            }
            Value::Object(fields) => {
                let parent =
                    &path[path.ceil_char_boundary(path.len().saturating_sub(LONGEST_PATH_BYTES))..];
                for (key, value) in fields {
                    self.write(
                        &if parent.is_empty() { key } else { format!("{parent}.{key}") },
                        value,
                    );
                }
            }
            Value::List(items) => {
                if let Some(scalars) = items.iter().map(Value::scalar).collect::<Option<Vec<_>>>() {
                    return self.write(path, Value::Scalar(scalars.join(", ")));
                }
                // A short list belongs to the record around it.
                let is_records = path.is_empty() || items.len() > 5;
                for item in items {
                    self.write(path, item);
                    if is_records {
                        self.end_record();
                    }
                }
            }
        }
    }

    fn end_record(&mut self) {
        let content =
            Content::Code { text: controls::clean(&std::mem::take(&mut self.lines).join("\n")) };
        if !content.is_blank() {
            self.blocks.push(content.into());
        }
    }
}

/// Unlike `serde_json::Value`, it keeps the order of keys and every value of a repeated key.
enum Value {
    Scalar(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

impl Value {
    fn scalar(&self) -> Option<&str> {
        if let Self::Scalar(text) = self { Some(text) } else { None }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Scalar(String::new()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Scalar(format!("{value:?}")))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Scalar(controls::without_colours(&without_base64(value)).trim().to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Object)
    }
}
