//! Crawls, and pages behind a sign-in, on doubles of web sites.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use parking_lot::Mutex;

use super::contract::{Manner, Remote, holds_for};
use super::shelf::{Shelf, page_of};
use super::wire::{Asked, Wire};
use super::*;

const SIGN_IN: &str = "<title>Sign in</title><form><input name=user><input type=password></form>";

/// Its notes are behind a cookie, and listed by a sitemap and by an index in pages.
struct Intranet {
    is_crawled: bool,
    shelf: Shelf,
    wire: Wire,
}

impl Intranet {
    async fn start(is_crawled: bool) -> Self {
        let shelf = Shelf::default();
        let served = shelf.clone();
        // A crawl must read a page for its links.
        let is_download: fn(&Asked) -> bool = match is_crawled {
            true => |_| false,
            false => {
                |asked| asked.path.contains("note/") && asked.header("if-none-match").is_empty()
            }
        };
        let wire = Wire::to_double(is_download, move |asked| Self::reply(&served, asked)).await;
        Self { is_crawled, shelf, wire }
    }

    fn reply(shelf: &Shelf, asked: &Asked) -> Response {
        if asked.header("cookie") != format!("session={SECRET}") {
            return Redirect::to("/users/sign_in").into_response();
        }
        match &asked.parts().iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["sitemap"] => {
                let address = |name| format!("{}/wiki/note/{name}\n", asked.origin());
                String::from_iter(shelf.all().into_iter().map(|note| address(note.name)))
                    .into_response()
            }
            ["wiki", ""] => {
                let (notes, next) = page_of(&shelf.all(), asked.parameter("from"));
                let links = notes.iter().map(|note| format!("note/{}", note.name));
                let links = links.chain(next.map(|next| format!("?from={next}")));
                let links = String::from_iter(links.map(|to| format!("<a href='{to}'>More</a>")));
                Html(format!("<meta name=robots content=noindex>{links}")).into_response()
            }
            ["wiki", "note", name] if let Some(note) = shelf.get(name) => {
                let tag = format!("\"{}\"", note.version);
                match asked.header("if-none-match") == tag {
                    true => StatusCode::NOT_MODIFIED.into_response(),
                    false => {
                        ([("etag", tag)], Html(format!("<p>{}</p>", note.text))).into_response()
                    }
                }
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

impl Remote for Intranet {
    fn spec(&self) -> Value {
        let credentials = json!({ "Cookie": format!("session={SECRET}") });
        match self.is_crawled {
            true => {
                json!({ "type": "site", "start": self.wire.url("wiki/"), "credentials": credentials })
            }
            false => {
                json!({ "type": "web", "sitemap": self.wire.url("sitemap"), "credentials": credentials })
            }
        }
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        self.shelf.set(name, text);
    }

    fn wire(&self) -> Option<&Wire> {
        Some(&self.wire)
    }

    fn manner(&self) -> Manner {
        Manner::Pages
    }
}

#[tokio::test]
async fn a_crawl_keeps_the_contract() {
    holds_for(&Intranet::start(true).await).await;
}

#[tokio::test]
async fn a_sitemap_keeps_the_contract() {
    holds_for(&Intranet::start(false).await).await;
}

/// Each page is HTML, or `-> ADDRESS` for a redirect, or a status.
struct Pages {
    pages: Arc<Mutex<HashMap<String, String>>>,
    wire: Wire,
}

impl Pages {
    async fn start(first: &[(&str, &str)]) -> Self {
        let pages = Arc::<Mutex<HashMap<String, String>>>::default();
        let served = pages.clone();
        let reply = move |asked: &Asked| {
            let page = served.lock().get(&asked.path[1..]).cloned().unwrap_or("404".into());
            match (page.strip_prefix("-> "), page.parse()) {
                (Some(to), _) => Redirect::to(to).into_response(),
                (_, Ok(status)) => StatusCode::from_u16(status).unwrap().into_response(),
                _ if asked.path.ends_with(".txt") => page.into_response(),
                _ => Html(page).into_response(),
            }
        };
        let site = Self { pages, wire: Wire::to_double(|_| false, reply).await };
        first.iter().for_each(|(path, page)| site.set(path, page));
        site
    }

    fn set(&self, path: &str, page: &str) {
        self.pages.lock().insert(path.into(), page.into());
    }

    async fn sync(&self, base: &Base<'_>) -> Vec<String> {
        sync(base).await.iter().map(|line| line.replace(&self.wire.url(""), "")).collect()
    }
}

fn linking(targets: &str) -> String {
    let links = targets.split(' ').map(|to| format!("<a href='{to}'>{to}</a> "));
    format!("<p>Pumps need oil.</p>{}", String::from_iter(links))
}

#[tokio::test]
async fn a_crawl_keeps_to_its_prefix_depth_limit_and_robots() {
    let start = linking(
        "a a#part ../shop secret/x hop logout list.txt logo.png missing mailto:x@example.com",
    ) + "<a rel='external nofollow' href=paid>x</a><script>'<a href=code>'</script>";
    let site = Pages::start(&[
        (
            "robots.txt",
            "User-agent: *\nDisallow: /\n\nUser-agent: lorebase\nDisallow: /docs/secret",
        ),
        ("docs/start", &start),
        ("docs/a", &format!("<base href='/docs/deep/'>{}", linking("b ../start"))),
        ("docs/deep/b", &linking("c")),
        ("docs/deep/c", &linking("b")),
        ("docs/hop", "-> secret/y"),
        ("docs/list.txt", "A plain list."),
    ])
    .await;
    let mut spec = json!({ "type": "site", "start": site.wire.url("docs/start"), "depth": 2 });
    let followed = Followed::reaching(&[&site.wire.host], spec.clone()).await;
    let base = followed.base();
    let added = ["a", "deep/b", "list.txt", "start"].map(|path| format!("added docs/{path}"));
    assert_eq!(
        site.sync(&base).await,
        [&added[..], &["failed docs/hop source_unavailable".into()]].concat()
    );
    let asked = std::collections::BTreeSet::from_iter(
        site.wire.reset().into_iter().map(|asked| asked.path),
    );
    let expected =
        "/docs/a /docs/deep/b /docs/hop /docs/list.txt /docs/missing /docs/start /robots.txt";
    assert_eq!(Vec::from_iter(asked).join(" "), expected);

    // What only a failing page links to is not gone.
    site.set("docs/hop", "404");
    site.set("docs/a", "503");
    assert!(
        failing_sync(&base, json!({}), "source_unavailable")
            .await
            .contains("docs/a could not be read")
    );
    site.set("robots.txt", "500");
    assert!(failing_sync(&base, json!({}), "source_unavailable").await.contains("robots.txt"));
    site.set("robots.txt", "User-agent: *\nDisallow: /docs");
    assert!(failing_sync(&base, json!({}), "source_unavailable").await.contains("forbids `start`"));

    site.set("robots.txt", "404");
    site.set("docs/a", &linking("deep/b"));
    spec["max_pages"] = json!(2);
    put(&base, "sources/far", spec).await.expect(200);
    let outcomes = [
        "changed docs/a",
        "removed docs/deep/b",
        "removed docs/list.txt",
        "skipped docs/secret/x limit_exceeded",
    ];
    assert_eq!(site.sync(&base).await, outcomes);
}

#[tokio::test]
async fn a_sign_in_page_fails_and_says_so_in_place_of_being_stored() {
    let site = Pages::start(&[
        ("open", "<title>Pumps</title><input type=password><p>Pumps need oil.</p>"),
        ("later", "<p>Valves need grease.</p>"),
        ("by-address", "-> /login?next=/by-address"),
        ("by-form", "-> /gate"),
        ("in-place", SIGN_IN),
        ("gate", SIGN_IN),
    ])
    .await;
    let urls =
        ["open", "later", "by-address", "by-form", "in-place"].map(|path| site.wire.url(path));
    let followed =
        Followed::reaching(&[&site.wire.host], json!({ "type": "web", "urls": urls })).await;
    let base = followed.base();
    let failed =
        ["by-address", "by-form", "in-place"].map(|path| format!("failed {path} source_denied"));
    assert_eq!(
        site.sync(&base).await,
        [&["added later".into(), "added open".into()], &failed[..]].concat()
    );

    site.set("later", "-> /gate");
    let job = base.run("sync", json!({})).await;
    let entry =
        list(&job["result"]["documents"]).iter().find(|entry| entry["id"] == urls[1]).unwrap();
    assert!(text(&entry["reason"]["message"]).contains("sign-in page"), "{entry}");
    assert_eq!(holding(&base, "grease").await, urls[1..2]);
}

#[tokio::test]
async fn headers_never_go_to_another_server() {
    let (home, other) =
        (Pages::start(&[]).await, Pages::start(&[("a", "Pumps."), ("b", "Valves.")]).await);
    home.set("hop", &format!("-> {}", other.wire.url("a")));
    home.set("sitemap.txt", &format!("{}\n{}", home.wire.url("hop"), other.wire.url("b")));
    let credentials = json!({ "X-Token": SECRET, "Cookie": SECRET });
    let mut spec = json!({ "type": "web", "sitemap": home.wire.url("sitemap.txt"), "credentials": credentials });
    let followed = Followed::reaching(&[&home.wire.host, &other.wire.host], spec.clone()).await;
    assert_eq!(sync(&followed.base()).await.len(), 2);
    let secrets = |site: &Pages| {
        let count = |asked: &Asked| asked.headers.values().filter(|value| *value == SECRET).count();
        Vec::from_iter(site.wire.reset().iter().map(count))
    };
    assert_eq!([secrets(&home), secrets(&other)], [[2, 2], [0, 0]]);

    spec["urls"] = json!([other.wire.url("a")]);
    let refusal = put(&followed.base(), "sources/far", spec).await;
    assert!(refusal.expect_problem(400, "invalid_request").contains("one server"));
}
