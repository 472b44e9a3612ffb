//! SCAFFOLD

pub fn routes() -> super::Routes {
    super::Routes::new()
}

type Router = axum::Router<std::sync::Arc<crate::service::Service>>;

/// Adds routes that the OpenAPI description leaves out.
pub fn mount(router: Router, _service: &std::sync::Arc<crate::service::Service>) -> Router {
    router
}

/// The outermost layers.
pub fn wrap(
    router: axum::Router,
    _service: &std::sync::Arc<crate::service::Service>,
) -> axum::Router {
    router
}
