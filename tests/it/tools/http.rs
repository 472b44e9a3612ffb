//! HTTP tools, and their settings.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::script::{Script, assert_fails};
use crate::support::{Double, Server, lorebase};

#[tokio::test]
async fn arguments_are_data_keys_stay_hidden_and_writing_needs_an_allowance() {
    let elsewhere = Double::chat("").await;
    let target = elsewhere.url.clone();
    let shop = Double::start(move |call| match call.path.as_str() {
        "/items/moved" => Redirect::temporary(&target).into_response(),
        "/items/locked" => {
            (StatusCode::FORBIDDEN, format!("{:?} is wrong", call.headers["x-key"])).into_response()
        }
        _ => "fine".into_response(),
    })
    .await;
    let script = Script::start().await;
    let parameters = "parameters = { properties = { id = { type = 'string' }, count = { type = 'integer' } }, required = ['id'] }";
    let settings = format!(
        "chat_url = '{}/v1'\n\
        [tools.http.look]\ndescription = 'Look.'\nurl = '{url}/items/{{id}}'\nheaders.x-key = '${{SHOP_KEY}}'\n{parameters}\n\
        [tools.http.order]\ndescription = 'Order.'\nurl = '{url}/orders'\nmethod = 'post'\n{parameters}",
        script.double.url,
        url = shop.url
    );
    let server = Server::with(&settings, &[("SHOP_KEY", "hush-hush")]).await;
    let base = server.english().await;
    let look = |id: &str| ("look", json!({ "id": id, "count": null }));
    let order = ("order", json!({ "id": "a", "count": 2, "price": 0 }));
    assert_fails(&script.outcomes(&base, &[look("a")]).await[0], "no tool `look`");
    assert_eq!(script.offered(), ["calc_math", "search_knowledge", "read_document", "query_table"]);

    base.patch(json!({ "allowed_tools": ["*"] })).await;
    let results = script
        .outcomes(
            &base,
            &[look("../a?b#c@d"), look(".."), look("moved"), look("locked"), order.clone()],
        )
        .await;
    assert_eq!(results[0], Ok("fine".into()));
    for (result, cause) in
        results[1..].iter().zip(["may not be", "307", "\"(hidden)\" is wrong", "no tool `order`"])
    {
        assert_fails(result, cause);
    }
    let mut paths: Vec<_> = shop.calls().into_iter().map(|call| call.path).collect();
    paths.sort();
    assert_eq!(paths, ["/items/..%2Fa%3Fb%23c%40d", "/items/locked", "/items/moved"]);
    assert!(elsewhere.calls().is_empty() && shop.calls()[0].headers["x-key"] == "hush-hush");

    base.patch(json!({ "allowed_tools": ["order", "calc_*"] })).await;
    let results = script.outcomes(&base, &[order, look("a")]).await;
    assert_fails(&results[1], "no tool `look`");
    assert_eq!(script.offered(), ["calc_math", "order"]);
    assert_eq!(shop.calls()[3].body, json!({ "id": "a", "count": 2 }));
}

#[test]
fn bad_settings_are_named_at_the_start() {
    let tool = |rest: &str| {
        format!(
            "[tools.http.t]\ndescription = 'd'\nparameters = {{ properties.a = {{}}, required = ['a'] }}\n{rest}"
        )
    };
    for (settings, variable, cause) in [
        (tool("url = 'http://127.0.0.1:{a}/'"), "UNUSED", "not in its host"),
        (tool("url = 'http://127.0.0.1/{b}'"), "UNUSED", "required parameter"),
        (tool("url = 'http://127.0.0.1/'\nheaders.k = '${NO_SUCH_KEY}'"), "UNUSED", "NO_SUCH_KEY"),
        ("[mcpServers.s]\nargs = []".into(), "UNUSED", "`mcpServers.s`"),
        (String::new(), "LOREBASE_MCP_SERVERS__S__COMMAND", "only the settings file"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("lorebase.toml"), settings).unwrap();
        let mut serve = lorebase();
        serve
            .args(["serve", "--listen", "127.0.0.1:0"])
            .current_dir(folder.path())
            .env(variable, "true");
        let said = String::from_utf8(serve.output().unwrap().stderr).unwrap();
        assert!(said.contains(cause), "{said}");
    }
}
