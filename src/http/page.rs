//! The web page, from `web/`. It holds no data, so it needs no key.

use axum::http::HeaderName;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;
use include_dir::{Dir, include_dir};

use super::Routes;

/// Only the page's own files run or load, and no string can become markup. Blobs are pictures that were fetched with a key.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

pub fn routes() -> Routes {
    let (mut routes, mut folders) = (Routes::new(), vec![&WEB]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let name = file.path().to_string_lossy();
            let Some(media_type) = media_type(&name) else { continue };
            let path = if name == "index.html" { "/".into() } else { format!("/web/{name}") };
            routes = routes
                .route(&path, get(move || async move { (headers(media_type), file.contents()) }));
        }
    }
    routes
}

/// `None` for the files that only the page's checks read.
fn media_type(name: &str) -> Option<&'static str> {
    match name.rsplit('.').next()? {
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        "html" => Some("text/html; charset=utf-8"),
        _ => None,
    }
}

fn headers(media_type: &'static str) -> [(HeaderName, &'static str); 6] {
    [
        // The widget loads them into other sites' pages.
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        // Files of two releases must never meet.
        (CACHE_CONTROL, "no-cache"),
    ]
}
