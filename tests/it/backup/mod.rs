//! Backups, restores and exports.

mod export;
mod faults;
mod keys;
mod moving;
mod names;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use axum::Json;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::support::{Base, Double, Reply, Server, each, list, text};

/// A double of an embedding server that counts words. `tests/files/format-1.backup` holds its vectors.
async fn word_counter() -> Double {
    Double::start(|call| {
        let embed = |input: &Value| {
            let mut counts = [0.01_f32; 17];
            for word in text(input).to_lowercase().split(|letter: char| !letter.is_alphanumeric()) {
                counts[word.bytes().fold(0, |slot, byte| (slot * 3 + usize::from(byte)) % 17)] +=
                    1.0;
            }
            json!({ "embedding": counts })
        };
        Json(json!({ "data": list(&call.body["input"]).iter().map(embed).collect::<Vec<_>>() }))
            .into_response()
    })
    .await
}

/// Settings with a profile `own`.
fn profile(embedder: &Double) -> String {
    format!(
        "[profiles.own]\nembedding = {{ provider = 'openai', url = '{}/v1', model = 'm' }}\n",
        embedder.url
    )
}

async fn serve(embedder: &Double) -> Server {
    Server::with(&profile(embedder), &[]).await
}

async fn create<'a>(server: &'a Server, name: &str) -> Base<'a> {
    server.create(json!({ "name": name, "profile": "own" })).await
}

/// What the command printed: all of it if it succeeded, or its complaint.
async fn run(mut command: Command, arguments: &[&str]) -> Result<String, String> {
    command.args(arguments);
    let output = tokio::process::Command::from(command).output().await.unwrap();
    let [out, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out + &complaint) } else { Err(complaint) }
}

async fn back_up(server: &Server, flags: &[&str]) -> PathBuf {
    let name = format!("{}.backup", uuid::Uuid::new_v4());
    run(server.command(), &[&["backup", &name], flags].concat()).await.unwrap();
    server.folder.path().join(name)
}

async fn restore(server: &Server, file: &Path, flags: &[&str]) -> Result<String, String> {
    run(server.command(), &[&["restore", file.to_str().unwrap()], flags].concat()).await
}

async fn download(server: &Server, path: &str) -> Vec<u8> {
    let response = server.request(Method::GET, path).send().await.unwrap();
    response.error_for_status().unwrap().bytes().await.unwrap().into()
}

async fn post(server: &Server, query: &str, backup: impl Into<reqwest::Body>) -> Reply {
    Reply::to(server.request(Method::POST, &format!("/api/v1/restore{query}")).body(backup)).await
}

async fn base_names(server: &Server) -> String {
    each(&server.get("/api/v1/bases").await.expect(200)["bases"], "name").join(" ")
}

fn json_lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn unpack(backup: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    flate2::read::GzDecoder::new(backup).read_to_end(&mut lines).unwrap();
    lines
}

fn pack(lines: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(lines).unwrap();
    gzip.finish().unwrap()
}

/// A backup's columns and rows by table, read as docs/backup.md describes them.
fn tables(backup: &[u8]) -> BTreeMap<String, (Vec<String>, Vec<Value>)> {
    let (mut tables, mut current) =
        (BTreeMap::<_, (Vec<String>, Vec<Value>)>::new(), String::new());
    for line in json_lines(&unpack(backup)) {
        if let Some(table) = line["table"].as_str() {
            current = table.to_owned();
            tables.entry(current.clone()).or_default().0 =
                serde_json::from_value(line["columns"].clone()).unwrap();
        } else if line.is_array() {
            tables.get_mut(&current).unwrap().1.push(line);
        }
    }
    tables
}

fn database_url(server: &Server) -> Option<&str> {
    let url = server.environment.iter().rfind(|(name, _)| name == "LOREBASE_DATABASE_URL");
    url.map(|(_, url)| url.as_str()).filter(|url| !url.is_empty())
}

async fn catalog(server: &Server) -> AnyConnection {
    sqlx::any::install_default_drivers();
    let file = format!("sqlite:{}", server.data().join("catalog.sqlite").display());
    AnyConnection::connect(database_url(server).unwrap_or(&file)).await.unwrap()
}

/// Counts rows in the catalog itself, also those that no route shows.
async fn rows(server: &Server, table: &str) -> i64 {
    let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
    count.fetch_one(&mut catalog(server).await).await.unwrap()
}
