//! Pages of other sites, and the interactive docs.

use reqwest::Method;
use serde_json::json;

use super::{mcp_call, mcp_request};
use crate::support::{Reply, Server};

const WIKI: &str = "https://wiki.example";
const ALLOWED: &str = "access-control-allow-origin";

#[tokio::test]
async fn only_the_named_sites_may_call() {
    let server = Server::with("", &[("LOREBASE_CORS_ORIGINS", WIKI)]).await;
    for (origin, status) in [(WIKI, 200), ("https://wiki.example.org", 403)] {
        let preflight = server
            .request(Method::OPTIONS, "/v1/chat/completions")
            .header("access-control-request-method", "POST")
            .header("access-control-request-headers", "authorization");
        let preflight = Reply::to(preflight.header("origin", origin)).await;
        assert_eq!(preflight.headers.contains_key(ALLOWED), origin == WIKI);
        assert_eq!(preflight.headers["access-control-allow-headers"], "authorization");
        let list = mcp_request(&server, &mcp_call("list", json!({})));
        for request in [server.request(Method::GET, "/api/v1/bases"), list] {
            let reply = Reply::to(request.header("origin", origin)).await;
            assert_eq!(
                (reply.status, reply.headers.contains_key(ALLOWED)),
                (status, origin == WIKI)
            );
        }
    }
}

#[tokio::test]
async fn with_a_key_mcp_takes_any_host_name_but_no_other_sites_page() {
    let server = Server::with("", &[("LOREBASE_API_KEY", "right")]).await;
    let list = || mcp_request(&server, &mcp_call("list", json!({}))).bearer_auth("right");
    Reply::to(list().header("host", "kb.example")).await.expect(200);
    let refused = Reply::to(list().header("origin", WIKI)).await;
    assert_eq!((refused.status, refused.headers.contains_key(ALLOWED)), (403, false));
}

#[tokio::test]
async fn the_docs_come_whole_from_the_program() {
    let server = Server::start().await;
    let get = async |path: &str| {
        let response = server.request(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    };
    let page = get("/docs").await;
    let links = page.split(" src=\"").skip(1).chain(page.split(" href=\"").skip(1));
    let links: Vec<_> = links.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(links.len() > 3, "{page}");
    for link in links {
        assert!(!link.contains("//") && !get(&format!("/docs/{link}")).await.is_empty(), "{link}");
    }
    let start = get("/docs/swagger-initializer.js").await;
    assert!(start.contains("\"../openapi.json\"") && start.contains("\"validatorUrl\": \"none\""));
}
