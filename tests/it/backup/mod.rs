//! Backups, restores and exports.

mod across_bases;
mod export;
mod faults;
mod keys;
mod moving;
mod names;
mod random_use;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::stored::{catalog, rows};
use crate::support::{
    Base, Double, Reply, Server, download, each, list, profile, run, text, word_counter,
};

async fn serve(embedder: &Double) -> Server {
    Server::with(&profile(embedder), &[]).await
}

async fn create<'a>(server: &'a Server, name: &str) -> Base<'a> {
    server.create(json!({ "name": name, "profile": "own" })).await
}

async fn back_up(server: &Server, flags: &[&str]) -> PathBuf {
    let name = format!("{}.backup", uuid::Uuid::new_v4());
    run(server.command(), &[&["backup", &name], flags].concat()).await.unwrap();
    server.folder.path().join(name)
}

async fn restore(server: &Server, file: &Path, flags: &[&str]) -> Result<String, String> {
    run(server.command(), &[&["restore", file.to_str().unwrap()], flags].concat()).await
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

/// A backup whose lines were changed, with the checksum that fits them.
fn resealed(lines: &str) -> Vec<u8> {
    let lines = &lines[..lines.rfind(r#"{"blake3""#).unwrap()];
    pack(
        format!("{lines}{}\n", json!({ "blake3": blake3::hash(lines.as_bytes()).to_string() }))
            .as_bytes(),
    )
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
