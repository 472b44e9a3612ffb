//! Routes for chat models.

use axum::Json;
use axum::http::StatusCode;
use lorebase_common::config::ChatSpec;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::extract::{JsonBody, Path};
use super::problem::Reply;
use crate::service::{ChatModel, ChatModelList, ChatTest, OfferedModels, Session};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_chat_models))
        .routes(routes!(put_chat_model, delete_chat_model))
        .routes(routes!(test_chat_model))
        .routes(routes!(list_offered_models))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ModelPath {
    /// The one called `default` answers wherever no other is picked, as does the only one.
    name: String,
}

/// List the chat models, without their keys. Only an administrator sees their settings.
#[utoipa::path(get, path = "/api/v1/chat-models", responses((status = 200, description = "All of them", body = ChatModelList)))]
async fn list_chat_models(session: Session) -> Json<ChatModelList> {
    Json(session.chat_models())
}

/// Add a chat model or replace one. Answers under way keep the model that they began with.
#[utoipa::path(put, path = "/api/v1/chat-models/{name}", params(ModelPath), request_body = ChatSpec,
    responses((status = 200, description = "Stored", body = ChatModel)))]
async fn put_chat_model(
    session: Session,
    Path(path): Path<ModelPath>,
    JsonBody(spec): JsonBody<ChatSpec>,
) -> Reply<Json<ChatModel>> {
    Ok(Json(session.put_chat_model(&path.name, spec).await?))
}

/// Delete a chat model that was added by this API.
#[utoipa::path(delete, path = "/api/v1/chat-models/{name}", params(ModelPath), responses((status = 204, description = "Deleted")))]
async fn delete_chat_model(session: Session, Path(path): Path<ModelPath>) -> Reply<StatusCode> {
    session.delete_chat_model(&path.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the models that the server in these settings offers. Nothing is stored.
#[utoipa::path(post, path = "/api/v1/chat-models/{name}/offered", params(ModelPath), request_body = ChatSpec,
    responses((status = 200, description = "Their names", body = OfferedModels)))]
async fn list_offered_models(
    session: Session,
    Path(path): Path<ModelPath>,
    JsonBody(spec): JsonBody<ChatSpec>,
) -> Reply<Json<OfferedModels>> {
    Ok(Json(session.offered_models(&path.name, spec).await?))
}

/// Call a chat model, to see whether it answers.
#[utoipa::path(post, path = "/api/v1/chat-models/{name}/test", params(ModelPath),
    responses((status = 200, description = "It answered, or why it did not", body = ChatTest)))]
async fn test_chat_model(session: Session, Path(path): Path<ModelPath>) -> Reply<Json<ChatTest>> {
    Ok(Json(session.test_chat_model(&path.name).await?))
}
