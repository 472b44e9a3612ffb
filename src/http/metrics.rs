//! The route that Prometheus scrapes, and the record of each request.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use utoipa_axum::routes;

use super::Routes;
use super::problem::Reply;
use crate::service::Session;

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_metrics))
}

/// Metrics for Prometheus. A read key for all bases is enough.
#[utoipa::path(get, path = "/metrics",
    responses((status = 200, description = "OpenMetrics text", body = String, content_type = "application/openmetrics-text")))]
async fn get_metrics(session: Session) -> Reply<Response> {
    Ok(([(CONTENT_TYPE, MEDIA_TYPE)], session.metrics().await?).into_response())
}

/// Counts and logs the route's pattern rather than its path, since ids are users' text.
pub async fn record(request: Request, next: Next) -> Response {
    let method =
        METHODS.into_iter().find(|known| request.method().as_str() == *known).unwrap_or("other");
    let (started, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let response = next.run(request).await;
    let (route, status, took) = (
        route.as_ref().map_or("", MatchedPath::as_str),
        response.status().as_u16(),
        started.elapsed(),
    );
    lorebase_common::metrics::observe_request(method, route, status, took);
    if route.starts_with("/api/") || status >= 400 {
        tracing::info!(%method, route, status, ms = took.as_millis() as u64, "request");
    }
    response
}
