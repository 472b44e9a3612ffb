//! A tool: what the model is told of it, who may call it, and the check of its arguments.

use jsonschema::Validator;
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::builtin::{Builtin, SKILL_TOOLS};
use super::{Fault, http, mcp};

/// OpenAI's limit.
pub const MAX_NAME_BYTES: usize = 64;
const FAULTS_SHOWN: usize = 3;

#[derive(Serialize, ToSchema)]
pub struct Tool {
    /// The name that the model and the allow lists use.
    pub name: String,
    pub description: String,
    /// A JSON Schema of its arguments.
    #[schema(value_type = Object)]
    pub parameters: Value,
    /// If not, a base has to allow it by its exact name.
    read_only: bool,
    #[serde(skip)]
    pub(super) action: Action,
    #[serde(skip)]
    validator: Validator,
}

pub(super) enum Action {
    Builtin(Builtin),
    Http(http::Endpoint),
    Mcp(mcp::Remote),
}

impl Tool {
    pub(super) fn new(
        name: &str,
        description: &str,
        mut parameters: Value,
        read_only: bool,
        action: Action,
    ) -> Result<Self, Fault> {
        check_name(name)?;
        let schema = parameters.as_object_mut().ok_or("`parameters` must be a JSON Schema")?;
        if *schema.entry("type").or_insert("object".into()) != "object" {
            return Err("the `type` of its parameters must be `object`".into());
        }
        // OpenAI refuses an object without them.
        schema.entry("properties").or_insert(json!({}));
        let validator = jsonschema::validator_for(&parameters)
            .map_err(|fault| Fault(format!("its parameters are no valid JSON Schema: {fault}")))?;
        let (name, description) = (name.into(), description.trim().into());
        Ok(Self { name, description, parameters, read_only, action, validator })
    }

    /// What a chat model is sent.
    pub fn declaration(&self) -> Value {
        json!({ "name": self.name, "description": self.description, "parameters": self.parameters })
    }

    /// A document's text can steer the model, so no pattern admits a tool that changes anything.
    pub(super) fn is_allowed_by(&self, patterns: &[String]) -> bool {
        if self.read_only { self.is_among(patterns) } else { patterns.contains(&self.name) }
    }

    pub(super) fn is_among(&self, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => self.name.starts_with(start),
            None => self.name == *pattern,
        })
    }

    pub(super) fn is_for_skills(&self) -> bool {
        SKILL_TOOLS.contains(&&*self.name)
    }

    pub(super) fn checked(&self, arguments: &Value) -> Result<Map<String, Value>, Fault> {
        let mut fields =
            arguments.as_object().cloned().ok_or("the arguments must be one JSON object")?;
        if self.validator.is_valid(arguments) {
            return Ok(fields);
        }
        // Models write null for what they mean to leave out.
        fields.retain(|_, value| !value.is_null());
        let given = Value::Object(fields.clone());
        let faults =
            self.validator.iter_errors(&given).take(FAULTS_SHOWN).map(|fault| {
                match fault.instance_path().as_str().strip_prefix('/') {
                    Some(argument) => format!("in `{argument}`, {fault}"),
                    None => fault.to_string(),
                }
            });
        match faults.collect::<Vec<_>>().join("; ") {
            faults if faults.is_empty() => Ok(fields),
            faults => Err(Fault(format!("bad arguments: {faults}"))),
        }
    }
}

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-".contains(letter)
}

pub(super) fn check_name(name: &str) -> Result<(), Fault> {
    match (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_name_letter) {
        true => Ok(()),
        false => Err(Fault(format!(
            "a name has 1 to {MAX_NAME_BYTES} ASCII letters, digits, `_` and `-`"
        ))),
    }
}

/// A tool's name, or the beginning of one followed by `*`.
pub fn is_pattern(text: &str) -> bool {
    text == "*" || check_name(text.strip_suffix('*').unwrap_or(text)).is_ok()
}
