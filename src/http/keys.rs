//! Routes for keys.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{Caller, CreatedKey, KeyPage, NewKey, Paging, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_key, list_keys))
        .routes(routes!(revoke_key))
        .routes(routes!(get_caller))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct KeyPath {
    /// The key's id, not its secret.
    id: String,
}

/// Create a key. Only this reply holds its secret.
#[utoipa::path(post, path = "/api/v1/keys", request_body = NewKey,
    responses((status = 201, description = "Created", body = CreatedKey)))]
async fn create_key(
    session: Session,
    JsonBody(new): JsonBody<NewKey>,
) -> Reply<(StatusCode, Json<CreatedKey>)> {
    Ok((StatusCode::CREATED, Json(session.create_key(new).await?)))
}

/// List the keys, oldest first.
#[utoipa::path(get, path = "/api/v1/keys", params(Paging),
    responses((status = 200, description = "A page", body = KeyPage)))]
async fn list_keys(session: Session, Query(paging): Query<Paging>) -> Reply<Json<KeyPage>> {
    Ok(Json(session.keys(paging).await?))
}

/// Revoke a key. Its next request is refused, on every replica.
#[utoipa::path(delete, path = "/api/v1/keys/{id}", params(KeyPath), responses((status = 204, description = "Revoked")))]
async fn revoke_key(session: Session, Path(path): Path<KeyPath>) -> Reply<StatusCode> {
    session.revoke_key(&path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// What the caller's key allows.
#[utoipa::path(get, path = "/api/v1/me", responses((status = 200, description = "The caller", body = Caller)))]
async fn get_caller(session: Session) -> Json<Caller> {
    Json(session.caller())
}
