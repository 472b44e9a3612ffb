//! Tools that are one HTTP request, declared in the settings.

use lorebase_common::config::HttpToolSpec;
use lorebase_common::cpu::{self, Urgency};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::HeaderMap;
use reqwest::{Client, Method};
use serde_json::{Map, Value, json};
use url::{Position, Url};

use super::Fault;
use super::outside::{self, Secrets};
use super::tool::{Action, Tool};

const MAX_REPLY_BYTES: usize = 2_000_000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Endpoint {
    client: Client,
    method: Method,
    /// The address with its `{argument}`s.
    template: String,
    headers: HeaderMap,
    secrets: Secrets,
    /// No other argument is sent, so the model cannot add parameters of its own.
    declared: Vec<String>,
}

pub fn tool(name: &str, spec: &HttpToolSpec) -> Result<Tool, Fault> {
    let method = spec.method.as_deref().unwrap_or("GET").to_uppercase();
    let method = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE]
        .into_iter()
        .find(|known| known.as_str() == method)
        .ok_or("`method` is GET, POST, PUT, PATCH or DELETE")?;
    let parameters = spec.parameters.clone().unwrap_or(json!({}));
    let declared: Vec<_> =
        parameters["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let mut secrets = Secrets::default();
    let (template, headers) = (secrets.expand(&spec.url)?, secrets.headers(&spec.headers)?);

    let required =
        parameters["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let filled_with = |value: &str| {
        let names = required.clone().filter(|name| declared.iter().any(|known| known == name));
        names.fold(template.clone(), |url, name| url.replace(&format!("{{{name}}}"), value))
    };
    if filled_with("1").contains(['{', '}']) {
        return Err("each `{name}` in `url` must be a required parameter".into());
    }
    let (one, other) = (outside::address(&filled_with("1"))?, outside::address(&filled_with("2"))?);
    if one[..Position::BeforePath] != other[..Position::BeforePath] {
        return Err(
            "a `{name}` may stand in the path and the query of `url`, not in its host".into()
        );
    }
    let read_only = spec.read_only.unwrap_or(method == Method::GET);
    let client = outside::client_for(&one)?;
    let endpoint = Endpoint { client, method, template, headers, secrets, declared };
    Tool::new(name, &spec.description, parameters, read_only, Action::Http(endpoint))
}

impl Endpoint {
    pub async fn call(&self, mut arguments: Map<String, Value>) -> Result<String, Fault> {
        arguments.retain(|name, _| self.declared.contains(name));
        let mut url = fill(&self.template, &mut arguments)?;
        let has_body = !matches!(self.method, Method::GET | Method::DELETE);
        for (name, value) in arguments.iter().filter(|(_, value)| !has_body && !value.is_null()) {
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                url.query_pairs_mut().append_pair(name, &plain(item));
            }
        }
        let request = self.client.request(self.method.clone(), url).headers(self.headers.clone());
        let request = if has_body { request.json(&arguments) } else { request };
        // The library's own words would name the address, which may hold a key.
        let mut response =
            request.send().await.map_err(|_| "the tool's server could not be reached")?;
        let (status, mut body) = (response.status(), Vec::new());
        while let Some(bytes) =
            response.chunk().await.map_err(|_| "the tool's server broke off its reply")?
        {
            body.extend_from_slice(&bytes);
            if body.len() > MAX_REPLY_BYTES {
                return Err("the reply was too long; ask for less".into());
            }
        }
        let text = self.secrets.hide(cpu::run(Urgency::Question, move || readable(&body)).await?);
        match status.is_success() {
            true => Ok(text),
            false => Err(Fault(format!("the tool's server answered {status}: {text}"))),
        }
    }
}

/// Takes the arguments that the address names out of `arguments`.
fn fill(template: &str, arguments: &mut Map<String, Value>) -> Result<Url, Fault> {
    let mut filled = template.to_owned();
    arguments.retain(|name, value| {
        let placeholder = format!("{{{name}}}");
        let encoded = utf8_percent_encode(&plain(value), RESERVED).to_string();
        filled = filled.replace(&placeholder, &encoded);
        !template.contains(&placeholder)
    });
    // No encoding keeps these from leading to another path.
    let strays = |address: &str| {
        let path = address.split('?').next().unwrap_or_default();
        path.split('/').filter(|segment| matches!(*segment, "" | "." | "..")).count()
    };
    if strays(&filled) > strays(template) {
        return Err("an argument may not be empty, `.` or `..` here".into());
    }
    outside::address(&filled)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// JSON loses its indentation and its `\u` escapes, which cost tokens and hide words.
fn readable(body: &[u8]) -> String {
    match serde_json::from_slice(body) {
        Ok(json @ (Value::Object(_) | Value::Array(_))) => json.to_string(),
        _ => lorebase_document::decode(body, None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn an_argument_stays_one_segment_or_one_value(city in "[./\\\\?#@:%2e&={}深 ]{0,5}") {
            let mut arguments = Map::from_iter([("city".into(), json!(city))]);
            match fill("http://127.0.0.1/now/{city}/all?in={city}", &mut arguments) {
                Ok(url) => {
                    let segments: Vec<_> = url.path_segments().unwrap().collect();
                    let middle = percent_encoding::percent_decode_str(segments[1]).decode_utf8_lossy();
                    prop_assert_eq!((url.host_str(), segments.len(), &*middle), (Some("127.0.0.1"), 3, &*city));
                    prop_assert_eq!(Vec::from_iter(url.query_pairs().into_owned()), [("in".to_owned(), city)]);
                }
                Err(_) => prop_assert!(["", ".", ".."].contains(&&*city)),
            }
        }
    }
}
