//! Routes for backups, restores and exports.

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::Stream;
use lorebase_common::error::Result;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::body::{self, Limit};
use super::extract::{Path, Query};
use super::problem::Reply;
use crate::service::{Exported, RestoreRequest, Restored, Session};

/// A backup is as large as its catalog, and is never held in memory.
const ANY_SIZE: Limit = Limit { bytes: u64::MAX, remedy: "restore one base at a time" };

pub fn routes() -> Routes {
    Routes::new().routes(routes!(back_up)).routes(routes!(restore)).routes(routes!(export))
}

/// A file that `lorebase backup` wrote.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Backup(#[expect(dead_code, reason = "it only describes")] Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BackupRequest {
    /// Only this base, with no users, keys or chat models.
    base: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExportRequest {
    /// `documents` by default.
    #[serde(default)]
    #[param(inline)]
    what: Exported,
}

/// Download a backup of one moment, of everything or of one base.
#[utoipa::path(get, path = "/api/v1/backup", params(BackupRequest),
    responses((status = 200, description = "The file. A failure midway breaks off the download", content_type = "application/gzip")))]
async fn back_up(session: Session, Query(request): Query<BackupRequest>) -> Reply<Response> {
    let pieces = session.back_up(request.base.as_deref()).await?;
    Ok(attachment("application/gzip", "lorebase.backup", pieces))
}

/// Restore a backup: all that is asked for, or nothing.
#[utoipa::path(post, path = "/api/v1/restore", params(RestoreRequest),
    request_body(content = Backup, content_type = "application/octet-stream"),
    responses((status = 200, description = "What was restored", body = Restored)))]
async fn restore(
    session: Session,
    Query(options): Query<RestoreRequest>,
    request: Request,
) -> Reply<Json<Restored>> {
    Ok(Json(session.restore(options, body::pieces(request, ANY_SIZE)?).await?))
}

/// Download a base's documents with their text, or its chunks, as JSON Lines.
#[utoipa::path(get, path = "/api/v1/bases/{base}/export", params(BasePath, ExportRequest),
    responses((status = 200, description = "A JSON object on each line. A failure midway breaks off the download", content_type = "application/x-ndjson")))]
async fn export(
    session: Session,
    Path(path): Path<BasePath>,
    Query(ExportRequest { what }): Query<ExportRequest>,
) -> Reply<Response> {
    let name = match what {
        Exported::Documents => "documents.jsonl",
        Exported::Chunks => "chunks.jsonl",
    };
    Ok(attachment("application/x-ndjson", name, session.export(&path.base, what).await?))
}

pub fn attachment(
    media_type: &str,
    name: &str,
    pieces: impl Stream<Item = Result<Bytes>> + Send + 'static,
) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_DISPOSITION, &disposition),
        (CACHE_CONTROL, "no-store"),
    ];
    (headers, Body::from_stream(pieces)).into_response()
}
