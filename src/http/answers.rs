//! Routes for asking and for conversations.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::StreamExt;
use lorebase_answer::{Answer, AskRequest, Event, Verification, VerifyRequest};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::access::Asking;
use super::bases::BasePath;
use super::body::Limit;
use super::extract::{self, JsonBody, Path, Query};
use super::problem::{Problem, Reply};
use crate::service::{ConversationPage, Paging, Session, Streamed, Suggestions, Transcript};

const LIMIT: Limit =
    Limit { bytes: 30_000_000, remedy: "send smaller images, or upload the document to a base" };

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(ask))
        .routes(routes!(verify))
        .routes(routes!(list_suggestions))
        .routes(routes!(list_conversations))
        .routes(routes!(get_conversation, delete_conversation))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ConversationPath {
    /// The base's name.
    base: String,
    /// The conversation's id, percent-encoded.
    id: String,
}

/// Answer a question with citations, or refuse.
#[utoipa::path(post, path = "/api/v1/bases/{base}/ask", params(BasePath), request_body = AskRequest,
    responses((status = 200, description = "An answer or a refusal",
        content((Answer = "application/json"), (String = "text/event-stream")))))]
async fn ask(
    Asking(session): Asking,
    Path(path): Path<BasePath>,
    request: Request,
) -> Reply<Response> {
    let request: AskRequest = extract::read_json(request, LIMIT).await?;
    if request.stream != Some(true) {
        return Ok(Json(session.ask(&path.base, request).await?).into_response());
    }
    let events = session.ask_streamed(&path.base, request).await?.map(|item| {
        let named = |name| sse::Event::default().event(name);
        match item {
            Streamed::Event(event @ Event::Sources { .. }) => named("sources").json_data(event),
            Streamed::Event(event @ Event::Text { .. }) => named("text").json_data(event),
            Streamed::Event(event @ Event::Progress { .. }) => named("progress").json_data(event),
            Streamed::Event(Event::Tool(call)) => named("tool").json_data(call),
            Streamed::Done(outcome) => match *outcome {
                Ok(answer) => named("answer").json_data(answer),
                Err(error) => named("error").json_data(Problem::from(error)),
            },
        }
    });
    // The header keeps nginx from holding the stream back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response())
}

/// Say for each sentence of a text whether the base supports it, and where.
#[utoipa::path(post, path = "/api/v1/bases/{base}/verify", params(BasePath), request_body = VerifyRequest,
    responses((status = 200, description = "A verdict on each sentence", body = Verification)))]
async fn verify(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<VerifyRequest>,
) -> Reply<Json<Verification>> {
    Ok(Json(session.verify(&path.base, request).await?))
}

/// Suggest questions from the documents that the caller may read.
#[utoipa::path(get, path = "/api/v1/bases/{base}/suggestions", params(BasePath),
    responses((status = 200, description = "A few questions", body = Suggestions)))]
async fn list_suggestions(
    session: Session,
    Path(path): Path<BasePath>,
) -> Reply<Json<Suggestions>> {
    Ok(Json(session.suggestions(&path.base).await?))
}

/// List stored conversations, the last continued first.
#[utoipa::path(get, path = "/api/v1/bases/{base}/conversations", params(BasePath, Paging),
    responses((status = 200, description = "A page", body = ConversationPage)))]
async fn list_conversations(
    session: Session,
    Path(path): Path<BasePath>,
    Query(paging): Query<Paging>,
) -> Reply<Json<ConversationPage>> {
    Ok(Json(session.conversations(&path.base, paging).await?))
}

/// Read a conversation's turns, oldest first.
#[utoipa::path(get, path = "/api/v1/bases/{base}/conversations/{id}", params(ConversationPath, Paging),
    responses((status = 200, description = "A page of its turns", body = Transcript)))]
async fn get_conversation(
    session: Session,
    Path(path): Path<ConversationPath>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Transcript>> {
    Ok(Json(session.conversation(&path.base, &path.id, paging).await?))
}

/// Delete a conversation.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/conversations/{id}", params(ConversationPath),
    responses((status = 204, description = "Deleted")))]
async fn delete_conversation(
    session: Session,
    Path(path): Path<ConversationPath>,
) -> Reply<StatusCode> {
    session.delete_conversation(&path.base, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
