//! Getting model files, from a double of the hub.

use std::path::Path;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use futures::{StreamExt, stream};
use serde_json::json;

use crate::support::{Double, ENGLISH_EMBEDDER, Server, lorebase, model_folder, text};

#[tokio::test]
async fn a_broken_download_goes_on_where_it_stopped() {
    let weights: Vec<u8> = (0..300_000_u32).map(|n| (n % 251) as u8).collect();
    let served = weights.clone();
    let hub = Double::start(move |call| {
        match (call.path.rsplit('/').next().unwrap(), call.headers.get("range")) {
            ("main", _) => {
                let files = ["config.json", "tokenizer.json", "model.safetensors"]
                    .map(|name| json!({ "rfilename": name }));
                Json(json!({ "sha": "abc", "siblings": files })).into_response()
            }
            ("model.safetensors", None) => {
                let cut = stream::once(async {
                    tokio::time::sleep(Duration::from_millis(200)).await;
                    Err(std::io::Error::other("the line drops"))
                });
                Body::from_stream(stream::iter([Ok(served[..100_000].to_vec())]).chain(cut))
                    .into_response()
            }
            ("model.safetensors", Some(range)) => {
                let start: usize = range
                    .to_str()
                    .unwrap()
                    .trim_start_matches("bytes=")
                    .trim_end_matches('-')
                    .parse()
                    .unwrap();
                (StatusCode::PARTIAL_CONTENT, served[start..].to_vec()).into_response()
            }
            _ => "{}".into_response(),
        }
    })
    .await;
    let home = tempfile::tempdir().unwrap();
    let pull = async || {
        let mut pull = lorebase();
        pull.args(["models", "pull", "own"])
            .env("LOREBASE_PROFILES__OWN__EMBEDDING__MODEL", "team/model");
        pull.env("HF_ENDPOINT", &hub.url).env("HF_HOME", home.path()).env_remove("HF_HUB_CACHE");
        String::from_utf8(tokio::process::Command::from(pull).output().await.unwrap().stdout)
            .unwrap()
    };
    let folder = pull().await;
    assert!(Path::new(&folder).starts_with(home.path()), "{folder}");
    assert_eq!(std::fs::read(Path::new(folder.trim()).join("model.safetensors")).unwrap(), weights);
    let calls = hub.calls();
    assert_eq!(calls.last().unwrap().headers["range"], "bytes=100000-");
    assert_eq!(
        (pull().await, hub.calls().len()),
        (folder, calls.len()),
        "a whole model is not asked for again"
    );
}

#[tokio::test]
async fn a_missing_model_is_named_with_remedies_and_a_folder_mends_it() {
    let hub = Double::start(|_| StatusCode::FORBIDDEN.into_response()).await;
    let cache = tempfile::tempdir().unwrap();
    let mut server = Server::with(
        "",
        &[("HF_ENDPOINT", &hub.url), ("HF_HUB_CACHE", cache.path().to_str().unwrap())],
    )
    .await;
    let error =
        server.english().await.try_add(json!([{ "id": "a", "text": "Otters hold hands." }])).await
            [0]["error"]
            .take();
    assert_eq!(error["code"], "model_unavailable");
    let readiness = server.get("/readyz").await.expect(200);
    for message in [text(&error["message"]), text(&readiness["problems"][0]), &server.log()] {
        assert!(
            [ENGLISH_EMBEDDER, "HF_ENDPOINT", "HTTPS_PROXY"]
                .iter()
                .all(|part| message.contains(part)),
            "{message}"
        );
    }

    let folder = model_folder(ENGLISH_EMBEDDER).display().to_string();
    server.environment.push(("LOREBASE_PROFILES__ENGLISH__EMBEDDING__MODEL".into(), folder));
    server.environment.push(("LOREBASE_OFFLINE".into(), "true".into()));
    server.restart().await;
    let (base, calls) = (server.base("english"), hub.calls().len());
    base.settle().await;
    let reply = base.post("search", json!({ "query": "otters" })).await.expect(200);
    assert_eq!(
        (&reply["results"][0]["document_id"], &reply["degraded"]),
        (&json!("a"), &json!(["rerank"]))
    );
    assert_eq!(base.ask("Do otters hold hands?").await["answer"], "Otters hold hands. [1]");
    assert_eq!(base.ask("Who won the World Cup?").await["refused"], true);
    assert_eq!(hub.calls().len(), calls);
}
