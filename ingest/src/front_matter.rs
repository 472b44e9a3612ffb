//! The YAML at the top of a Markdown file.

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

/// The service filters on this key itself.
const RESERVED_KEY: &str = "document_id";

/// The front matter as flat metadata, and the text after it. `None` unless it is a YAML mapping.
pub(crate) fn split(text: &str) -> Option<(Map<String, Value>, &str)> {
    let mut lines = text.trim_start().split_inclusive('\n');
    let rest =
        text.trim_start().strip_prefix(lines.next().filter(|line| line.trim_end() == "---")?)?;
    let length: usize =
        lines.take_while(|line| !matches!(line.trim_end(), "---" | "...")).map(str::len).sum();
    let (yaml, body) = rest.split_at(length);
    let mut metadata = flatten(yaml)?;
    metadata.remove(RESERVED_KEY);
    Some((metadata, body.get(3..)?))
}

enum Open {
    /// With the key whose value comes next.
    Mapping(Option<String>),
    List(Vec<Value>),
}

/// Nested keys are joined with dots. Aliases, and anything in a list but text, are left out.
fn flatten(yaml: &str) -> Option<Map<String, Value>> {
    let mut metadata = Map::new();
    let mut open = Vec::new();
    for event in Parser::new_from_str(yaml) {
        let (text, value) = match event.ok()?.0 {
            Event::MappingStart(..) => {
                open.push(Open::Mapping(None));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push(Open::List(Vec::new()));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => match open.pop()? {
                Open::Mapping(_) if open.is_empty() => return Some(metadata),
                Open::List(items) if !items.is_empty() => (None, Value::Array(items)),
                _ => (None, Value::Null),
            },
            Event::Scalar(text, style, ..) => {
                (Some(text.trim().to_owned()), scalar(text.trim(), style))
            }
            Event::Alias(_) => (None, Value::Null),
            _ => continue,
        };
        match open.last_mut()? {
            Open::List(items) => items.extend(text.map(Value::String)),
            Open::Mapping(key @ None) => *key = Some(text?),
            Open::Mapping(_) => {
                if let Some(path) = path(&open).filter(|_| !value.is_null()) {
                    metadata.insert(path, value);
                }
                *open.last_mut()? = Open::Mapping(None);
            }
        }
    }
    None
}

fn path(open: &[Open]) -> Option<String> {
    let keys =
        open.iter().map(|open| if let Open::Mapping(key) = open { key.as_deref() } else { None });
    Some(keys.collect::<Option<Vec<_>>>()?.join("."))
}

/// A number counts as one only if it is written back the same, which `1.10` and `007` are not.
fn scalar(text: &str, style: ScalarStyle) -> Value {
    match text.to_lowercase().as_str() {
        _ if style != ScalarStyle::Plain => text.into(),
        "" | "~" | "null" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => text
            .parse()
            .ok()
            .filter(|number: &serde_json::Number| number.to_string() == text)
            .map_or(text.into(), Value::Number),
    }
}
