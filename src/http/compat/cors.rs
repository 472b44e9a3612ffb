//! Lets the pages of the sites in `cors_origins` call the service.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderValue;
use lorebase_common::config::Settings;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, Any, CorsLayer};

pub fn allows(settings: &Settings, origin: &HeaderValue) -> bool {
    settings.cors_origins.0.iter().any(|allowed| allowed == "*" || origin == allowed)
}

pub fn layer(settings: Arc<Settings>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| allows(&settings, origin)))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Any)
        .max_age(Duration::from_secs(600))
}
