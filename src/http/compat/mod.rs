//! The protocols of other programs: OpenAI's, MCP and Dify's; and what browsers need.

mod cors;
mod dify;
mod errors;
mod mcp;
mod openai;

use std::sync::Arc;

use axum::middleware;
use axum::routing::any;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::Routes;
use crate::service::Service;

type Router = axum::Router<Arc<Service>>;

pub fn routes() -> Routes {
    Routes::new()
        .merge(errors::described::<errors::OpenaiError>(openai::routes(), "OpenAI"))
        .merge(errors::described::<errors::DifyError>(dify::routes(), "Dify"))
}

/// Adds routes that the OpenAPI description leaves out.
pub fn mount(router: Router, _service: &Arc<Service>) -> Router {
    // Its validator is a site of its makers'.
    let docs =
        SwaggerUi::new("/docs").config(Config::from("../openapi.json").validator_url("none"));
    router.route(mcp::PATH, any(mcp::serve)).merge(docs)
}

/// The outermost layers.
pub fn wrap(router: axum::Router, service: &Arc<Service>) -> axum::Router {
    router.layer(middleware::from_fn(errors::translate)).layer(cors::layer(service.clone()))
}
