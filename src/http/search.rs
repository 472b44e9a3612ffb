//! The route for searching.

use axum::Json;
use lorebase_search::{SearchReply, SearchRequest};
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path};
use super::problem::Reply;
use crate::service::Session;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(search))
}

/// Find the passages that best match a query.
#[utoipa::path(post, path = "/api/v1/bases/{base}/search", params(BasePath), request_body = SearchRequest,
    responses((status = 200, description = "Hits, best first", body = SearchReply)))]
async fn search(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<SearchRequest>,
) -> Reply<Json<SearchReply>> {
    Ok(Json(session.search(&path.base, request).await?))
}
