//! Real repositories, on disk and behind `git http-backend`.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use tokio::io::AsyncWriteExt;

use super::contract::{Manner, Remote, holds_for, set_file};
use super::wire::{Asked, Wire};
use super::*;
use crate::support::stored::holds;

struct Repository {
    folder: TempDir,
    wire: Option<Wire>,
}

fn git(folder: &Path, arguments: &[&str]) {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(folder);
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    let output = command.args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn commit(folder: &Path) {
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--allow-empty", "--no-verify", "--message=Edit"]);
}

/// Git's own server, which speaks CGI.
async fn http_backend(folder: PathBuf, asked: Asked) -> Response {
    if asked.header("authorization") != wire::basic("reader", SECRET) {
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response();
    }
    let mut command = tokio::process::Command::new("git");
    command.arg("http-backend").envs([
        ("GIT_PROJECT_ROOT", folder.to_str().unwrap()),
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_INFO", &asked.path.replace("/team/notes.git", "/.git")),
        ("QUERY_STRING", &asked.query),
        ("REQUEST_METHOD", asked.method.as_str()),
        ("CONTENT_TYPE", asked.header("content-type")),
        ("GIT_PROTOCOL", asked.header("git-protocol")),
    ]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(&asked.body).await.unwrap();
    let reply = server.wait_with_output().await.unwrap().stdout;
    let end = reply.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&reply[..end]);
    let kind = head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap();
    ([("content-type", kind)], reply[end + 4..].to_vec()).into_response()
}

impl Repository {
    fn on_disk() -> Self {
        let folder = TempDir::new().unwrap();
        git(folder.path(), &["init", "--initial-branch=trunk"]);
        Self { folder, wire: None }
    }

    async fn served() -> Self {
        let repository = Self::on_disk();
        let folder = repository.folder.path().to_owned();
        let is_download = |asked: &Asked| holds(&asked.body, "command=fetch");
        let wire = Wire::serve(is_download, move |asked| http_backend(folder.clone(), asked)).await;
        Self { wire: Some(wire), ..repository }
    }
}

impl Remote for Repository {
    fn spec(&self) -> Value {
        match &self.wire {
            Some(wire) => json!({
                "type": "git", "url": wire.url("team/notes.git"), "branch": "trunk",
                "credentials": { "user": "reader", "password": SECRET },
            }),
            None => json!({
                "type": "git", "url": format!("file://{}", self.folder.path().display()),
                "link_base": "https://code.example/notes/src/branch/trunk",
            }),
        }
    }

    async fn set(&self, name: &str, text: Option<&str>) {
        set_file(self.folder.path(), name, text);
        commit(self.folder.path());
    }

    fn wire(&self) -> Option<&Wire> {
        self.wire.as_ref()
    }

    fn manner(&self) -> Manner {
        Manner::Git
    }
}

#[tokio::test]
#[ignore = "needs git"]
async fn git_over_http_keeps_the_contract() {
    holds_for(&Repository::served().await).await;
}

#[tokio::test]
#[ignore = "needs git"]
async fn git_on_disk_keeps_the_contract() {
    holds_for(&Repository::on_disk()).await;
}

#[tokio::test]
#[ignore = "needs git"]
async fn only_the_chosen_plain_files_of_the_branch_are_read() {
    let repository = Repository::served().await;
    let (folder, wire) = (repository.folder.path(), repository.wire.as_ref().unwrap());
    repository.set("old", Some("Only on the trunk.")).await;
    git(folder, &["switch", "--orphan", "release/2"]);
    for name in ["文档/手册 1", "drafts/b", ".github/c"] {
        set_file(folder, name, Some("A note."));
    }
    set_file(
        folder,
        "large",
        Some("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
    );
    symlink("drafts/b.md", folder.join("link.md")).unwrap();
    commit(folder);
    let mut spec = repository.spec();
    (spec["branch"], spec["exclude"]) = (json!("release/2"), json!(["drafts"]));
    // A name, which `git` is told the addresses of.
    let by_name = |text: &str| text.replace("127.0.0.1", "localhost");
    spec["url"] = json!(by_name(text(&spec["url"])));
    let followed = Followed::reaching(&[&by_name(&wire.host)], spec.clone()).await;
    let base = followed.base();
    assert_eq!(
        sync(&base).await,
        ["added far/文档/手册 1.md", "failed far/large.md source_unavailable"]
    );
    let link = &base.document("far/文档/手册 1.md").await["metadata"]["source_url"];
    assert!(
        text(link).starts_with(&by_name(&wire.url("team/notes/blob/release/2/%E6%96%87"))),
        "{link}"
    );
    let clones = followed.server.data().join("clones");
    crate::support::eventually("the clone is removed", async || {
        clones.read_dir().unwrap().count() == 0
    })
    .await;

    set_file(folder, "large", None);
    commit(folder);
    assert_eq!(sync(&base).await, NOTHING);
    // From here on the commit is the same.
    base.delete("far/文档/手册 1.md").await;
    assert_eq!(sync(&base).await, ["skipped far/文档/手册 1.md deleted"]);
    assert_eq!(base.run("sync", json!({ "restore_deleted": true })).await["result"]["added"], 1);

    spec["branch"] = json!("--upload-pack=x");
    let missing =
        base.post("sources/far/preview", spec).await.expect_problem(422, "source_unavailable");
    assert!(missing.contains("check `branch`"), "{missing}");
}

#[tokio::test]
#[ignore = "needs git"]
async fn no_hook_runs_and_nothing_outside_the_roots_or_behind_a_redirect_is_read() {
    let (outside, private) = (Repository::on_disk(), Repository::served().await);
    outside.set("secret", Some("The password is swordfish.")).await;
    let target =
        private.wire.as_ref().unwrap().url("team/notes.git/info/refs?service=git-upload-pack");
    let hop =
        Wire::to_double(|_| false, move |_| Redirect::temporary(&target).into_response()).await;
    let followed = Followed::with(&[(ALLOWED, &hop.host)]).await;
    let (base, root, outside) = (followed.base(), followed.root.path(), outside.folder.path());
    let at = |path: &Path| json!({ "type": "git", "url": format!("file://{}", path.display()) });

    git(root, &["clone", outside.to_str().unwrap(), "own"]);
    let (hook, mark) = (root.join("hook"), root.join("mark"));
    std::fs::write(&hook, format!("#!/bin/sh\ntouch {}\nexec \"$@\"\n", mark.display())).unwrap();
    std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    for name in ["post-checkout", "reference-transaction"] {
        std::fs::copy(&hook, root.join("own/.git/hooks").join(name)).unwrap();
    }
    for key in ["uploadpack.packObjectsHook", "core.fsmonitor"] {
        git(&root.join("own"), &["config", key, hook.to_str().unwrap()]);
    }
    put(&base, "sources/far", at(&root.join("own"))).await.expect(200);
    assert_eq!(sync(&base).await, ["added far/secret.md"]);
    assert!(!mark.exists());

    git(root, &["clone", "--shared", outside.to_str().unwrap(), "shared"]);
    git(outside, &["worktree", "add", root.join("tree").to_str().unwrap()]);
    std::fs::create_dir(root.join("linked")).unwrap();
    symlink(outside.join(".git"), root.join("linked/.git")).unwrap();
    let paths = [outside.into(), root.join("shared"), root.join("tree"), root.join("linked")];
    let others = ["ssh://git@127.0.0.1/notes", "git@127.0.0.1:notes", "ext::true"];
    let others = others.map(|url| json!({ "type": "git", "url": url }));
    for spec in paths.iter().map(|path| at(path)).chain(others) {
        put(&base, "sources/other", spec).await.expect_problem(400, "source_not_allowed");
    }

    let moved =
        base.post("sources/other/preview", json!({ "type": "git", "url": hop.url("notes") })).await;
    assert!(moved.expect_problem(422, "source_unavailable").contains("redirects to"));
    assert!(private.wire.unwrap().reset().is_empty());
}
