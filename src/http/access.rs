//! Who may call: a user, a key's holder or, where there is neither, programs on this machine.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, MatchedPath, Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, FORWARDED, HOST, HeaderName, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use lorebase_catalog::Way;
use lorebase_common::error::{Code, Result};

use super::cookies;
use super::problem::{Problem, Reply};
use crate::service::{Allowance, Arrival, Service, Session, is_publishable};

/// Another site's page cannot send it without leave, and no leave covers cookies.
const FROM_THE_PAGE: &str = "x-lorebase-page";
const VISITOR: &str = "x-lorebase-visitor";
/// How the routes end that hand out whole files.
const DOWNLOADS: [&str; 3] = ["/file", "/export", "/backup"];

/// A caller of the routes that also take a publishable key.
pub struct Asking(pub Session);

impl FromRequestParts<Arc<Service>> for Session {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Reply<Self> {
        let mut secret = bearer(&parts.headers);
        if secret.is_none()
            && let Some(token) = cookies::SESSION.read(&parts.headers)
        {
            if !parts.method.is_safe() && service.is_guarded().await? {
                check_is_from_the_page(&parts.headers)?;
            }
            secret = Some(token);
        }
        Ok(service.session(secret, allowance(parts)).await?.arriving(arrival(parts)))
    }
}

impl FromRequestParts<Arc<Service>> for Asking {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Reply<Self> {
        let Some(key) = bearer(&parts.headers).filter(|key| is_publishable(key)) else {
            return Session::from_request_parts(parts, service).await.map(Self);
        };
        let header = |name: &str| parts.headers.get(name).and_then(|value| value.to_str().ok());
        let (origin, visitor) = (header("origin"), header(VISITOR));
        let session = service.visit(key, origin, visitor).await?;
        Ok(Self(session.arriving(Arrival { way: Way::Widget, ..arrival(parts) })))
    }
}

impl<S: Sync> FromRequestParts<S> for Arrival {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Ok(arrival(parts))
    }
}

pub fn check_is_from_the_page(headers: &HeaderMap) -> Result<()> {
    if headers.contains_key(FROM_THE_PAGE) {
        return Ok(());
    }
    Err(Code::ForbiddenOrigin
        .because("with a cookie, also send the header `X-Lorebase-Page: 1`; or use a token"))
}

/// Where nobody signs in, nothing else would stop a web page in the user's browser, or a proxy, from calling the service.
pub async fn refuse_other_sites(
    State(service): State<Arc<Service>>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    let refusal = if request.headers().keys().any(is_of_a_proxy) {
        Some(
            "this request came through a proxy, and with no API key all who reach the proxy would be the \
             administrator; set LOREBASE_API_KEY",
        )
    } else {
        let is_local = is_local(request.headers(), &service.settings.cors_origins.0);
        (!is_local)
            .then_some("set LOREBASE_API_KEY to serve other host names and other sites' pages")
    };
    match refusal {
        Some(detail) if !service.is_guarded().await? => {
            Err(Code::ForbiddenOrigin.because(detail).into())
        }
        _ => Ok(next.run(request).await),
    }
}

/// A proxy may share the reply to a request that has only a cookie.
pub async fn keep_from_caches(mut response: Response) -> Response {
    response
        .headers_mut()
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("private, no-store"));
    response
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) =
        str::from_utf8(headers.get(AUTHORIZATION)?.as_bytes()).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

fn allowance(parts: &Parts) -> Allowance {
    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let is_a_look = parts.method.is_safe()
        && parts.headers.contains_key(FROM_THE_PAGE)
        && route.starts_with("/api/")
        && !DOWNLOADS.iter().any(|end| route.ends_with(end));
    if is_a_look { Allowance::Looks } else { Allowance::Requests }
}

fn arrival(parts: &Parts) -> Arrival {
    let way = match parts.uri.path().split('/').nth(1) {
        Some("v1") => Way::Openai,
        Some("mcp") => Way::Mcp,
        Some("dify") => Way::Dify,
        _ if parts.headers.contains_key(FROM_THE_PAGE) => Way::Page,
        _ => Way::Api,
    };
    Arrival {
        address: parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip()),
        way,
    }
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
