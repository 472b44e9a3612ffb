//! The REST API. Handlers parse, call the service and render.

mod access;
mod answers;
mod backup;
mod bases;
mod body;
mod chat_models;
mod check;
mod compat;
mod connections;
mod cookies;
mod documents;
mod editing;
mod extract;
mod health;
mod housekeeping;
mod jobs;
mod keys;
mod labels;
mod load;
mod logs;
mod metrics;
mod multipart;
mod page;
mod people;
mod pictures;
mod prefix;
mod problem;
mod search;
mod sessions;
mod sources;
mod tools;
mod upload;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router, middleware};
use lorebase_common::error::{Code, Error};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::OpenApi;
use utoipa::openapi::Server;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;

pub use connections::serve;

use crate::service::Service;
use problem::Problem;

type Routes = OpenApiRouter<Arc<Service>>;

#[derive(OpenApi)]
#[openapi(info(title = "Lorebase"), components(schemas(Problem, lorebase_catalog::Status)), security((), ("key" = [])))]
struct Description;

fn router(service: Arc<Service>) -> Router {
    let (router, mut description) = Routes::with_openapi(Description::openapi())
        .merge(health::routes())
        .merge(bases::routes())
        .merge(documents::routes())
        .merge(pictures::routes())
        .merge(search::routes())
        .merge(answers::routes())
        .merge(chat_models::routes())
        .merge(labels::routes())
        .merge(backup::routes())
        .merge(check::routes())
        .merge(compat::routes())
        .merge(housekeeping::routes())
        .merge(jobs::routes())
        .merge(keys::routes())
        .merge(people::routes())
        .merge(sessions::routes())
        .merge(logs::routes())
        .merge(editing::routes())
        .merge(metrics::routes())
        .merge(sources::routes())
        .merge(tools::routes())
        .merge(page::routes())
        .split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("key", bearer);
    problem::document(&mut description);
    let path = service.settings.public_path();
    description.servers = (!path.is_empty()).then(|| vec![Server::new(&path)]);
    let router = compat::mount(router, &service)
        .route("/openapi.json", get(async move || Json(description)))
        .fallback(async || {
            Problem::from(
                Code::RouteNotFound.because("there is no such route; /openapi.json lists them"),
            )
        })
        .method_not_allowed_fallback(async || {
            Problem::from(Code::MethodNotAllowed.because("this route does not take that method"))
        })
        // Each route reads its body under a limit of its own.
        .layer(DefaultBodyLimit::disable())
        .layer(middleware::from_fn_with_state(
            load::Load::new(&service.settings.limits),
            load::refuse_overload,
        ))
        .layer(middleware::from_fn_with_state(service.clone(), access::refuse_other_sites))
        .layer(middleware::map_response(access::keep_from_caches))
        .layer(middleware::from_fn(body::drain_when_refused))
        .layer(CatchPanicLayer::custom(|_| {
            Problem::from(Error::internal("the request stopped unexpectedly")).into_response()
        }))
        .layer(middleware::from_fn(metrics::record))
        .with_state(service.clone());
    prefix::wrap(compat::wrap(router, &service), path)
}
