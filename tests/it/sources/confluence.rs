//! A double of Confluence, Cloud or Data Center, written from its REST documents and clients. No real site has been asked.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use parking_lot::Mutex;

use super::contract::{Manner, Remote, holds_for};
use super::shelf::{Note, Shelf, page_of};
use super::wire::{Asked, Wire, basic};
use super::*;

/// A page's id is its name. A note whose name has a dot is an attachment of the page before the dot.
/// The place `OPS` holds the space's own viewers, who are everybody unless it is set.
#[derive(Clone)]
struct Space {
    is_cloud: bool,
    shelf: Shelf,
    places: Arc<Mutex<HashMap<&'static str, Place>>>,
}

#[derive(Clone, Default)]
struct Place {
    ancestors: &'static [&'static str],
    users: &'static [&'static str],
    groups: &'static [&'static str],
    /// Whether the source may not read its restrictions.
    is_hidden: bool,
}

struct Confluence {
    space: Space,
    wire: Wire,
}

impl Space {
    fn reply(&self, asked: &Asked) -> Response {
        let key = if self.is_cloud {
            basic("bot@example.com", SECRET)
        } else {
            format!("Bearer {SECRET}")
        };
        let is_signed_in = asked.header("authorization") == key;
        let parts = asked.parts();
        match (&parts.iter().map(String::as_str).collect::<Vec<_>>()[1..], self.is_cloud) {
            (["media", name], true) => self.shelf.get(name).unwrap().text.into_response(),
            (_, true) if !is_signed_in => StatusCode::UNAUTHORIZED.into_response(),
            (["rest", "api", "user", "current"], _) => {
                Json(json!({ "type": if is_signed_in { "known" } else { "anonymous" } }))
                    .into_response()
            }
            (["rest", "api", "content", "search"], _) => self.search(asked),
            (["rest", "api", "content", id, "restriction", "byOperation", "read"], _) => {
                self.restriction(id).map(Json).ok_or(StatusCode::NOT_FOUND).into_response()
            }
            (["rest", "api", "space", "OPS"], true) => {
                Json(json!({ "key": "OPS", "permissions": self.permissions() })).into_response()
            }
            (["rest", "api", "space", "OPS", "permissions"], false) => self
                .permissions()
                .map(Json)
                .ok_or(StatusCode::INTERNAL_SERVER_ERROR)
                .into_response(),
            (["rest", "api", "user"], false) => {
                Json(self.user(&asked.parameter("key").unwrap()["key-".len()..])).into_response()
            }
            (["rest", "api", "user", "memberof"], _) => {
                let user =
                    asked.parameter(if self.is_cloud { "accountId" } else { "username" }).unwrap();
                let groups =
                    if user.contains("ann") { &["staff", "all", "HR Team"][..] } else { &[] };
                self.page(
                    asked,
                    groups.iter().map(|name| json!({ "type": "group", "name": name })).collect(),
                )
            }
            (["rest", "api", "content", _, "child", "attachment", id, "download"], true) => {
                Redirect::to(&format!("/wiki/media/{}", &id["att".len()..])).into_response()
            }
            (["download", "attachments", _, name], false) => {
                self.shelf.get(name).unwrap().text.into_response()
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }

    fn search(&self, asked: &Asked) -> Response {
        let (query, expand) = (asked.parameter("cql").unwrap(), asked.parameter("expand").unwrap());
        let is_found = |note: &Note| match query.strip_prefix("id = ") {
            Some(id) => note.name == id,
            None => {
                query.contains("space = \"OPS\"")
                    && note.name.contains('.') == query.contains("attachment")
            }
        };
        let found = self.shelf.all().into_iter().filter(is_found);
        self.page(asked, found.map(|note| self.content(&note, &expand)).collect())
    }

    fn page(&self, asked: &Asked, all: Vec<Value>) -> Response {
        let position = if self.is_cloud { "cursor" } else { "start" };
        let (results, next) = page_of(&all, asked.parameter(position));
        let mut page =
            json!({ "size": results.len(), "results": results, "_links": { "context": "/wiki" } });
        if let Some(next) = next {
            let query = asked.query.split(&format!("&{position}=")).next().unwrap();
            page["_links"]["next"] =
                json!(format!("{}?{query}&{position}={next}", &asked.path["/wiki".len()..]));
        }
        if !self.is_cloud {
            page["totalSize"] = json!(all.len());
        }
        Json(page).into_response()
    }

    fn content(&self, Note { name, text, version }: &Note, expand: &str) -> Value {
        let mut content = json!({
            "id": name, "title": format!("R&D <{name}>"), "_links": { "webui": format!("/spaces/OPS/pages/{name}") },
            "version": { "number": version, "when": "2026-03-05T16:00:00.000+08:00" },
        });
        if let Some((page, _)) = name.split_once('.') {
            (content["id"], content["title"]) = (json!(format!("att{name}")), json!(name));
            (content["container"], content["extensions"]) =
                (json!({ "id": page }), json!({ "fileSize": text.len() }));
            content["_links"]["download"] =
                json!(format!("/download/attachments/{page}/{name}?api=v2"));
        }
        if expand.contains("ancestors") {
            content["ancestors"] =
                self.place(name).ancestors.iter().map(|id| json!({ "id": id })).collect();
        }
        if expand.contains("restrictions.read.restrictions.user") {
            content["restrictions"] = json!({ "read": self.restriction(name) });
        }
        if expand.contains("body.export_view") {
            content["body"] = json!({ "export_view": { "value": format!("<p>{text}</p>") } });
        }
        content
    }

    fn restriction(&self, id: &str) -> Option<Value> {
        let place = Some(self.place(id)).filter(|place| !place.is_hidden)?;
        let users = Vec::from_iter(place.users.iter().map(|name| self.user(name)));
        let groups = Vec::from_iter(
            place.groups.iter().map(|name| json!({ "type": "group", "name": name })),
        );
        Some(
            json!({ "operation": "read", "restrictions": { "user": { "results": users }, "group": { "results": groups } } }),
        )
    }

    /// Everybody may also comment, which lets nobody in.
    fn permissions(&self) -> Option<Vec<Value>> {
        let everybody = Place { groups: &["confluence-users"], ..Place::default() };
        let place = self.places.lock().get("OPS").cloned().unwrap_or(everybody);
        let permission = |(operation, target): (&str, &str), kind: &str, name: &str| {
            let named = json!({ "type": kind, "name": name });
            let subject = match (kind, self.is_cloud) {
                ("user", true) => self.user(name),
                ("user", false) => json!({ "type": kind, "userKey": format!("key-{name}") }),
                _ => named,
            };
            match self.is_cloud {
                true => json!({
                    "operation": { "operation": operation, "targetType": target },
                    "subjects": { kind: { "results": [subject] } }, "anonymousAccess": false,
                }),
                false => {
                    json!({ "operation": { "operationKey": operation, "targetType": target }, "subject": subject })
                }
            }
        };
        let users = place.users.iter().map(|name| permission(("read", "space"), "user", name));
        let groups = place.groups.iter().map(|name| permission(("read", "space"), "group", name));
        let comments = permission(("create", "comment"), "group", "confluence-users");
        (!place.is_hidden).then(|| users.chain(groups).chain([comments]).collect())
    }

    fn user(&self, name: &str) -> Value {
        match (self.is_cloud, name) {
            (false, _) => json!({ "type": "known", "username": format!("{name}@Example.com") }),
            (true, "shy") => {
                json!({ "type": "known", "accountId": "5b10:shy", "email": "", "publicName": "ann" })
            }
            (true, _) => {
                json!({ "type": "known", "accountId": format!("5b10:{name}"), "email": format!("{name}@Example.com") })
            }
        }
    }

    fn place(&self, id: &str) -> Place {
        self.places.lock().get(id).cloned().unwrap_or_default()
    }
}

impl Confluence {
    async fn start(is_cloud: bool) -> Self {
        let space = Space { is_cloud, shelf: Shelf::default(), places: Arc::default() };
        let served = space.clone();
        let is_download =
            |asked: &Asked| asked.query.contains("export_view") || asked.path.contains("download");
        Self { space, wire: Wire::to_double(is_download, move |asked| served.reply(asked)).await }
    }

    fn place(&self, id: &'static str, place: Place) {
        self.space.places.lock().insert(id, place);
    }
}

impl Remote for Confluence {
    fn spec(&self) -> Value {
        let (path, credentials) = match self.space.is_cloud {
            true => ("", json!({ "email": "bot@example.com", "token": SECRET })),
            false => ("wiki/", json!({ "token": SECRET })),
        };
        json!({ "type": "confluence", "url": self.wire.url(path), "spaces": ["OPS"], "credentials": credentials })
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        self.space.shelf.set(name, text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        Manner::Api { empty_page: Some(r#"{"results": [], "size": 0, "_links": {}}"#) }
    }
}

#[tokio::test]
async fn a_double_of_confluence_cloud_keeps_the_contract() {
    holds_for(&Confluence::start(true).await).await;
}

#[tokio::test]
async fn a_double_of_confluence_data_center_keeps_the_contract() {
    holds_for(&Confluence::start(false).await).await;
}

#[tokio::test]
async fn restrictions_become_readers_and_change_without_an_embedding() {
    for is_cloud in [true, false] {
        let wiki = Confluence::start(is_cloud).await;
        for name in ["open", "pay", "bonus", "orphan", "under"] {
            wiki.set(name, Some("A page.")).await;
        }
        wiki.set("under.txt", Some("The raise is nine percent.")).await;
        let (open, hr) = (Place::default(), &["HR Team"]);
        wiki.place("pay", Place { users: &["cy"], groups: hr, ..open.clone() });
        wiki.place("under", Place { ancestors: &["open", "pay"], ..open.clone() });
        wiki.place(
            "bonus",
            Place { ancestors: &["pay"], users: &["ann", "bo"], groups: &["all"], ..open.clone() },
        );
        wiki.place("orphan", Place { ancestors: &["draft"], ..open.clone() });
        wiki.place("draft", Place { is_hidden: true, ..open.clone() });
        let followed = Followed::reaching(&[&wiki.wire.host], wiki.spec()).await;
        let base = followed.base();
        let of = async |path: &str| readers(&base, &format!("far/OPS/{path}")).await;
        assert_eq!(base.run("sync", json!({})).await["result"]["closed"], 1);
        let of_pay = json!(["group:hr team", "user:cy@example.com"]);
        assert_eq!([of("open").await, of("orphan").await], [Value::Null, json!([])]);
        assert_eq!(of("bonus").await, json!(["user:ann@example.com"]));
        for path in ["pay", "under", "under/under.txt"] {
            assert_eq!(of(path).await, of_pay, "{path}");
        }
        assert_eq!(holding(&base, "raise").await, ["far/OPS/under/under.txt"]);
        let page = base.document("far/OPS/pay").await;
        assert_eq!(
            [&page["title"], &page["metadata"]["source_modified"]],
            ["R&D <pay>", "2026-03-05T08:00:00Z"]
        );
        assert_eq!(page["metadata"]["source_url"], wiki.wire.url("wiki/spaces/OPS/pages/pay"));

        let calls = followed.embedder.double.calls().len();
        wiki.wire.reset();
        wiki.place("pay", open.clone());
        wiki.place("open", Place { groups: &["staff"], ..open.clone() });
        let changed = ["bonus", "open", "pay", "under", "under/under.txt"];
        assert_eq!(sync(&base).await, changed.map(|path| format!("changed far/OPS/{path}")));
        assert_eq!(
            [of("pay").await, of("under/under.txt").await],
            [Value::Null, json!(["group:staff"])]
        );
        assert_eq!(followed.embedder.double.calls().len(), calls);
        assert!(!wiki.wire.reset().iter().any(|asked| asked.is_download));
    }
}

#[tokio::test]
async fn a_private_space_stays_private_and_one_whose_viewers_are_untold_is_not_taken_in() {
    for is_cloud in [true, false] {
        let wiki = Confluence::start(is_cloud).await;
        for name in ["plain", "pay"] {
            wiki.set(name, Some("A page.")).await;
        }
        wiki.place("pay", Place { users: &["ann", "bo", "cy"], ..Place::default() });
        wiki.place("OPS", Place { is_hidden: true, ..Place::default() });
        let followed = Followed::reaching(&[&wiki.wire.host], wiki.spec()).await;
        let base = followed.base();
        let message = failing_sync(&base, json!({}), "source_unavailable").await;
        assert!(message.contains("`open_spaces`"), "{message}");
        assert_eq!(ids(&base).await, NOTHING);

        wiki.place("OPS", Place { users: &["cy"], groups: &["HR Team"], ..Place::default() });
        sync(&base).await;
        assert_eq!(
            [readers(&base, "far/OPS/plain").await, readers(&base, "far/OPS/pay").await],
            [
                json!(["group:hr team", "user:cy@example.com"]),
                json!(["user:ann@example.com", "user:cy@example.com"])
            ]
        );

        wiki.place("OPS", Place { is_hidden: true, ..Place::default() });
        let mut spec = wiki.spec();
        spec["open_spaces"] = json!(["OPS"]);
        put(&base, "sources/far", spec).await.expect(200);
        sync(&base).await;
        assert_eq!(readers(&base, "far/OPS/plain").await, Value::Null);
        assert_eq!(list(&readers(&base, "far/OPS/pay").await).len(), 3);
    }
}

#[tokio::test]
async fn a_restriction_holds_whatever_else_goes_wrong_and_under_the_sources_own_readers() {
    let wiki = Confluence::start(true).await;
    for name in ["a", "b", "c", "d", "pay"] {
        wiki.set(name, Some("A page.")).await;
    }
    let followed = Followed::reaching(&[&wiki.wire.host], wiki.spec()).await;
    let (base, mut spec) = (followed.base(), wiki.spec());
    sync(&base).await;
    wiki.set("pay", Some("An edited page.")).await;
    wiki.place("pay", Place { users: &["shy"], ..Place::default() });
    ["b", "c", "d"].iter().for_each(|name| wiki.space.shelf.set(name, None));
    failing_sync(&base, json!({}), "needs_force").await;
    assert_eq!(readers(&base, "far/OPS/pay").await, json!([]));

    spec["people"] = json!({ "5B10:shy": "user:Li" });
    put(&base, "sources/far", spec.clone()).await.expect(200);
    base.run("sync", json!({ "force": true })).await;
    for (own, of_pay) in [
        (json!(["group:ops"]), json!([])),
        (json!(["group:ops", "user:li"]), json!(["user:li"])),
        (Value::Null, json!(["user:li"])),
    ] {
        spec["readers"] = own.clone();
        put(&base, "sources/far", spec.clone()).await.expect(200);
        assert_eq!(
            [readers(&base, "far/OPS/a").await, readers(&base, "far/OPS/pay").await],
            [own, of_pay]
        );
    }

    spec["spaces"] = json!(["OPS\" or space != \"X"]);
    put(&base, "sources/far", spec).await.expect_problem(400, "invalid_request");
}
