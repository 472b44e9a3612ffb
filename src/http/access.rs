//! Who may call: a key's holder or, with no key set, programs on this machine.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, FORWARDED, HOST, HeaderName, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;
use lorebase_common::error::Code;

use super::problem::{Problem, Reply};
use crate::service::{Service, Session};

impl FromRequestParts<Arc<Service>> for Session {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Reply<Self> {
        let credentials = parts
            .headers
            .get(AUTHORIZATION)
            .and_then(|value| str::from_utf8(value.as_bytes()).ok());
        let bearer = credentials
            .and_then(|text| text.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip());
        Ok(service.session(bearer.map(|(_, key)| key.trim())).await?.calling_from(peer))
    }
}

/// With no key, nothing else would stop a web page in the user's browser, or a proxy, from calling the service.
pub async fn refuse_other_sites(
    State(service): State<Arc<Service>>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    let settings = &service.settings;
    if settings.api_key.is_none() && request.headers().keys().any(is_of_a_proxy) {
        return Err(Code::ForbiddenOrigin.because(
            "this request came through a proxy, and with no API key all who reach the proxy would be the \
             administrator; set LOREBASE_API_KEY",
        ).into());
    }
    if settings.api_key.is_none() && !is_local(request.headers(), &settings.cors_origins.0) {
        return Err(Code::ForbiddenOrigin
            .because("set LOREBASE_API_KEY to serve other host names and other sites' pages")
            .into());
    }
    Ok(next.run(request).await)
}

fn is_of_a_proxy(name: &HeaderName) -> bool {
    name == FORWARDED || name == "x-real-ip" || name.as_str().starts_with("x-forwarded-")
}

fn is_local(headers: &HeaderMap, listed_origins: &[String]) -> bool {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own_origin =
        |origin: &str| origin.split_once("://").map(|(_, authority)| authority) == header(HOST);
    // Only by name: a `*` would hand every document to any page that the user opens.
    let is_listed = |origin: &str| {
        listed_origins
            .iter()
            .any(|listed| listed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    };
    header(HOST).is_none_or(is_loopback)
        && header(ORIGIN).is_none_or(|origin| is_own_origin(origin) || is_listed(origin))
}

fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}
