//! What every connector must do. Each type's own file gives it a [`Remote`] and calls [`holds_for`].

use super::wire::{Fault, Target, Wire};
use super::*;
use crate::support::stored::is_in_clear;

const WORDS: [&str; 5] = ["alder", "birch", "cedar", "larch", "maple"];
const FOREIGN_PAGE: &str = "<html><body><p>Down for repairs</p></body></html>";

/// A place with notes, which starts out empty.
pub trait Remote {
    /// Its description, with [`SECRET`] among any credentials.
    fn spec(&self) -> Value;
    /// Adds, changes or removes the note with this name, which is one word.
    async fn set(&self, name: &str, text: Option<&str>);
    fn wire(&self) -> Option<&Wire>;
    fn manner(&self) -> Manner {
        Manner::Api { empty_page: None }
    }
}

/// Which faults it can meet and tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// With a well-formed page of a list that holds nothing and names no next one, if it has pages.
    Api {
        empty_page: Option<&'static str>,
    },
    /// Any HTML may be a page of it, and a request for a page may be a listing or a download.
    Pages,
    /// It is spoken by a program that makes no pause, and lists what it has downloaded.
    Git,
    Imap,
}

struct Trial<'a, R> {
    remote: &'a R,
    followed: Followed,
}

pub async fn holds_for(remote: &impl Remote) {
    let host = remote.wire().map_or("", |wire| &wire.host);
    let root = std::env::temp_dir();
    let environment = [(ALLOWED, host), ("LOREBASE_SOURCES__ROOTS", root.to_str().unwrap())];
    let mut trial = Trial { remote, followed: Followed::with(&environment).await };
    for word in WORDS {
        trial.write(word, word).await;
    }
    trial.a_preview_shows_what_a_sync_takes_in().await;
    trial.an_unchanged_source_costs_only_listings().await;
    if let Some(wire) = remote.wire() {
        trial.a_host_that_is_not_allowed_is_not_reached(wire).await;
        trial.credentials_stay_secret_and_wrong_ones_delete_nothing().await;
        trial.no_broken_reply_deletes_anything(wire).await;
        trial.a_fault_among_the_downloads_is_made_up_for(wire).await;
    }
    trial.changes_are_followed_through_a_kill().await;
    trial.most_of_it_goes_only_by_force().await;
}

impl<R: Remote> Trial<'_, R> {
    fn base(&self) -> Base<'_> {
        self.followed.base()
    }

    async fn write(&self, name: &str, word: &str) {
        self.remote.set(name, Some(&format!("Here we tell of {word}wood."))).await;
    }

    /// This also makes the next run list everything, whatever its cursor says.
    async fn follow(&self, spec: Value) -> Value {
        put(&self.base(), "sources/far", spec).await.expect(200)
    }

    /// The one document that has the word.
    async fn about(&self, word: &str) -> Option<String> {
        let mut found = holding(&self.base(), &format!("{word}wood")).await;
        assert!(found.len() <= 1, "{found:?}");
        found.pop()
    }

    /// Also one that fails.
    async fn job(&self) -> Value {
        self.followed.server.ended(&self.base().post("sync", json!({})).await.expect(202)).await
    }

    async fn a_preview_shows_what_a_sync_takes_in(&self) {
        let base = self.base();
        let preview = base.post("sources/far/preview", self.remote.spec()).await.expect(200);
        assert_eq!((&preview["is_complete"], &preview["left_out"]), (&json!(true), &json!([])));
        assert_eq!(each(&get(&base, "sources").await["sources"], "name"), ["docs"]);
        assert_eq!(ids(&base).await, NOTHING);

        self.follow(self.remote.spec()).await;
        let mut shown = each(&preview["items"], "id");
        shown.sort_unstable();
        assert_eq!(sync(&base).await, Vec::from_iter(shown.iter().map(|id| format!("added {id}"))));
        for word in WORDS {
            let id = self.about(word).await.unwrap();
            let item = list(&preview["items"]).iter().find(|item| item["id"] == id).unwrap();
            let answer = base.ask(&format!("Where do we tell of {word}wood?")).await;
            let source = list(&answer["sources"]).iter().find(|one| one["document_id"] == id);
            assert_eq!(source.unwrap()["metadata"]["source_url"], item["link"]);
            assert!(text(&item["link"]).contains("://"));
        }
    }

    async fn an_unchanged_source_costs_only_listings(&self) {
        let calls = self.followed.embedder.double.calls().len();
        self.remote.wire().map(Wire::reset);
        let job = self.base().run("sync", json!({})).await;
        assert_eq!(outcomes(&job), NOTHING);
        assert_eq!(job["result"]["unchanged"], ids(&self.base()).await.len());
        assert_eq!(self.followed.embedder.double.calls().len(), calls);
        let requests = self.remote.wire().map(Wire::reset).unwrap_or_default();
        assert!(!requests.iter().any(|request| request.is_download));
    }

    async fn a_host_that_is_not_allowed_is_not_reached(&self, wire: &Wire) {
        let by_name = self.remote.spec().to_string().replace("127.0.0.1", "localhost");
        let mut by_name: Value = serde_json::from_str(&by_name).unwrap();
        // It would put its bucket into the host's name.
        if by_name["type"] == "oss" {
            by_name["type"] = json!("s3");
        }
        let reply = self.base().post("sources/other/preview", by_name).await;
        assert!(reply.expect_problem(400, "source_not_allowed").contains("sources.allowed_hosts"));
        assert!(wire.reset().is_empty());
    }

    async fn credentials_stay_secret_and_wrong_ones_delete_nothing(&self) {
        let (base, server, spec) = (self.base(), &self.followed.server, self.remote.spec());
        let wrong = spec.to_string().replace(SECRET, "expired-4711");
        let wrong: Value = serde_json::from_str(&wrong).unwrap();
        base.post("sources/far/preview", wrong.clone()).await.expect_problem(422, "source_denied");
        self.follow(wrong).await;
        let message = failing_sync(&base, json!({ "force": true }), "source_denied").await;
        assert!(message.contains("give the source new ones"), "{message}");

        let stored = self.follow(spec.clone()).await;
        let names = Vec::from_iter(spec["credentials"].as_object().unwrap().keys());
        assert!(names.iter().all(|name| list(&stored["credentials_set"]).contains(&json!(name))));
        let mut without = spec;
        without["credentials"].take();
        self.follow(without).await;
        assert_eq!(sync(&base).await, NOTHING);
        let shown = [stored, get(&base, "sources").await, get(&base, "jobs").await];
        for secret in [SECRET, "expired-4711"] {
            assert!(!json!(shown).to_string().contains(secret) && !server.log().contains(secret));
            assert!(!is_in_clear(server, secret).await);
        }
    }

    /// Breaks each request of a listing in turn. The last page has one note, so no guard on the half would save it.
    async fn no_broken_reply_deletes_anything(&self, wire: &Wire) {
        let before = ids(&self.base()).await;
        let mut faults = vec![Fault::Cut, Fault::Status(500), Fault::Body("")];
        match self.remote.manner() {
            Manner::Api { empty_page } => {
                faults.push(Fault::Status(404));
                faults.extend([FOREIGN_PAGE].into_iter().chain(empty_page).map(Fault::Body));
            }
            Manner::Git => faults.push(Fault::Body(FOREIGN_PAGE)),
            Manner::Pages => {}
            Manner::Imap => faults.truncate(1),
        }
        self.follow(self.remote.spec()).await;
        wire.reset();
        sync(&self.base()).await;
        let requests = wire.reset().len();
        for fault in faults {
            let mut complaints = 0;
            for number in 0..requests {
                self.follow(self.remote.spec()).await;
                wire.bring(Target::Request(number), fault);
                let job = self.job().await;
                assert_eq!(ids(&self.base()).await, before, "{fault:?} at {number}: {job}");
                if job["status"] != "succeeded" {
                    assert!(text(&job["error"]["code"]).starts_with("source_"), "{job}");
                    complaints += 1;
                }
            }
            assert!(complaints > 0, "{fault:?} went unnoticed");
        }
        wire.reset();
        self.base().run("sync", json!({})).await;
        assert_eq!(sync(&self.base()).await, NOTHING);
    }

    async fn a_fault_among_the_downloads_is_made_up_for(&self, wire: &Wire) {
        let (base, manner) = (self.base(), self.remote.manner());
        self.write("rowan", "rowan").await;
        self.remote.set("maple", None).await;
        if manner != Manner::Imap {
            wire.bring(Target::All, Fault::Throttle(3_600));
            let message = failing_sync(&base, json!({}), "source_unavailable").await;
            assert!(message.contains("limits how often"), "{message}");
            assert_eq!(wire.reset().len(), 1, "it did not heed the pause");
        }
        if let Manner::Api { .. } | Manner::Git = manner {
            wire.bring(Target::Downloads, Fault::Status(401));
            failing_sync(&base, json!({}), "source_denied").await;
        }
        if manner != Manner::Pages {
            wire.bring(Target::Downloads, Fault::Cut);
            let job = self.job().await;
            assert!(job["status"] == "failed" || job["result"]["failed"] == 1, "{job}");
            assert_eq!(self.about("rowan").await, None);
        }
        wire.reset();
        if let Manner::Api { .. } | Manner::Pages = manner {
            wire.bring(Target::Request(1), Fault::Throttle(0));
        }
        assert_eq!(base.run("sync", json!({})).await["result"]["failed"], 0);
        wire.reset();
        assert!(self.about("rowan").await.is_some() && self.about("maple").await.is_none());
    }

    async fn changes_are_followed_through_a_kill(&mut self) {
        let gone = self.about("birch").await.unwrap();
        self.write("alder", "willow").await;
        self.write("hazel", "hazel").await;
        self.remote.set("birch", None).await;
        self.followed.embedder.hold("hazelwood");
        let job = self.base().post("sync", json!({})).await.expect(202);
        self.followed.embedder.until_held("hazelwood").await;
        assert!(ids(&self.base()).await.contains(&gone), "it removed before it had added");

        self.followed.server.restart().await;
        let job = self.followed.server.ended(&job).await;
        assert_eq!(job["status"], "succeeded", "{job}");
        assert!(outcomes(&job).contains(&format!("removed {gone}")), "{job}");
        for (word, is_there) in
            [("willow", true), ("hazel", true), ("alder", false), ("birch", false)]
        {
            assert_eq!(self.about(word).await.is_some(), is_there, "{word}");
        }
        assert_eq!(sync(&self.base()).await, NOTHING);
    }

    async fn most_of_it_goes_only_by_force(&self) {
        for name in ["alder", "hazel", "larch", "maple", "rowan"] {
            self.remote.set(name, None).await;
        }
        for _ in 0..2 {
            failing_sync(&self.base(), json!({}), "needs_force").await;
        }
        assert_eq!(self.base().run("sync", json!({ "force": true })).await["result"]["removed"], 4);
        assert!(self.about("cedar").await.is_some() && self.about("larch").await.is_none());
    }
}

/// Writes or removes a note in a folder.
pub fn set_file(folder: &std::path::Path, name: &str, text: Option<&str>) {
    let path = folder.join(format!("{name}.md"));
    match text {
        Some(text) => {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        None if path.exists() => std::fs::remove_file(path).unwrap(),
        None => {}
    }
}
