//! Doubles of Microsoft Graph and Google Drive, written from their API documents. The real services have not been asked.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

use super::contract::{Manner, Remote, holds_for};
use super::feishu::docx;
use super::shelf::{Note, Shelf, page_of};
use super::wire::{Asked, Wire, fields};
use super::*;

/// A file's id is its name, and `cedar` lies in the folder `inner`.
struct Drive {
    is_google: bool,
    shelf: Shelf,
    wire: Wire,
}

fn children(shelf: &Shelf, id: &str, folder: Value, file: impl Fn(Note) -> Value) -> Vec<Value> {
    let is_inner = id == "inner";
    let notes = shelf.all().into_iter().filter(|note| (note.name == "cedar") == is_inner);
    Some(folder).filter(|_| !is_inner).into_iter().chain(notes.map(file)).collect()
}

fn token(is_right: bool) -> Response {
    match is_right {
        true => Json(json!({ "token_type": "Bearer", "access_token": "t-1", "expires_in": 3599 }))
            .into_response(),
        false => {
            (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" }))).into_response()
        }
    }
}

fn graph(shelf: &Shelf, asked: &Asked) -> Response {
    let (form, parts) = (fields(&asked.body), asked.parts());
    match &parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["example.com", "oauth2", "v2.0", "token"] => token(
            form["grant_type"] == "client_credentials"
                && form["scope"] == format!("{}/.default", asked.origin())
                && form["client_secret"] == SECRET,
        ),
        ["signed", id] => shelf.get(id).unwrap().text.into_response(),
        _ if asked.header("authorization") != "Bearer t-1" => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        ["v1.0", "drives", "b!1", "root:", "Team", "手册"] => {
            Json(json!({ "id": "top", "name": "手册", "folder": {} })).into_response()
        }
        ["v1.0", "drives", "b!1", "items", id, "children"] => {
            let file = |Note { name, text, version }| {
                json!({
                    "id": name, "name": format!("{name}.md"), "size": text.len(), "file": { "mimeType": "text/markdown" },
                    "cTag": format!("\"c:{{{name}}},{version}\""), "lastModifiedDateTime": "2026-03-05T08:00:00Z",
                    "webUrl": format!("https://example.sharepoint.com/{name}.md"),
                })
            };
            let all =
                children(shelf, id, json!({ "id": "inner", "name": "inner", "folder": {} }), file);
            let (value, next) = page_of(&all, asked.parameter("$skiptoken"));
            let next =
                next.map(|next| format!("{}{}?$skiptoken={next}", asked.origin(), asked.path));
            Json(json!({ "value": value, "@odata.nextLink": next })).into_response()
        }
        ["v1.0", "drives", "b!1", "items", id, "content"] => {
            Redirect::to(&format!("/signed/{id}")).into_response()
        }
        _ => (StatusCode::NOT_FOUND, Json(json!({ "error": { "code": "itemNotFound" } })))
            .into_response(),
    }
}

/// `birch` is one of Google's own documents.
fn google(shelf: &Shelf, asked: &Asked) -> Response {
    let (form, parts) = (fields(&asked.body), asked.parts());
    let entry = |id: &str, name: &str, kind: &str| {
        json!({
            "id": id, "name": name, "mimeType": kind, "modifiedTime": "2026-03-05T08:00:00.000Z",
            "webViewLink": format!("https://drive.google.com/file/d/{id}/view"),
        })
    };
    match &parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["token"] => {
            token(form["grant_type"] == "refresh_token" && form["refresh_token"] == SECRET)
        }
        _ if asked.header("authorization") != "Bearer t-1" => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        ["drive", "v3", "files", "top"] => Json(json!({ "id": "top" })).into_response(),
        ["drive", "v3", "files"] => {
            let file = |Note { name, text, .. }| {
                if name == "birch" {
                    return entry(&name, &name, "application/vnd.google-apps.document");
                }
                let mut file = entry(
                    &name,
                    &format!("{}.md", name.trim_end_matches("-twin")),
                    "text/markdown",
                );
                file["md5Checksum"] = json!(blake3::hash(text.as_bytes()).to_string()[..32]);
                file["size"] = json!(text.len().to_string());
                file
            };
            let (search, folder) =
                (asked.parameter("q").unwrap(), "application/vnd.google-apps.folder");
            let id = search.strip_suffix("' in parents and trashed = false").unwrap();
            let all = children(shelf, &id[1..], entry("inner", "inner", folder), file);
            let (files, next) = page_of(&all, asked.parameter("pageToken"));
            Json(json!({ "files": files, "nextPageToken": next, "incompleteSearch": false }))
                .into_response()
        }
        ["drive", "v3", "files", "birch", "export"]
            if asked.query.ends_with("wordprocessingml.document") =>
        {
            docx(&shelf.get("birch").unwrap().text).into_response()
        }
        ["drive", "v3", "files", id] if *id != "birch" && asked.query.contains("alt=media") => {
            shelf.get(id).unwrap().text.into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

impl Drive {
    async fn start(is_google: bool) -> Self {
        let (shelf, reply) = (Shelf::default(), if is_google { google } else { graph });
        let served = shelf.clone();
        let is_download = |asked: &Asked| {
            asked.path.ends_with("/content")
                || asked.path.ends_with("/export")
                || asked.query.contains("alt=media")
        };
        Self {
            is_google,
            shelf,
            wire: Wire::to_double(is_download, move |asked| reply(&served, asked)).await,
        }
    }
}

impl Remote for Drive {
    fn spec(&self) -> Value {
        let url = self.wire.url("");
        match self.is_google {
            true => json!({
                "type": "google_drive", "folder": "top", "url": url, "login_url": self.wire.url("token"),
                "credentials": { "client_id": "app", "client_secret": "unchecked", "refresh_token": SECRET },
            }),
            false => json!({
                "type": "onedrive", "tenant": "example.com", "drive": "b!1", "folder": "/Team/手册", "url": url,
                "login_url": url, "credentials": { "client_id": "app", "client_secret": SECRET },
            }),
        }
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        self.shelf.set(name, text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        Manner::Api {
            empty_page: Some(if self.is_google { r#"{"files": []}"# } else { r#"{"value": []}"# }),
        }
    }
}

#[tokio::test]
async fn a_double_of_onedrive_keeps_the_contract() {
    holds_for(&Drive::start(false).await).await;
}

#[tokio::test]
async fn a_double_of_google_drive_keeps_the_contract() {
    holds_for(&Drive::start(true).await).await;
}

#[tokio::test]
async fn a_service_account_signs_its_claim_and_two_files_may_share_a_name() {
    let (drive, key) = (Drive::start(true).await, RsaKeyPair::generate(KeySize::Rsa2048).unwrap());
    drive.set("a", Some("About pumps.")).await;
    drive.set("a-twin", Some("About valves.")).await;
    let public = key.public_key().as_ref().to_vec();
    let login = Wire::to_double(
        |_| false,
        move |asked| {
            let form = fields(&asked.body);
            let (signed, signature) = form["assertion"].rsplit_once('.').unwrap();
            let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
            let claims: Value =
                serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
            let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &public);
            token(
                public.verify(signed.as_bytes(), &decode(signature)).is_ok()
                    && claims["iss"] == "bot@example.com"
                    && text(&claims["scope"]).ends_with("/drive.readonly"),
            )
        },
    )
    .await;
    let encoded = BASE64_STANDARD.encode(key.as_der().unwrap().as_ref());
    let pem = format!("-----BEGIN PRIVATE KEY-----\\n{encoded}\n-----END PRIVATE KEY-----\n");
    let mut spec = drive.spec();
    spec["login_url"] = json!(login.url("token"));
    spec["credentials"] = json!({ "client_email": "bot@example.com", "private_key": pem });
    let followed = Followed::reaching(&[&drive.wire.host, &login.host], spec).await;
    assert_eq!(sync(&followed.base()).await, ["added far/(a-twin) a.md", "added far/a.md"]);
    assert_eq!(login.reset().len(), 1);
}
