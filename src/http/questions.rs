//! Routes for searching and asking.

use axum::Json;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path};
use crate::answer::{Answer, AskRequest};
use crate::error::Result;
use crate::search::{SearchReply, SearchRequest};
use crate::service::Session;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(search)).routes(routes!(ask))
}

/// Find the passages that best match a query.
#[utoipa::path(post, path = "/api/v1/bases/{base}/search", params(BasePath), request_body = SearchRequest,
    responses((status = 200, description = "Hits, best first", body = SearchReply)))]
async fn search(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<SearchRequest>,
) -> Result<Json<SearchReply>> {
    session.search(&path.base, request).await.map(Json)
}

/// Answer a question with citations, or refuse.
#[utoipa::path(post, path = "/api/v1/bases/{base}/ask", params(BasePath), request_body = AskRequest,
    responses((status = 200, description = "An answer or a refusal", body = Answer)))]
async fn ask(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<AskRequest>,
) -> Result<Json<Answer>> {
    session.ask(&path.base, request).await.map(Json)
}
