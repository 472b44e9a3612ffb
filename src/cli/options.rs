//! Flags that several commands share.

use serde_json::Value;

#[derive(clap::Args)]
pub struct Target {
    /// The base to work on
    #[arg(short, long, default_value = "default", value_name = "NAME")]
    pub base: String,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Narrowing {
    /// The most passages to use
    #[arg(short = 'k', long, value_name = "N")]
    pub top_k: Option<usize>,
    /// Only documents that match, as in {"key": "team", "type": "eq", "value": "hr"}
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    pub filter: Option<Value>,
}

pub fn json_object(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).map(Value::Object)
}
