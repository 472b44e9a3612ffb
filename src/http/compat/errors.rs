//! Problems in each protocol's own shape, whichever layer raised them.

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::Response;
use lorebase_common::error::Code;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::{Routes, mcp};
use crate::http::problem::Problem;

const JSON: &str = "application/json";
/// The first of the codes that JSON-RPC leaves to servers.
const SERVER_ERROR: i32 = -32_000;

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Error)]
pub struct OpenaiError {
    #[schema(inline)]
    error: Fault,
}

#[derive(Serialize, ToSchema)]
struct Fault {
    message: String,
    r#type: &'static str,
    /// Always null.
    param: Option<&'static str>,
    /// One of the REST API's codes.
    #[schema(value_type = String)]
    code: Code,
}

#[derive(Serialize, ToSchema)]
#[schema(as = dify::Error)]
pub struct DifyError {
    /// 1001 for a bad header, 1002 for a wrong key, 2001 for an unknown base, and otherwise the status.
    error_code: u64,
    error_msg: String,
}

impl OpenaiError {
    pub fn of(Problem { status, code, detail, .. }: Problem) -> Self {
        let r#type = match status {
            401 => "authentication_error",
            403 => "permission_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        Self { error: Fault { message: detail, r#type, param: None, code } }
    }
}

impl DifyError {
    fn of(problem: Problem, has_bearer: bool) -> Self {
        let error_code = match problem.status {
            401 if !has_bearer => 1001,
            401 | 403 => 1002,
            _ if problem.code == Code::BaseNotFound => 2001,
            status => status.into(),
        };
        Self { error_code, error_msg: problem.detail }
    }
}

pub async fn translate(request: Request, next: Next) -> Response {
    let key = request.headers().get(AUTHORIZATION).map(HeaderValue::as_bytes);
    let has_bearer = key.is_some_and(|key| key.to_ascii_lowercase().starts_with(b"bearer "));
    let reshape: fn(Problem, bool) -> Value = match request.uri().path() {
        path if path.starts_with("/v1/") => |problem, _| json!(OpenaiError::of(problem)),
        path if path.starts_with("/dify/") => {
            |problem, has_bearer| json!(DifyError::of(problem, has_bearer))
        }
        mcp::PATH => |problem, _| {
            let data = json!({ "code": problem.code });
            let error = json!({ "code": SERVER_ERROR, "message": problem.detail, "data": data });
            json!({ "jsonrpc": "2.0", "id": null, "error": error })
        },
        _ => return next.run(request).await,
    };
    let (mut parts, body) = next.run(request).await.into_parts();
    let Some(problem) = parts.extensions.remove::<Problem>() else {
        return Response::from_parts(parts, body);
    };
    parts.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    parts.headers.remove(CONTENT_LENGTH);
    Response::from_parts(parts, Body::from(reshape(problem, has_bearer).to_string()))
}

/// Says of every route that it belongs to `protocol`, and fails in the shape `E`.
pub fn described<E: ToSchema>(mut routes: Routes, protocol: &str) -> Routes {
    let content = Content::new(Some(Ref::from_schema_name(E::name())));
    let response = ResponseBuilder::new().description("An error").content(JSON, content).build();
    let description = routes.get_openapi_mut();
    description.components.get_or_insert_default().schemas.insert(E::name().into(), E::schema());
    for path in description.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.delete].into_iter().flatten() {
            operation.tags = Some(vec![protocol.into()]);
            for statuses in ["4XX", "5XX"] {
                operation.responses.responses.insert(statuses.into(), response.clone().into());
            }
        }
    }
    routes
}
