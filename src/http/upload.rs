//! The route that takes in files and text.

use std::time::Duration;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use futures::TryStreamExt;
use lorebase_catalog::{Metadata, Readers, present};
use lorebase_common::error::{Code, Result};
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::bases::BasePath;
use super::body::Limit;
use super::extract::{self, Path, Query};
use super::multipart;
use super::problem::Reply;
use crate::service::{Description, Session, Uploaded, Uploading};

const DEFAULT_TIMEOUT_S: f64 = 600.0;
const MAX_TIMEOUT_S: f64 = 86_400.0;
const TEXT_PART_BYTES: usize = 64_000;
const MAX_NAME_BYTES: usize = 1_024;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UploadOptions {
    /// Reply only once each document is ready or failed.
    wait: Option<bool>,
    /// The longest wait; 600 by default.
    #[param(minimum = 0, maximum = 86400)]
    timeout_s: Option<f64>,
    /// Let a file replace a different one with the same name.
    replace: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Texts {
    documents: Vec<Text>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Text {
    /// Replaces the document with this id, which keeps the title, metadata and readers that are left out. By default, a new UUID.
    id: Option<String>,
    title: Option<String>,
    text: String,
    // Left unparsed until its length is known, since a tree of JSON takes many times its text.
    #[schema(value_type = Option<Metadata>)]
    metadata: Option<Box<RawValue>>,
    /// Who may see it beside the base's administrators, such as `["group:hr"]`. Null for all members.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    readers: Option<Option<Readers>>,
}

/// One or more `file` parts. The other parts describe the `file` that follows them.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the parts for OpenAPI")]
struct Files {
    /// Replaces the document with this id, which keeps the title, metadata and readers that are left out. By default, the file's name.
    id: Option<String>,
    title: Option<String>,
    /// A JSON object.
    metadata: Option<String>,
    /// A JSON list, such as `["group:hr"]`, or `null`. Once one file has it, each later one needs its own.
    readers: Option<String>,
    /// For an encrypted file. It is never stored.
    password: Option<String>,
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
}

/// Upload files or text.
#[utoipa::path(post, path = "/api/v1/bases/{base}/documents", params(BasePath, UploadOptions),
    request_body(content((Texts = "application/json"), (Files = "multipart/form-data"))),
    responses((status = 202, description = "Stored durably, and queued", body = Uploaded),
        (status = 200, description = "With `wait`: each is ready or failed", body = Uploaded)))]
pub async fn upload_documents(
    session: Session,
    Path(path): Path<BasePath>,
    Query(options): Query<UploadOptions>,
    request: Request,
) -> Reply<(StatusCode, Json<Uploaded>)> {
    let timeout_s = options.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S);
    if !(0.0..=MAX_TIMEOUT_S).contains(&timeout_s) {
        return Err(Code::InvalidRequest
            .because(format!("`timeout_s` must be between 0 and {MAX_TIMEOUT_S}"))
            .into());
    }
    let limits = session.settings().limits;
    let mut uploading = session.begin_upload(&path.base, options.replace.unwrap_or(false)).await?;
    match extract::media_type(&request).as_str() {
        multipart::MEDIA_TYPE => {
            let limit = Limit {
                bytes: limits.request_bytes(),
                remedy: "send fewer files at a time, or raise `limits.request_mb`",
            };
            add_files(&mut uploading, request, limit).await?;
        }
        "" | "application/json" | "application/x-www-form-urlencoded" | "text/plain" => {
            let limit = Limit {
                bytes: limits.file_bytes(),
                remedy: "send less at a time, or raise `limits.file_mb`",
            };
            for Text { id, title, text, metadata, readers } in
                extract::read_json::<Texts>(request, limit).await?.documents
            {
                let metadata = metadata.map(|json| parse_metadata(json.get())).transpose()?;
                uploading
                    .add_text(Description { id, title, metadata, readers, password: None }, text)
                    .await?;
            }
        }
        _ => {
            return Err(Code::UnsupportedMediaType
                .because("send files as multipart/form-data (curl -F file=@PATH), or JSON")
                .into());
        }
    }
    let uploaded = uploading
        .finish(options.wait.filter(|wait| *wait).map(|_| Duration::from_secs_f64(timeout_s)))
        .await?;
    Ok((if uploaded.is_finished { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(uploaded)))
}

async fn add_files(uploading: &mut Uploading, request: Request, limit: Limit) -> Result<()> {
    let mut parts = multipart::open(request, limit).await?;
    let (mut description, mut has_had_readers) = (Description::default(), false);
    while let Some(part) = parts.next_field().await.map_err(multipart::broken)? {
        let name = part.name().unwrap_or_default().to_owned();
        if name == "file" {
            // Browsers and curl send a quotation mark so.
            let file_name = part.file_name().unwrap_or_default().replace("%22", "\"");
            if has_had_readers && description.readers.is_none() {
                return Err(Code::InvalidRequest.because(
                    "a `readers` part holds only for the one file after it; give each later file its own, or `null` for all members",
                ));
            }
            has_had_readers = description.readers.is_some();
            if file_name.len() > MAX_NAME_BYTES {
                return Err(Code::InvalidRequest
                    .because(format!("a file's name may have at most {MAX_NAME_BYTES} bytes")));
            }
            uploading
                .add(
                    std::mem::take(&mut description),
                    Some(file_name),
                    part.map_err(multipart::broken),
                )
                .await?;
            continue;
        }
        if !["id", "title", "metadata", "readers", "password"].contains(&name.as_str()) {
            return Err(Code::UnknownField.because(format!(
                "unknown part `{name}`; use file, id, title, metadata, readers or password"
            )));
        }
        let text = String::from_utf8(multipart::read(part, TEXT_PART_BYTES).await?);
        let text = text.map_err(|_| {
            Code::InvalidRequest.because(format!("the part `{name}` must be UTF-8"))
        })?;
        let was_given = match name.as_str() {
            "id" => description.id.replace(text).is_some(),
            "title" => description.title.replace(text).is_some(),
            "readers" => description.readers.replace(parse_readers(&text)?).is_some(),
            "password" => description.password.replace(text.into()).is_some(),
            _ => description.metadata.replace(parse_metadata(&text)?).is_some(),
        };
        if was_given {
            return Err(Code::InvalidRequest
                .because(format!("there are two `{name}` parts before one file")));
        }
    }
    if description != Description::default() {
        return Err(Code::InvalidRequest.because(
            "`id`, `title`, `metadata`, `readers` and `password` must come before their `file`",
        ));
    }
    Ok(())
}

fn parse_metadata(json: &str) -> Result<Metadata> {
    if json.len() > TEXT_PART_BYTES {
        return Err(Code::InvalidMetadata.because("metadata may take at most 16 kB as JSON"));
    }
    extract::parse_json(json.as_bytes())
}

fn parse_readers(json: &str) -> Result<Option<Readers>> {
    let names: Option<Vec<String>> = serde_json::from_str(json).map_err(|_| {
        Code::InvalidRequest.because("the part `readers` is a JSON list, such as [\"group:hr\"]")
    })?;
    names.map(Readers::try_from).transpose()
}
