//! Routes for signing in and out.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::ACCEPT;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use lorebase_catalog::name_of;
use lorebase_common::config::Settings;
use lorebase_common::error::Error;
use utoipa_axum::routes;

use super::Routes;
use super::access::check_is_from_the_page;
use super::body::Limit;
use super::cookies::{SESSION, SIGN_IN};
use super::extract::{self, JsonBody, Query};
use super::problem::{Problem, Reply};
use crate::service::{
    Arrival, Callback, PasswordChange, Service, Session, SignIn, SignedIn, WaysIn,
};

const LIMIT: Limit = Limit { bytes: 16_000, remedy: "send only a name and a password" };
const TIME_AT_THE_PROVIDER: Duration = Duration::from_secs(900);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(ways_in))
        .routes(routes!(sign_in))
        .routes(routes!(sign_out))
        .routes(routes!(begin_single_sign_on))
        .routes(routes!(finish_single_sign_on))
        .routes(routes!(change_password))
}

/// How one can sign in here.
#[utoipa::path(get, path = "/api/v1/sign-in", security(()), responses((status = 200, description = "The ways", body = WaysIn)))]
async fn ways_in(State(service): State<Arc<Service>>) -> Reply<Json<WaysIn>> {
    Ok(Json(service.ways_in().await?))
}

/// Sign in with a name and a password.
#[utoipa::path(post, path = "/api/v1/sessions", security(()), request_body = SignIn,
    responses((status = 201, description = "Signed in", body = SignedIn)))]
async fn sign_in(
    State(service): State<Arc<Service>>,
    arrival: Arrival,
    headers: HeaderMap,
    request: Request,
) -> Reply<Response> {
    let request: SignIn = extract::read_json(request, LIMIT).await?;
    let wants_cookie = request.cookie;
    if wants_cookie {
        check_is_from_the_page(&headers)?;
    }
    let mut signed_in = service.sign_in(request, arrival.address).await?;
    let token = signed_in.token.take_if(|_| wants_cookie);
    let cookie =
        token.map(|token| SESSION.set(&token, signed_in.lifetime, &service.settings, &headers));
    Ok((StatusCode::CREATED, AppendHeaders(cookie), Json(signed_in)).into_response())
}

/// Sign out. The token is refused from the next request, on every replica.
#[utoipa::path(delete, path = "/api/v1/sessions/current", responses((status = 204, description = "Signed out")))]
async fn sign_out(session: Session, headers: HeaderMap) -> Reply<Response> {
    session.sign_out().await?;
    Ok((StatusCode::NO_CONTENT, [SESSION.clear(session.settings(), &headers)]).into_response())
}

/// Change one's own password, which ends all of one's sessions.
#[utoipa::path(put, path = "/api/v1/me/password", request_body = PasswordChange, responses((status = 204, description = "Changed")))]
async fn change_password(
    session: Session,
    JsonBody(change): JsonBody<PasswordChange>,
) -> Reply<StatusCode> {
    session.change_password(change).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a browser to the OpenID provider.
#[utoipa::path(get, path = "/api/v1/sessions/oidc", security(()), responses((status = 303, description = "To the provider")))]
async fn begin_single_sign_on(State(service): State<Arc<Service>>, headers: HeaderMap) -> Response {
    match service.begin_single_sign_on().await {
        Ok((url, attempt)) => {
            let cookie = SIGN_IN.set(&attempt, TIME_AT_THE_PROVIDER, &service.settings, &headers);
            ([cookie], Redirect::to(&url)).into_response()
        }
        Err(error) => failure(error, &service.settings, &headers),
    }
}

/// Where the provider sends the browser back to.
#[utoipa::path(get, path = "/api/v1/sessions/oidc/callback", security(()), params(Callback),
    responses((status = 303, description = "To the page: with a cookie, or with `?sign_in_error=CODE`")))]
async fn finish_single_sign_on(
    State(service): State<Arc<Service>>,
    arrival: Arrival,
    Query(callback): Query<Callback>,
    headers: HeaderMap,
) -> Response {
    let settings = &service.settings;
    match service.finish_single_sign_on(callback, SIGN_IN.read(&headers), arrival.address).await {
        Ok(SignedIn { token, lifetime, .. }) => {
            let session = SESSION.set(&token.unwrap_or_default(), lifetime, settings, &headers);
            (AppendHeaders([session, SIGN_IN.clear(settings, &headers)]), Redirect::to("/"))
                .into_response()
        }
        Err(error) => failure(error, settings, &headers),
    }
}

/// A person gets the page, which says it in their language.
fn failure(error: Error, settings: &Settings, headers: &HeaderMap) -> Response {
    let is_a_person =
        headers.get(ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
    let problem = Problem::from(error);
    if is_a_person && settings.oidc.is_some() {
        return Redirect::to(&format!("/?sign_in_error={}", name_of(problem.code))).into_response();
    }
    problem.into_response()
}
