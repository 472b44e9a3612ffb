//! Routes for supervisors and load balancers. They need no key.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::problem::Reply;
use crate::service::{Readiness, Service};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(health)).routes(routes!(readiness))
}

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

/// Whether the process is alive.
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "Alive", body = Health)))]
async fn health() -> Json<Health> {
    Json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") })
}

/// Whether it takes requests, and what is wrong. Loads no model.
#[utoipa::path(get, path = "/readyz", security(()), responses((status = 200, description = "Ready", body = Readiness)))]
async fn readiness(State(service): State<Arc<Service>>) -> Reply<Json<Readiness>> {
    Ok(Json(service.readiness().await?))
}
