//! What HTTP tools and MCP servers share: secrets from the environment, and a client that stays on its host.

use std::collections::BTreeMap;

use lorebase_common::config::Secret;
use lorebase_common::outbound::Clients;
use reqwest::Client;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use url::Url;

use super::Fault;

/// A shorter value is no key, and would be found in results by chance.
const SHORTEST_SECRET: usize = 8;

/// The values that were taken from the environment.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The setting with each `${VARIABLE}` replaced.
    pub fn expand(&mut self, setting: &Secret) -> Result<String, Fault> {
        let (mut expanded, mut rest) = (String::new(), setting.expose());
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}').ok_or("a `${` has no `}`")?;
            let value = std::env::var(name)
                .map_err(|_| Fault(format!("set the environment variable {name}")))?;
            expanded.extend([before, &value]);
            self.0.push(value);
            rest = after;
        }
        Ok(expanded + rest)
    }

    pub fn headers(&mut self, settings: &BTreeMap<String, Secret>) -> Result<HeaderMap, Fault> {
        let mut headers = HeaderMap::new();
        for (name, value) in settings {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(self.expand(value)?).ok());
            let (name, value) =
                header.ok_or_else(|| Fault(format!("`{name}` is not a valid header")))?;
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// A server may repeat its key, above all when it refuses it.
    pub fn hide(&self, text: String) -> String {
        let secrets = self.0.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.fold(text, |text, secret| text.replace(secret, "(hidden)"))
    }
}

pub fn address(text: &str) -> Result<Url, Fault> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("`url` must be an address that starts with http:// or https://".into())
}

/// Many servers redirect `/mcp` to `/mcp/`, or the other way. Any other redirect would take headers and arguments elsewhere.
fn follow_a_slash(attempt: Attempt) -> Action {
    let without_slash = |url: &Url| {
        let mut bare = url.clone();
        bare.set_path(url.path().trim_end_matches('/'));
        bare
    };
    match attempt.previous() {
        [first] if without_slash(first) == without_slash(attempt.url()) => attempt.follow(),
        _ => attempt.stop(),
    }
}

pub fn client_for(url: &Url) -> Result<Client, Fault> {
    static CLIENTS: Clients = Clients::new(|| Policy::custom(follow_a_slash));
    Ok(CLIENTS.for_url(url.as_str())?)
}
