//! Routes for a document's pages and figures.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use lorebase_common::error::Code;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::documents::WhichFile;
use super::extract::{Path, Query};
use super::problem::Reply;
use crate::service::{Picture, Session, UploadName};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_page)).routes(routes!(get_figure))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct PagePath {
    /// The base's name.
    base: String,
    /// The document's id, percent-encoded.
    id: String,
    /// From 1.
    #[param(value_type = u32, minimum = 1)]
    page: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct FigurePath {
    /// The base's name.
    base: String,
    /// The document's id, percent-encoded.
    id: String,
    /// An `id` among the `figures` of a hit, a source or a chunk.
    figure: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PageSize {
    /// The most pixels across; 1,400 by default.
    #[param(minimum = 100, maximum = 3000)]
    width: Option<u32>,
}

/// Draw a page of a PDF or a picture file. A citation's `boxes` are fractions of this image.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents/{id}/pages/{page}", params(PagePath, WhichFile, PageSize),
    responses((status = 200, description = "A PNG or JPEG", content(("image/png"), ("image/jpeg"))),
        (status = 304, description = "The image is the one that `If-None-Match` names")))]
async fn get_page(
    session: Session,
    Path(path): Path<PagePath>,
    Query(which): Query<WhichFile>,
    Query(size): Query<PageSize>,
    headers: HeaderMap,
) -> Reply<Response> {
    let upload = UploadName { base: &path.base, id: &path.id, version: which.version };
    let number = path.page.parse();
    let number =
        number.map_err(|_| Code::InvalidRequest.because("give the page as a number, from 1"))?;
    Ok(render(session.page(upload, number, size.width, |tag| is_cached(&headers, tag)).await?))
}

/// Download a figure.
#[utoipa::path(get, path = "/api/v1/bases/{base}/documents/{id}/figures/{figure}", params(FigurePath, WhichFile),
    responses((status = 200, description = "A PNG or JPEG", content(("image/png"), ("image/jpeg"))),
        (status = 304, description = "The image is the one that `If-None-Match` names")))]
async fn get_figure(
    session: Session,
    Path(path): Path<FigurePath>,
    Query(which): Query<WhichFile>,
    headers: HeaderMap,
) -> Reply<Response> {
    let upload = UploadName { base: &path.base, id: &path.id, version: which.version };
    Ok(render(session.figure(upload, &path.figure, |tag| is_cached(&headers, tag)).await?))
}

fn is_cached(headers: &HeaderMap, tag: &str) -> bool {
    let mut lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    lists.any(|list| list.contains(&format!("\"{tag}\"")))
}

fn render(Picture { tag, bytes }: Picture) -> Response {
    // A browser asks again at each use, so a deleted document or a revoked key ends its copy too.
    let caching = [(ETAG, format!("\"{tag}\"")), (CACHE_CONTROL, "private, no-cache".into())];
    let Some(bytes) = bytes else { return (StatusCode::NOT_MODIFIED, caching).into_response() };
    let media_type = if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
    (caching, [(CONTENT_TYPE, media_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")], bytes)
        .into_response()
}
