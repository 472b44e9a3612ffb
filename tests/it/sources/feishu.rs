//! A double of Feishu, written from its API documents and its official SDK. The real service has not been asked.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::contract::{Manner, Remote, holds_for};
use super::shelf::{Note, Shelf, page_of};
use super::wire::{Asked, Wire};
use super::*;
use crate::support::files;

/// A note's token is its name. One whose name has a dot is an attachment of the document before the dot.
#[derive(Clone, Default)]
struct Tenant {
    shelf: Shelf,
    /// The collaborators of each document whose link is closed. `None` if the app may not ask.
    closed: Arc<Mutex<HashMap<&'static str, Option<Value>>>>,
    /// An export is under way when it is first asked for.
    asked_for: Arc<Mutex<HashSet<String>>>,
}

struct Feishu {
    is_wiki: bool,
    tenant: Tenant,
    wire: Wire,
}

fn data(data: Value) -> Response {
    Json(json!({ "code": 0, "msg": "success", "data": data })).into_response()
}

fn refusal(status: StatusCode, code: u32) -> Response {
    (status, Json(json!({ "code": code, "msg": "refused" }))).into_response()
}

fn paged(asked: &Asked, all: &[Value], (list, token): (&str, &str)) -> Response {
    let (items, next) = page_of(all, asked.parameter("page_token"));
    data(json!({ list: items, "has_more": next.is_some(), token: next.unwrap_or_default() }))
}

pub fn docx(text: &str) -> Vec<u8> {
    let office = "http://schemas.openxmlformats.org";
    let types = format!(
        "<Types xmlns='{office}/package/2006/content-types'><Override PartName='/word/document.xml' \
         ContentType='application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml'/></Types>"
    );
    let relations = format!(
        "<Relationships xmlns='{office}/package/2006/relationships'><Relationship Id='r' Target='word/document.xml' \
         Type='{office}/officeDocument/2006/relationships/officeDocument'/></Relationships>"
    );
    let body = format!(
        "<w:document xmlns:w='{office}/wordprocessingml/2006/main'><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>"
    );
    let parts = [
        ("[Content_Types].xml", &types),
        ("_rels/.rels", &relations),
        ("word/document.xml", &body),
    ];
    files::zip(&parts.map(|(name, xml)| (name, xml.as_bytes())))
}

impl Tenant {
    fn reply(&self, asked: &Asked) -> Response {
        let body: Value = serde_json::from_slice(&asked.body).unwrap_or_default();
        let note = |token: &str| self.shelf.get(token).unwrap().text;
        let parts = asked.parts();
        match &parts.iter().map(String::as_str).collect::<Vec<_>>()[1..] {
            ["auth", "v3", "tenant_access_token", "internal"] if body["app_secret"] == SECRET => {
                Json(json!({ "code": 0, "tenant_access_token": "t-1", "expire": 7200 }))
                    .into_response()
            }
            ["auth", ..] => refusal(StatusCode::OK, 10014),
            _ if asked.header("authorization") != "Bearer t-1" => {
                refusal(StatusCode::BAD_REQUEST, 99991663)
            }
            ["wiki", "v2", "spaces", "7001", "nodes"] => {
                paged(asked, &self.nodes(asked), ("items", "page_token"))
            }
            ["wiki", "v2", "spaces", "7001", "members"] => {
                let member = |(kind, id, role)| json!({ "member_type": kind, "member_id": id, "member_role": role });
                let members = [
                    ("openid", "ou_boss", "admin"),
                    ("openchat", "oc_1", "member"),
                    ("openid", "ou_ann", "member"),
                ];
                paged(asked, &members.map(member), ("items", "page_token"))
            }
            ["drive", "v1", "files"] => {
                paged(asked, &self.files(asked), ("files", "next_page_token"))
            }
            ["drive", _, "permissions", token, what] => self.sharing(asked, token, what),
            ["contact", "v3", "users", "ou_outsider"] => refusal(StatusCode::BAD_REQUEST, 41050),
            ["contact", "v3", "users", id] => data(
                json!({ "user": { "email": format!("{}@example.com", &id[3..]), "enterprise_email": "" } }),
            ),
            ["docx", "v1", "documents", token, "blocks"] => {
                let own = self
                    .shelf
                    .all()
                    .into_iter()
                    .filter(|file| file.name.starts_with(&format!("{token}.")));
                let files = own.map(|file| json!({ "block_type": 23, "file": { "token": file.name, "name": file.name } }));
                let blocks = Vec::from_iter([json!({ "block_type": 1 })].into_iter().chain(files));
                paged(asked, &blocks, ("items", "page_token"))
            }
            ["drive", "v1", "export_tasks"]
                if body["type"] == "docx" && body["file_extension"] == "docx" =>
            {
                data(json!({ "ticket": body["token"] }))
            }
            ["drive", "v1", "export_tasks", ticket]
                if asked.parameter("token").as_deref() == Some(ticket) =>
            {
                let is_under_way = self.asked_for.lock().insert(ticket.to_string());
                let (status, file) = if is_under_way { (2, "") } else { (0, *ticket) };
                data(json!({ "result": { "job_status": status, "file_token": file } }))
            }
            ["drive", "v1", "export_tasks", "file", token, "download"] => {
                docx(&note(token)).into_response()
            }
            ["drive", "v1", "files" | "medias", token, "download"] => note(token).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }

    /// `cedar` lies under `alder` in the wiki, and in a folder of its own in the drive.
    fn documents(&self, is_inner: bool) -> impl Iterator<Item = Note> {
        let is_nested = self.shelf.get("alder").is_some();
        let lies_here = move |note: &Note| (is_nested && note.name == "cedar") == is_inner;
        self.shelf.all().into_iter().filter(|note| !note.name.contains('.')).filter(lies_here)
    }

    fn nodes(&self, asked: &Asked) -> Vec<Value> {
        let node = |Note { name, version, .. }| {
            json!({
                "node_token": format!("wik{name}"), "obj_token": name, "node_type": "origin", "owner": "ou_owner",
                "obj_type": if name == "map" { "mindnote" } else { "docx" }, "title": format!("关于 {name}"),
                "has_child": name == "alder", "obj_edit_time": (1_772_697_600 + version).to_string(),
                "url": format!("https://example.feishu.cn/wiki/wik{name}"),
            })
        };
        self.documents(asked.parameter("parent_node_token").is_some()).map(node).collect()
    }

    fn files(&self, asked: &Asked) -> Vec<Value> {
        let file = |Note { name, version, .. }| {
            json!({
                "token": name, "name": format!("{name}.md"), "type": "file", "owner_id": "ou_owner",
                "modified_time": (1_772_697_600 + version).to_string(), "url": format!("https://example.feishu.cn/file/{name}"),
            })
        };
        let is_inner = asked.parameter("folder_token").unwrap() == "fldInner";
        let folder =
            (!is_inner).then(|| json!({ "token": "fldInner", "name": "Inner", "type": "folder" }));
        folder.into_iter().chain(self.documents(is_inner).map(file)).collect()
    }

    fn sharing(&self, asked: &Asked, token: &str, what: &str) -> Response {
        assert_eq!(asked.parameter("type").unwrap() == "wiki", token.starts_with("wik"));
        let link =
            |entity: &str| data(json!({ "permission_public": { "link_share_entity": entity } }));
        match (self.closed.lock().get(token.trim_start_matches("wik")), what) {
            (None, _) => link("tenant_readable"),
            (Some(_), "public") => link("closed"),
            (Some(Some(members)), _) => data(json!({ "items": members })),
            (Some(None), _) => refusal(StatusCode::FORBIDDEN, 1063002),
        }
    }
}

impl Feishu {
    async fn start(is_wiki: bool) -> Self {
        let tenant = Tenant::default();
        let served = tenant.clone();
        let is_download = |asked: &Asked| asked.path.ends_with("/download");
        Self {
            is_wiki,
            tenant,
            wire: Wire::to_double(is_download, move |asked| served.reply(asked)).await,
        }
    }
}

impl Remote for Feishu {
    fn spec(&self) -> Value {
        let (field, place) = if self.is_wiki { ("spaces", "7001") } else { ("folders", "fldTop") };
        let credentials = json!({ "app_id": "cli_1", "app_secret": SECRET });
        json!({ "type": "feishu", "url": self.wire.url(""), field: [place], "credentials": credentials })
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        self.tenant.shelf.set(name, text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        Manner::Api { empty_page: Some(r#"{"code": 0, "data": {"has_more": false}}"#) }
    }
}

#[tokio::test]
async fn a_double_of_a_feishu_wiki_keeps_the_contract() {
    holds_for(&Feishu::start(true).await).await;
}

#[tokio::test]
async fn a_double_of_a_feishu_folder_keeps_the_contract() {
    holds_for(&Feishu::start(false).await).await;
}

#[tokio::test]
async fn sharing_becomes_readers_and_changes_without_a_download() {
    let feishu = Feishu::start(true).await;
    for name in ["open", "pay", "team", "leads", "hidden", "map"] {
        feishu.set(name, Some("一份文档。")).await;
    }
    feishu.set("pay.txt", Some("The raise is nine percent.")).await;
    let member = |kind, id, role| json!({ "member_type": kind, "member_id": id, "type": role, "perm": "view" });
    let of_pay = [
        ("openid", "ou_ann"),
        ("openid", "ou_outsider"),
        ("opendepartmentid", "od-hr"),
        ("openchat", "oc_2"),
    ];
    feishu.tenant.closed.lock().extend([
        ("pay", Some(json!(of_pay.map(|(kind, id)| member(kind, id, "user"))))),
        ("team", Some(json!([member("wikispaceid", "7001", "wiki_space_member")]))),
        ("leads", Some(json!([member("wikispaceid", "7001", "wiki_space_editor")]))),
        ("hidden", None),
    ]);
    let mut spec = feishu.spec();
    spec["people"] = json!({ "od-hr": "group:hr", "owner@example.com": "user:li" });
    let followed = Followed::reaching(&[&feishu.wire.host], spec).await;
    let (base, attachment) = (followed.base(), "far/pay/pay.txt/pay.txt");
    assert_eq!(sync(&base).await.last().unwrap(), "skipped far/map unsupported_media_type");
    for (id, expected) in [
        ("far/open", Value::Null),
        ("far/hidden", json!([])),
        ("far/pay", json!(["group:hr", "user:ann@example.com", "user:li"])),
        (attachment, json!(["group:hr", "user:ann@example.com", "user:li"])),
        ("far/team", json!(["user:ann@example.com", "user:boss@example.com", "user:li"])),
        ("far/leads", json!(["user:boss@example.com", "user:li"])),
    ] {
        assert_eq!(readers(&base, id).await, expected, "{id}");
    }
    assert_eq!(holding(&base, "raise").await, [attachment]);
    assert_eq!(base.document("far/pay").await["title"], "关于 pay");

    let calls = followed.embedder.double.calls().len();
    feishu.wire.reset();
    feishu.tenant.closed.lock().insert("pay", Some(json!([])));
    assert_eq!(
        sync(&base).await[..2],
        ["changed far/pay".to_owned(), format!("changed {attachment}")]
    );
    assert_eq!(readers(&base, attachment).await, json!(["user:li"]));
    assert_eq!(followed.embedder.double.calls().len(), calls);
    let reads = |asked: &Asked| {
        ["blocks", "export", "download"].iter().any(|word| asked.path.contains(word))
    };
    assert!(!feishu.wire.reset().iter().any(reads));
}
