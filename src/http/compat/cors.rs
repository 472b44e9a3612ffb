//! Lets the pages of the sites in `cors_origins` call the service, and those of a publishable key ask.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderValue;
use axum::http::request::Parts;
use lorebase_common::config::Settings;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, Any, CorsLayer};

use crate::service::Service;

pub fn allows(settings: &Settings, origin: &HeaderValue) -> bool {
    settings.cors_origins.0.iter().any(|allowed| allowed == "*" || origin == allowed)
}

pub fn layer(service: Arc<Service>) -> CorsLayer {
    let is_allowed = move |origin: HeaderValue, request: &Parts| {
        let (service, is_for_widgets) = (service.clone(), is_for_widgets(request.uri.path()));
        async move {
            allows(&service.settings, &origin)
                || is_for_widgets
                    && service.is_published_to(origin.to_str().unwrap_or_default()).await
        }
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::async_predicate(is_allowed))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Any)
        .max_age(Duration::from_secs(600))
}

fn is_for_widgets(path: &str) -> bool {
    let parts: Vec<_> = path.strip_prefix("/api/v1/").unwrap_or_default().split('/').collect();
    matches!(parts[..], ["widget"] | ["bases", _, "ask"] | ["bases", _, "asked", _, "feedback"])
}
