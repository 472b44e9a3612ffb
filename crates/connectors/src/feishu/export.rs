//! Has Feishu write one of its own documents as a Word or Excel file, which keeps its headings and tables.

use std::time::Duration;

use lorebase_common::error::{Code, Result};
use serde_json::json;
use url::Url;

use super::client::Client;
use crate::net::{json_post, malformed};

const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(3);

pub fn ending_for(kind: &str) -> Option<&'static str> {
    match kind {
        "docx" | "doc" => Some("docx"),
        "sheet" | "bitable" => Some("xlsx"),
        _ => None,
    }
}

/// Returns the file's address, once it is ready. The caller limits the wait.
pub async fn run(client: &Client, kind: &str, token: &str) -> Result<Url> {
    let order = json!({ "file_extension": ending_for(kind), "token": token, "type": kind });
    let task =
        client.call(json_post(&client.url("drive/v1/export_tasks", &[], &[]), &order)).await?;
    let ticket = task["ticket"].as_str().ok_or_else(|| malformed("an export has no ticket"))?;
    let mut pause = FIRST_POLL;
    loop {
        tokio::time::sleep(pause).await;
        let url = client.url("drive/v1/export_tasks/{}", &[ticket], &[("token", token)]);
        let result = &client.get(url).await?["result"];
        match (result["job_status"].as_i64(), result["file_token"].as_str()) {
            (Some(0), Some(file)) if !file.is_empty() => {
                return Ok(client.url("drive/v1/export_tasks/file/{}/download", &[file], &[]));
            }
            // Waiting, or under way.
            (Some(1 | 2), _) => pause = LONGEST_POLL.min(pause * 3),
            _ => {
                return Err(Code::SourceUnavailable.because(format!(
                    "Feishu could not export it (status {}); check that the app may export documents",
                    result["job_status"]
                )));
            }
        }
    }
}
