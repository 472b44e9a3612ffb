//! The MCP server over HTTP. It keeps no sessions, so any replica can take any request.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::ORIGIN;
use axum::response::{IntoResponse, Response};
use lorebase_common::error::Code;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use crate::http::body::{self, Limit};
use crate::http::problem::Reply;
use crate::mcp::McpServer;
use crate::service::Session;

pub const PATH: &str = "/mcp";
const LIMIT: Limit = Limit { bytes: 2_000_000, remedy: "send less" };

pub async fn serve(session: Session, request: Request) -> Reply<Response> {
    let origin = request.headers().get(ORIGIN);
    if origin.is_some_and(|origin| !super::cors::allows(session.settings(), origin)) {
        return Err(Code::ForbiddenOrigin
            .because("add this page's origin to `cors_origins`")
            .into());
    }
    let (parts, body) = request.into_parts();
    let body = body::whole(Request::from_parts(parts.clone(), body), LIMIT).await?;
    // Without a key, the service as a whole refuses other host names.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let server = move || Ok(McpServer(session.clone()));
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(server, sessions, config);
    Ok(service.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
}
