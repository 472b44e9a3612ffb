//! The route for checking a base's indexes.

use axum::Json;
use lorebase_indexes::Checked;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path};
use super::problem::Reply;
use crate::service::{CheckRequest, Session};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(check_base))
}

/// Compare a base's indexes with the catalog, and repair them if asked.
#[utoipa::path(post, path = "/api/v1/bases/{base}/check", params(BasePath), request_body = CheckRequest,
    responses((status = 200, description = "What was found", body = Checked)))]
async fn check_base(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<CheckRequest>,
) -> Reply<Json<Checked>> {
    Ok(Json(session.check(&path.base, request).await?))
}
