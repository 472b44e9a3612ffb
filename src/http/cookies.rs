//! The page's cookies. No script can read them.

use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, HeaderName, ORIGIN, SET_COOKIE};
use lorebase_common::config::Settings;

pub struct Cookie {
    name: &'static str,
    same_site: &'static str,
}

pub const SESSION: Cookie = Cookie { name: "lorebase_session", same_site: "Strict" };
/// It must come along when the provider sends the browser back.
pub const SIGN_IN: Cookie = Cookie { name: "lorebase_sign_in", same_site: "Lax" };

impl Cookie {
    /// Browsers send the one with the longest path first.
    pub fn read<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let pairs = headers
            .get_all(COOKIE)
            .iter()
            .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        pairs.find(|(name, _)| *name == self.name).map(|(_, value)| value)
    }

    /// `headers` are the request's.
    pub fn set(
        &self,
        value: &str,
        lifetime: Duration,
        settings: &Settings,
        headers: &HeaderMap,
    ) -> (HeaderName, String) {
        let origin = headers.get(ORIGIN).and_then(|origin| origin.to_str().ok());
        let is_secure =
            origin.or(settings.public_url.as_deref()).is_some_and(|url| url.starts_with("https:"));
        let (Self { name, same_site }, path, seconds) =
            (self, settings.public_path(), lifetime.as_secs());
        let secure = if is_secure { "; Secure" } else { "" };
        (
            SET_COOKIE,
            format!(
                "{name}={value}; Path={path}/; Max-Age={seconds}; HttpOnly; SameSite={same_site}{secure}"
            ),
        )
    }

    pub fn clear(&self, settings: &Settings, headers: &HeaderMap) -> (HeaderName, String) {
        self.set("", Duration::ZERO, settings, headers)
    }
}
