//! Routes for bases.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::extract::{JsonBody, Path};
use super::problem::Reply;
use crate::service::{BaseEdit, BaseList, BaseView, NewBase, Session};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_base, list_bases)).routes(routes!(
        get_base,
        edit_base,
        delete_base
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct BasePath {
    /// The base's name.
    pub base: String,
}

/// Create a base.
#[utoipa::path(post, path = "/api/v1/bases", request_body = NewBase,
    responses((status = 201, description = "Created", body = BaseView)))]
async fn create_base(
    session: Session,
    JsonBody(new): JsonBody<NewBase>,
) -> Reply<(StatusCode, Json<BaseView>)> {
    Ok((StatusCode::CREATED, Json(session.create_base(new).await?)))
}

/// List the bases that the key reaches.
#[utoipa::path(get, path = "/api/v1/bases", responses((status = 200, description = "The bases", body = BaseList)))]
async fn list_bases(session: Session) -> Reply<Json<BaseList>> {
    Ok(Json(session.bases().await?))
}

/// Read a base, with its counts.
#[utoipa::path(get, path = "/api/v1/bases/{base}", params(BasePath),
    responses((status = 200, description = "The base", body = BaseView)))]
async fn get_base(session: Session, Path(path): Path<BasePath>) -> Reply<Json<BaseView>> {
    Ok(Json(session.base(&path.base).await?))
}

/// Change a base. Another chunk size or overlap chunks its documents again.
#[utoipa::path(patch, path = "/api/v1/bases/{base}", params(BasePath), request_body = BaseEdit,
    responses((status = 200, description = "The base", body = BaseView)))]
async fn edit_base(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(edit): JsonBody<BaseEdit>,
) -> Reply<Json<BaseView>> {
    Ok(Json(session.edit_base(&path.base, edit).await?))
}

/// Delete a base and all of its documents.
#[utoipa::path(delete, path = "/api/v1/bases/{base}", params(BasePath), responses((status = 204, description = "Deleted")))]
async fn delete_base(session: Session, Path(path): Path<BasePath>) -> Reply<StatusCode> {
    session.delete_base(&path.base).await?;
    Ok(StatusCode::NO_CONTENT)
}
