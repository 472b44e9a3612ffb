//! What only a service can tell: whether the catalog opens, and whether its chat models answer.

use std::collections::BTreeSet;

use lorebase_common::config::Settings;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::Value;

use super::{Check, Verdict};
use crate::cli::client::{self, Client};
use crate::cli::exit::{self, Exit};
use crate::cli::output::{items, shown};

const WEAK_EMBEDDER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Returns the profiles that are in use.
pub async fn examine(settings: &Settings, checks: &mut Vec<Check>) -> BTreeSet<String> {
    let examined = async {
        // Before the first use, a scratch folder stands in for the data folder.
        let (scratch, mut settings) = (tempfile::tempdir()?, settings.clone());
        if !client::has_data(&settings) {
            settings.data = scratch.path().into();
        }
        let client = Client::connect(settings).await?;
        let profiles = ask_service(&client, checks).await;
        client.close().await;
        profiles
    };
    examined.await.unwrap_or_else(|error| {
        checks.push(Verdict::Failed.of("service", exit::explain(&error)));
        [settings.default_profile.clone()].into()
    })
}

async fn ask_service(client: &Client, checks: &mut Vec<Check>) -> anyhow::Result<BTreeSet<String>> {
    let bases = client.get("/api/v1/bases").await?;
    checks.push(match client.running_at() {
        Some(url) => Verdict::Ok.of("service", format!("it is serving at {url}")),
        None => Verdict::Ok.of("service", "none is running, and one can start"),
    });
    for problem in items(&client.get("/readyz").await?["problems"]) {
        checks.push(Verdict::Failed.of("service", shown(problem)));
    }
    let profiles = client.get("/api/v1/profiles").await?;
    let has_weak_embedder = |base: &&Value| {
        items(&profiles["profiles"]).iter().any(|profile| {
            profile["name"] == base["profile"] && profile["embedding_model"] == WEAK_EMBEDDER
        })
    };
    for base in items(&bases["bases"]).iter().filter(has_weak_embedder) {
        let name = shown(&base["name"]);
        let detail = format!(
            "`{name}` has an embedder made for short sentences; for better answers, re-index it: \
            POST /api/v1/bases/{name}/reindex with {{\"profile\": \"granite\"}}"
        );
        checks.push(Verdict::Warning.of("bases", detail));
    }
    let chats = client.get("/api/v1/chat-models").await?;
    for chat in items(&chats["chat_models"]) {
        checks.push(test_chat(client, &shown(&chat["name"])).await);
    }
    if items(&chats["chat_models"]).is_empty() {
        let detail = "none is set, so answers are quoted from the documents; \
            set LOREBASE_CHAT_URL and LOREBASE_CHAT_MODEL to have them written";
        checks.push(Verdict::Warning.of("chat", detail));
    }
    Ok(items(&bases["bases"]).iter().map(|base| shown(&base["profile"])).collect())
}

async fn test_chat(client: &Client, name: &str) -> Check {
    let path = format!("/api/v1/chat-models/{}/test", utf8_percent_encode(name, NON_ALPHANUMERIC));
    match client::json(client.request(Method::POST, &path)).await {
        Ok(test) if test["ok"] == true => {
            Verdict::Ok.of("chat", format!("`{name}` answered in {} ms", test["ms"]))
        }
        Ok(test) => Verdict::Failed.of(
            "chat",
            format!(
                "{}; start its server, or mend its address, model and key (LOREBASE_CHAT_URL, _MODEL, _API_KEY)",
                shown(&test["detail"])
            ),
        ),
        Err(error) if Exit::of(&error) == Exit::KeyRefused => Verdict::Warning
            .of("chat", format!("`{name}` was not tested; use the administrator's key")),
        Err(error) => Verdict::Failed.of("chat", exit::explain(&error)),
    }
}
