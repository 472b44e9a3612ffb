//! Routes for keys.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::access::Asking;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{Caller, CreatedKey, KeyPage, Keys, NewKey, Paging, Session, Widget};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_key, list_keys))
        .routes(routes!(revoke_key))
        .routes(routes!(create_own_key, list_own_keys))
        .routes(routes!(revoke_own_key))
        .routes(routes!(get_caller))
        .routes(routes!(get_widget))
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
    Ok((StatusCode::CREATED, Json(session.create_key(Keys::All, new).await?)))
}

/// List the keys, oldest first.
#[utoipa::path(get, path = "/api/v1/keys", params(Paging),
    responses((status = 200, description = "A page", body = KeyPage)))]
async fn list_keys(session: Session, Query(paging): Query<Paging>) -> Reply<Json<KeyPage>> {
    Ok(Json(session.keys(Keys::All, paging).await?))
}

/// Revoke a key. Its next request is refused, on every replica.
#[utoipa::path(delete, path = "/api/v1/keys/{id}", params(KeyPath), responses((status = 204, description = "Revoked")))]
async fn revoke_key(session: Session, Path(path): Path<KeyPath>) -> Reply<StatusCode> {
    session.revoke_key(Keys::All, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Create a personal key. It never allows more than its user may do.
#[utoipa::path(post, path = "/api/v1/me/keys", request_body = NewKey,
    responses((status = 201, description = "Created", body = CreatedKey)))]
async fn create_own_key(
    session: Session,
    JsonBody(new): JsonBody<NewKey>,
) -> Reply<(StatusCode, Json<CreatedKey>)> {
    Ok((StatusCode::CREATED, Json(session.create_key(Keys::Personal, new).await?)))
}

/// List one's personal keys.
#[utoipa::path(get, path = "/api/v1/me/keys", params(Paging), responses((status = 200, description = "A page", body = KeyPage)))]
async fn list_own_keys(session: Session, Query(paging): Query<Paging>) -> Reply<Json<KeyPage>> {
    Ok(Json(session.keys(Keys::Personal, paging).await?))
}

/// Revoke a personal key.
#[utoipa::path(delete, path = "/api/v1/me/keys/{id}", params(KeyPath), responses((status = 204, description = "Revoked")))]
async fn revoke_own_key(session: Session, Path(path): Path<KeyPath>) -> Reply<StatusCode> {
    session.revoke_key(Keys::Personal, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Who the caller is, and what it may do.
#[utoipa::path(get, path = "/api/v1/me", responses((status = 200, description = "The caller", body = Caller)))]
async fn get_caller(session: Session) -> Reply<Json<Caller>> {
    Ok(Json(session.caller().await?))
}

/// What the chat widget needs to know of its publishable key.
#[utoipa::path(get, path = "/api/v1/widget", responses((status = 200, description = "Its base", body = Widget)))]
async fn get_widget(Asking(session): Asking) -> Reply<Json<Widget>> {
    Ok(Json(session.widget().await?))
}
