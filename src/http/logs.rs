//! Routes for the log of questions and the audit log.

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use lorebase_catalog::{Action, AskedFilter, AuditFilter, LabelledQuestion, Outcome, Vote};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::access::Asking;
use super::backup::attachment;
use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{AskedPage, AuditPage, Feedback, Insights, InsightsRequest, Paging, Session};

const CSV: &str = "text/csv; charset=utf-8";

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_asked))
        .routes(routes!(export_asked))
        .routes(routes!(delete_asked))
        .routes(routes!(give_feedback))
        .routes(routes!(label_asked))
        .routes(routes!(get_insights))
        .routes(routes!(list_audit_entries))
        .routes(routes!(export_audit_entries))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct AskedPath {
    /// The base's name.
    base: String,
    /// An answer's `asked_id`.
    id: String,
}

/// An [`AskedFilter`] and a [`Paging`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AskedQuery {
    outcome: Option<Outcome>,
    vote: Option<Vote>,
    limit: Option<u32>,
    cursor: Option<String>,
}

/// An [`AuditFilter`] and a [`Paging`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AuditQuery {
    action: Option<Action>,
    base: Option<String>,
    by: Option<String>,
    limit: Option<u32>,
    cursor: Option<String>,
}

/// List the questions that were asked, newest first.
#[utoipa::path(get, path = "/api/v1/bases/{base}/asked", params(BasePath, AskedFilter, Paging),
    responses((status = 200, description = "A page", body = AskedPage)))]
async fn list_asked(
    session: Session,
    Path(path): Path<BasePath>,
    Query(query): Query<AskedQuery>,
) -> Reply<Json<AskedPage>> {
    let AskedQuery { outcome, vote, limit, cursor } = query;
    Ok(Json(
        session
            .asked(&path.base, AskedFilter { outcome, vote, since: 0 }, Paging { limit, cursor })
            .await?,
    ))
}

/// Download the log of questions for a spreadsheet.
#[utoipa::path(get, path = "/api/v1/bases/{base}/asked/export", params(BasePath, AskedFilter),
    responses((status = 200, description = "The log", content_type = "text/csv")))]
async fn export_asked(
    session: Session,
    Path(path): Path<BasePath>,
    Query(filter): Query<AskedFilter>,
) -> Reply<Response> {
    Ok(attachment(CSV, "questions.csv", session.export_asked(&path.base, filter).await?))
}

/// Take a question out of the log.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/asked/{id}", params(AskedPath), responses((status = 204, description = "Deleted")))]
async fn delete_asked(session: Session, Path(path): Path<AskedPath>) -> Reply<StatusCode> {
    session.delete_asked(&path.base, &path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Vote on the answer to one's own question.
#[utoipa::path(put, path = "/api/v1/bases/{base}/asked/{id}/feedback", params(AskedPath), request_body = Feedback,
    responses((status = 204, description = "Noted")))]
async fn give_feedback(
    Asking(session): Asking,
    Path(path): Path<AskedPath>,
    JsonBody(feedback): JsonBody<Feedback>,
) -> Reply<StatusCode> {
    session.give_feedback(&path.base, &path.id, feedback).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make it a labelled question, with the documents that its answer cites.
#[utoipa::path(post, path = "/api/v1/bases/{base}/asked/{id}/label", params(AskedPath),
    responses((status = 200, description = "The labelled question", body = LabelledQuestion)))]
async fn label_asked(
    session: Session,
    Path(path): Path<AskedPath>,
) -> Reply<Json<LabelledQuestion>> {
    Ok(Json(session.label_asked(&path.base, &path.id).await?))
}

/// Questions over time, gaps, answers voted down, and the most and never cited documents.
#[utoipa::path(get, path = "/api/v1/bases/{base}/insights", params(BasePath, InsightsRequest),
    responses((status = 200, description = "The insights", body = Insights)))]
async fn get_insights(
    session: Session,
    Path(path): Path<BasePath>,
    Query(request): Query<InsightsRequest>,
) -> Reply<Json<Insights>> {
    Ok(Json(session.insights(&path.base, request).await?))
}

/// List the audit log, newest first.
#[utoipa::path(get, path = "/api/v1/audit", params(AuditFilter, Paging), responses((status = 200, description = "A page", body = AuditPage)))]
async fn list_audit_entries(
    session: Session,
    Query(query): Query<AuditQuery>,
) -> Reply<Json<AuditPage>> {
    let AuditQuery { action, base, by, limit, cursor } = query;
    Ok(Json(session.audit_log(AuditFilter { action, base, by }, Paging { limit, cursor }).await?))
}

/// Download the audit log for a spreadsheet.
#[utoipa::path(get, path = "/api/v1/audit/export", params(AuditFilter), responses((status = 200, description = "The log", content_type = "text/csv")))]
async fn export_audit_entries(
    session: Session,
    Query(filter): Query<AuditFilter>,
) -> Reply<Response> {
    Ok(attachment(CSV, "audit.csv", session.export_audit_log(filter).await?))
}
