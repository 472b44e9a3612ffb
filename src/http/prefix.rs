//! Serves under the path of `public_url`, whether or not the proxy takes that path off.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::header::LOCATION;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};

pub fn wrap(router: Router, prefix: String) -> Router {
    if prefix.is_empty() {
        return router;
    }
    // A layer of the router itself would run after routing.
    Router::new()
        .fallback_service(router)
        .layer(middleware::from_fn_with_state(prefix.into(), serve))
}

async fn serve(State(prefix): State<Arc<str>>, mut request: Request, next: Next) -> Response {
    // The page's addresses are relative, so its own must end in a slash.
    if request.uri().path() == &*prefix {
        return Redirect::temporary(&format!("{prefix}/")).into_response();
    }
    let rest =
        request.uri().path_and_query().and_then(|whole| whole.as_str().strip_prefix(&*prefix));
    if let Some(uri) = rest.filter(|rest| rest.starts_with('/')).and_then(|rest| rest.parse().ok())
    {
        *request.uri_mut() = uri;
    }
    let mut response = next.run(request).await;
    if let Some(location) = response.headers_mut().get_mut(LOCATION)
        && location.as_bytes().starts_with(b"/")
        && let Ok(prefixed) =
            HeaderValue::from_bytes(&[prefix.as_bytes(), location.as_bytes()].concat())
    {
        *location = prefixed;
    }
    response
}
