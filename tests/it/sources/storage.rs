//! Buckets and WebDAV. `rclone` is the real server; doubles stand in for lists in small pages.

use std::process::{Command, Stdio};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::contract::{Manner, Remote, holds_for, set_file};
use super::shelf::{Shelf, page_of};
use super::wire::{Asked, Fault, Target, Wire};
use super::*;
use crate::support::{Running, eventually, provided};

/// Serves `top/shelf/共享 files`.
struct Rclone {
    protocol: &'static str,
    top: TempDir,
    wire: Wire,
    _process: Running,
}

fn is_download(asked: &Asked) -> bool {
    asked.method == Method::GET && asked.parameter("list-type").is_none()
}

impl Rclone {
    async fn start(protocol: &'static str) -> Self {
        let top = TempDir::new().unwrap();
        let (log, served) = (top.path().join("log"), top.path().join("top"));
        std::fs::create_dir_all(served.join("shelf/共享 files")).unwrap();
        std::fs::write(served.join("shelf/beside.md"), "Not in the source.").unwrap();
        let mut command = Command::new(provided("TEST_RCLONE"));
        command.args(["serve", protocol, "--addr=127.0.0.1:0", "--config=", "--dir-cache-time=0"]);
        match protocol {
            "s3" => command.arg(format!("--auth-key=reader,{SECRET}")),
            _ => command.args(["--user=reader", "--pass", SECRET]),
        };
        command.arg(served).stdin(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        let (process, mut port) = (Running(command.spawn().unwrap()), None);
        eventually("rclone serves", async || {
            let log = std::fs::read_to_string(&log).unwrap();
            let rest =
                log.split_once("http://127.0.0.1:").and_then(|(_, rest)| rest.split_once('/'));
            port = rest.map(|(port, _)| port.to_owned());
            port.is_some()
        })
        .await;
        let wire =
            Wire::to_server(is_download, format!("http://127.0.0.1:{}", port.unwrap())).await;
        Self { protocol, top, wire, _process: process }
    }

    fn folder(&self) -> PathBuf {
        self.top.path().join("top/shelf/共享 files")
    }
}

impl Remote for Rclone {
    fn spec(&self) -> Value {
        match self.protocol {
            "s3" => json!({
                "type": "s3", "endpoint": self.wire.url(""), "bucket": "shelf", "prefix": "共享 files",
                "credentials": { "access_key": "reader", "secret_key": SECRET },
            }),
            _ => json!({
                "type": "webdav", "url": self.wire.url("shelf/共享 files"),
                "credentials": { "user": "reader", "password": SECRET },
            }),
        }
    }

    /// One of them lies in a folder of its own.
    async fn set(&self, name: &str, text: Option<&str>) {
        set_file(&self.folder(), &name.replace("cedar", "inner/cedar"), text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }
}

#[tokio::test]
#[ignore = "needs TEST_RCLONE"]
async fn s3_keeps_the_contract() {
    holds_for(&Rclone::start("s3").await).await;
}

#[tokio::test]
#[ignore = "needs TEST_RCLONE"]
async fn webdav_keeps_the_contract() {
    holds_for(&Rclone::start("webdav").await).await;
}

#[tokio::test]
#[ignore = "needs TEST_RCLONE"]
async fn patterns_and_odd_names_work_as_in_a_folder() {
    for protocol in ["s3", "webdav"] {
        let server = Rclone::start(protocol).await;
        for name in ["a+b & 100% #1?", "法务/合同 1", "x/drafts/c", ".hidden/d", "~$lock"] {
            server.set(name, Some("A note.")).await;
        }
        let mut spec = server.spec();
        spec["exclude"] = json!(["drafts"]);
        let followed = Followed::reaching(&[&server.wire.host], spec).await;
        let base = followed.base();
        assert_eq!(sync(&base).await, ["added far/a+b & 100% #1?.md", "added far/法务/合同 1.md"]);
        let metadata = &base.document("far/a+b & 100% #1?.md").await["metadata"];
        assert!(text(&metadata["source_url"]).ends_with("%20files/a+b%20&%20100%25%20%231%3F.md"));
        assert!(text(&metadata["source_modified"]).ends_with('Z'));
    }
}

#[tokio::test]
#[ignore = "needs TEST_RCLONE"]
async fn objects_that_move_need_no_force_and_stay_until_they_have_arrived() {
    let server = Rclone::start("s3").await;
    server.set("old/a", Some("About pumps.")).await;
    server.set("old/b", Some("About valves.")).await;
    let followed = Followed::reaching(&[&server.wire.host], server.spec()).await;
    let base = followed.base();
    sync(&base).await;
    std::fs::rename(server.folder().join("old"), server.folder().join("new")).unwrap();
    for fault in [Fault::Status(500), Fault::Body("")] {
        server.wire.bring(Target::Downloads, fault);
        assert_eq!(base.run("sync", json!({})).await["result"]["failed"], 2);
        assert_eq!(ids(&base).await, ["far/old/a.md", "far/old/b.md"]);
    }
    server.wire.reset();
    sync(&base).await;
    assert_eq!(ids(&base).await, ["far/new/a.md", "far/new/b.md"]);
    assert_eq!(followed.embedder.calls_with("pumps"), 1);
}

/// A double of a bucket that lists in pages, as S3 and OSS do. It checks the key's name, and no signature.
struct PagedBucket {
    kind: &'static str,
    shelf: Shelf,
    wire: Wire,
}

impl PagedBucket {
    async fn start(kind: &'static str) -> Self {
        let shelf = Shelf::default();
        let served = shelf.clone();
        let wire = Wire::to_double(is_download, move |asked| Self::reply(&served, asked)).await;
        Self { kind, shelf, wire }
    }

    fn reply(shelf: &Shelf, asked: &Asked) -> Response {
        let key = asked.header("authorization");
        if !key.is_empty() && !key.contains(SECRET) {
            let error = "<Error><Code>InvalidAccessKeyId</Code></Error>";
            return (StatusCode::FORBIDDEN, error).into_response();
        }
        if is_download(asked) {
            return shelf.get(&asked.parts()[1].replace(".md", "")).unwrap().text.into_response();
        }
        let (notes, next) = page_of(&shelf.all(), asked.parameter("continuation-token"));
        let mut xml = format!("<ListBucketResult><IsTruncated>{}</IsTruncated>", next.is_some());
        for note in notes {
            xml += &format!(
                "<Contents><Key>{0}.md</Key><LastModified>2026-03-05T08:00:00.000Z</LastModified>\
                 <ETag>\"{0}{1}\"</ETag><Size>{2}</Size></Contents>",
                note.name,
                note.version,
                note.text.len()
            );
        }
        xml.extend(
            next.map(|next| format!("<NextContinuationToken>{next}</NextContinuationToken>")),
        );
        (xml + "</ListBucketResult>").into_response()
    }
}

impl Remote for PagedBucket {
    fn spec(&self) -> Value {
        let credentials = json!({ "access_key": SECRET, "secret_key": "unchecked" });
        json!({ "type": self.kind, "endpoint": self.wire.url(""), "bucket": "shelf", "credentials": credentials })
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        self.shelf.set(name, text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        let empty = "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";
        Manner::Api { empty_page: Some(empty) }
    }
}

#[tokio::test]
async fn a_double_of_s3_with_small_pages_keeps_the_contract() {
    holds_for(&PagedBucket::start("s3").await).await;
}

#[tokio::test]
async fn a_double_of_oss_keeps_the_contract() {
    holds_for(&PagedBucket::start("oss").await).await;
}

#[tokio::test]
async fn the_keys_of_the_machine_are_never_used() {
    let bucket = PagedBucket::start("s3").await;
    bucket.set("a", Some("A public note.")).await;
    let ambient = [("AWS_ACCESS_KEY_ID", "ambient"), ("AWS_SECRET_ACCESS_KEY", "ambient")];
    let followed = Followed::with(&[&ambient[..], &[(ALLOWED, &bucket.wire.host)]].concat()).await;
    let (base, mut spec) = (followed.base(), bucket.spec());
    spec["credentials"] = json!({ "access_key": "", "secret_key": "" });
    put(&base, "sources/far", spec.clone()).await.expect(200);
    assert_eq!(sync(&base).await, ["added far/a.md"]);
    assert!(bucket.wire.reset().iter().all(|asked| asked.header("authorization").is_empty()));
    spec["type"] = json!("oss");
    let refusal = put(&base, "sources/far", spec).await.expect_problem(400, "invalid_request");
    assert!(refusal.contains("`access_key` and `secret_key`"), "{refusal}");
}

#[tokio::test]
async fn a_double_of_nutstore_is_followed_through_its_pages() {
    let shelf = Shelf::default();
    ["a", "b", "c", "d", "e"].iter().for_each(|name| shelf.set(name, Some("A note.")));
    let wire = Wire::to_double(is_download, move |asked| {
        if is_download(asked) {
            return "A note.".into_response();
        }
        let entry = |name: &str, kind: &str| {
            format!(
                "<d:response><d:href>{}/dav/me%40x/{name}</d:href><d:propstat><d:prop>\
                 <d:resourcetype>{kind}</d:resourcetype><d:getcontentlength>7</d:getcontentlength>\
                 <d:getlastmodified>Thu, 05 Mar 2026 08:00:00 GMT</d:getlastmodified></d:prop>\
                 <d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>",
                asked.origin()
            )
        };
        let files = shelf.all().into_iter().map(|note| entry(&format!("{}.md", note.name), ""));
        let all = Vec::from_iter([entry("", "<d:collection/>")].into_iter().chain(files));
        let (entries, next) = page_of(&all, asked.parameter("mk"));
        let link = next.map(|next| {
            [("link", format!("<{}{}?mk={next}>; rel=\"next\"", asked.origin(), asked.path))]
        });
        let xml = format!("<d:multistatus xmlns:d=\"DAV:\">{}</d:multistatus>", entries.concat());
        (StatusCode::MULTI_STATUS, link, xml).into_response()
    })
    .await;
    let spec = json!({ "type": "webdav", "url": wire.url("dav/me@x") });
    let followed = Followed::reaching(&[&wire.host], spec).await;
    sync(&followed.base()).await;
    assert_eq!(
        ids(&followed.base()).await,
        ["a", "b", "c", "d", "e"].map(|name| format!("far/{name}.md"))
    );
}
