//! Routes that show the tools.

use axum::Json;
use utoipa_axum::routes;

use super::Routes;
use super::extract::JsonBody;
use super::problem::Reply;
use crate::service::{Session, ToolList, ToolSearch, ToolSearchReply};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_tools)).routes(routes!(search_tools))
}

/// List every tool that can be called now, under the name that allow lists use.
#[utoipa::path(get, path = "/api/v1/tools",
    responses((status = 200, description = "The tools", body = ToolList)))]
async fn list_tools(session: Session) -> Reply<Json<ToolList>> {
    Ok(Json(session.tools().await?))
}

/// Show the tools and skills that a question would be offered, with their scores.
#[utoipa::path(post, path = "/api/v1/tools/search", request_body = ToolSearch,
    responses((status = 200, description = "The choice", body = ToolSearchReply)))]
async fn search_tools(
    session: Session,
    JsonBody(request): JsonBody<ToolSearch>,
) -> Reply<Json<ToolSearchReply>> {
    Ok(Json(session.search_tools(request).await?))
}
