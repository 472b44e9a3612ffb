//! Every address here is that of a server which the test has started.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};
use parking_lot::Mutex;

use super::*;
use crate::support::Double;

#[derive(Clone)]
enum Page {
    /// Sent with an ETag.
    Text(String),
    Status(u16),
    Redirect(String),
    Endless,
}

/// A double of a web site.
struct Site {
    double: Double,
    pages: Arc<Mutex<HashMap<String, Page>>>,
}

impl Site {
    async fn start() -> Self {
        let pages = Arc::<Mutex<HashMap<String, Page>>>::default();
        let served = pages.clone();
        let double = Double::start(move |call| {
            match served.lock().get(&call.path[1..]).cloned().unwrap_or(Page::Status(404)) {
                Page::Text(text) => {
                    let tag = format!("\"{}\"", blake3::hash(text.as_bytes()));
                    match call.headers.get("if-none-match").is_some_and(|known| *known == tag) {
                        true => StatusCode::NOT_MODIFIED.into_response(),
                        false => ([("etag", tag)], Html(text)).into_response(),
                    }
                }
                Page::Status(status) => StatusCode::from_u16(status).unwrap().into_response(),
                Page::Redirect(to) => Redirect::temporary(&to).into_response(),
                Page::Endless => {
                    let piece = Ok::<_, std::convert::Infallible>("more ".repeat(10_000));
                    Body::from_stream(futures::stream::repeat(piece)).into_response()
                }
            }
        });
        Self { double: double.await, pages }
    }

    fn host(&self) -> &str {
        &self.double.url["http://".len()..]
    }

    fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.double.url)
    }

    fn set(&self, path: &str, page: Page) {
        self.pages.lock().insert(path.into(), page);
    }

    fn write(&self, path: &str, sentence: &str) {
        self.set(path, Page::Text(format!("<title>Page {path}</title><p>{sentence}</p>")));
    }

    fn map(&self, path: &str, (root, entry): (&str, &str), paths: &[&str]) {
        let entry = |path: &&str| format!("<{entry}><loc>{}</loc></{entry}>", self.url(path));
        let entries: String = paths.iter().map(entry).collect();
        self.set(path, Page::Text(format!("<{root}>{entries}</{root}>")));
    }

    /// What a sync did, with paths for addresses.
    async fn sync(&self, base: &Base<'_>) -> Vec<String> {
        sync(base).await.iter().map(|line| line.replace(&self.url(""), "")).collect()
    }
}

const PAGES: (&str, &str) = ("urlset", "url");
const INDEX: (&str, &str) = ("sitemapindex", "sitemap");

#[tokio::test]
async fn a_sitemap_is_followed_and_a_failing_site_deletes_nothing() {
    let site = Site::start().await;
    let followed = Followed::with(&[(ALLOWED, site.host())]).await;
    let (base, force) = (followed.base(), json!({ "force": true }));
    ["a", "b", "c", "d", "e"].iter().for_each(|path| site.write(path, "Pumps need oil."));
    site.map("index.xml", INDEX, &["one.xml", "two.xml", "index.xml"]);
    site.map("one.xml", PAGES, &["a", "b", "a#top"]);
    site.map("two.xml", PAGES, &["c", "d"]);
    let spec = json!({ "type": "web", "sitemap": site.url("index.xml"), "urls": [site.url("e")] });
    put(&base, "sources/site", spec).await.expect(200);
    assert_eq!(site.sync(&base).await, ["added a", "added b", "added c", "added d", "added e"]);
    assert_eq!(base.document(&site.url("a")).await["title"], "Page a");

    site.write("a", "Turbines need steam.");
    site.set("b", Page::Status(410));
    site.set("c", Page::Status(503));
    site.map("two.xml", PAGES, &["c"]);
    let outcomes = site.sync(&base).await;
    assert_eq!(outcomes, ["changed a", "failed c source_unavailable", "removed b", "removed d"]);
    assert_eq!(holding(&base, "turbines").await, [site.url("a")]);
    let calls = site.double.calls();
    assert!(
        calls.iter().rfind(|call| call.path == "/e").unwrap().headers.contains_key("if-none-match")
    );

    for fault in [Page::Status(404), Page::Text("<urlset><url>".into())] {
        site.set("two.xml", fault);
        assert!(failing_sync(&base, force.clone(), "source_unavailable").await.contains("two.xml"));
    }
    site.map("two.xml", PAGES, &["c"]);
    ["a", "c"].iter().for_each(|path| site.set(path, Page::Status(404)));
    assert!(failing_sync(&base, json!({}), "needs_force").await.contains("2 of its 3"));
    site.set("e", Page::Status(404));
    failing_sync(&base, force, "source_unavailable").await;
    assert_eq!(ids(&base).await, ["a", "c", "e"].map(|path| site.url(path)));
}

#[tokio::test]
async fn a_private_address_is_not_reached_by_name_redirect_sitemap_or_proxy() {
    let (site, private, proxy) = (Site::start().await, Site::start().await, Site::start().await);
    let proxies = [("HTTP_PROXY", &*proxy.double.url), ("NO_PROXY", ""), ("no_proxy", "")];
    let limit = ("LOREBASE_LIMITS__FILE_MB", "1");
    let followed = Followed::with(&[&proxies[..], &[(ALLOWED, site.host()), limit]].concat()).await;
    let base = followed.base();
    private.write("x", "The password is swordfish.");
    let by_name = private.url("x").replace("127.0.0.1", "localhost");
    for spec in [
        json!({ "type": "web", "urls": [private.url("x")] }),
        json!({ "type": "web", "sitemap": private.url("x") }),
    ] {
        let detail =
            put(&base, "sources/site", spec).await.expect_problem(400, "source_not_allowed");
        assert!(detail.contains("sources.allowed_hosts"), "{detail}");
    }

    site.write("target", "Pumps need oil.");
    site.set("moved", Page::Redirect("/target".into()));
    site.set("hop", Page::Redirect("/to-address".into()));
    site.set("to-address", Page::Redirect(private.url("x")));
    site.set("to-name", Page::Redirect(by_name.clone()));
    site.set("circle", Page::Redirect("/circle".into()));
    site.set("endless", Page::Endless);
    site.set("map", Page::Text(format!("{}\n{by_name}", private.url("x"))));
    let urls = ["moved", "hop", "to-name", "circle", "endless"].map(|path| site.url(path));
    let spec = json!({ "type": "web", "urls": urls, "sitemap": site.url("map") });
    put(&base, "sources/site", spec).await.expect(200);
    let mut outcomes = site.sync(&base).await;
    outcomes.sort();
    assert_eq!(
        outcomes,
        [
            "added moved",
            "failed circle source_unavailable",
            "failed endless too_large",
            "failed hop source_not_allowed",
            &format!("failed {} source_not_allowed", private.url("x")),
            &format!("failed {by_name} source_not_allowed"),
            "failed to-name source_not_allowed",
        ]
    );
    assert_eq!((private.double.calls().len(), proxy.double.calls().len()), (0, 0));
}

#[tokio::test]
async fn plain_http_works_on_a_system_with_no_root_certificates() {
    let (site, empty) = (Site::start().await, TempDir::new().unwrap());
    let nowhere = empty.path().to_str().unwrap();
    let environment =
        [(ALLOWED, site.host()), ("SSL_CERT_FILE", "/dev/null"), ("SSL_CERT_DIR", nowhere)];
    let followed = Followed::with(&environment).await;
    site.write("a", "Pumps need oil.");
    let spec = json!({ "type": "web", "urls": [site.url("a")] });
    put(&followed.base(), "sources/site", spec).await.expect(200);
    assert_eq!(site.sync(&followed.base()).await, ["added a"]);

    let listed = crate::cli::run(followed.server.command(), &["list", "--base", "kb"], "").await;
    assert!(listed.expect(0).out.contains(&site.url("a")));
}

#[tokio::test]
async fn pages_that_were_kept_go_to_the_next_source_that_lists_them() {
    let site = Site::start().await;
    let followed = Followed::with(&[(ALLOWED, site.host())]).await;
    let (base, spec) = (followed.base(), json!({ "type": "web", "urls": [site.url("a")] }));
    site.write("a", "Pumps need oil.");
    put(&base, "sources/site", spec.clone()).await.expect(200);
    sync(&base).await;
    delete(&base, "sources/site?keep_documents=true").await.expect(204);
    site.write("a", "Turbines need steam.");
    put(&base, "sources/renamed", spec).await.expect(200);
    assert_eq!(site.sync(&base).await, ["changed a"]);
}

#[tokio::test]
async fn a_page_is_read_by_the_charset_and_the_packing_that_its_server_names() {
    // Too short for its encoding to be guessed, and its own word on that is wrong.
    let page = encoding_rs::BIG5.encode("<meta charset=gb2312><p>保固三年</p>").0;
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, &page).unwrap();
    let packed = packer.finish().unwrap();
    let site = Double::start(move |call| {
        let headers = [
            ("content-type", "text/html; charset=\"Big5\""),
            ("content-encoding", &call.path[1..]),
        ];
        (headers, packed.clone()).into_response()
    })
    .await;
    let followed = Followed::with(&[(ALLOWED, &site.url["http://".len()..])]).await;
    let (base, urls) =
        (followed.base(), ["gzip", "zstd"].map(|path| format!("{}/{path}", site.url)));
    put(&base, "sources/site", json!({ "type": "web", "urls": urls })).await.expect(200);
    let job = base.post("sync", json!({})).await.expect(202);
    assert_eq!(followed.server.ended(&job).await["result"]["failed"], 1);
    assert_eq!(base.chunks(&urls[0]).await[0]["text"], "保固三年");
}
