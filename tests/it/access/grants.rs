//! The folders and private hosts that a base's own administrator may follow.

use super::*;
use crate::support::{Double, eventually};

impl Caller<'_> {
    async fn follow(&self, name: &str, spec: Value) -> Reply {
        Reply::to(self.request(Method::PUT, &format!("kb/sources/{name}")).json(&spec)).await
    }

    /// The finished job.
    async fn sync(&self) -> Value {
        let mut job = self.post("kb/sync", json!({})).await.expect(202);
        eventually("the sync ends", async || {
            job = self.get(&format!("/api/v1/jobs/{}", text(&job["id"]))).await.expect(200);
            !job["finished_at"].is_null()
        })
        .await;
        job
    }
}

async fn with_a_tenant(server: &Server) -> (Caller<'_>, Caller<'_>) {
    let admin = Caller::admin(server);
    admin.create_base("kb").await;
    let tenant = admin.grant(json!({ "level": "admin", "bases": ["kb"] })).await;
    (admin, tenant)
}

#[tokio::test]
async fn a_tenant_follows_only_the_folders_of_its_base_even_through_links() {
    let root = tempfile::tempdir().unwrap();
    let [own, hr] = ["own", "hr"].map(|name| root.path().join(name));
    for (folder, file) in [(&own, "menu.txt"), (&hr, "pay.txt"), (&hr, "leave.md")] {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join(file), format!("This is {file}.")).unwrap();
    }
    std::os::unix::fs::symlink(&hr, own.join("link")).unwrap();
    let settings = format!("sources = {{ roots = [{:?}], settle_seconds = 0 }}", root.path());
    let server = Server::with(&settings, &[("LOREBASE_API_KEY", ADMIN_KEY)]).await;
    let (admin, tenant) = with_a_tenant(&server).await;
    let folder = |path: &std::path::Path| json!({ "type": "folder", "path": path });

    let refusal =
        tenant.follow("own", folder(&own)).await.expect_problem(400, "source_not_allowed");
    assert!(refusal.contains("allowed_folders"), "{refusal}");
    tenant.patch("kb", json!({ "allowed_folders": [own] })).await.expect_problem(403, "forbidden");
    admin
        .patch("kb", json!({ "allowed_folders": ["own"] }))
        .await
        .expect_problem(400, "invalid_request");
    admin.patch("kb", json!({ "allowed_folders": [own] })).await.expect(200);
    for path in [root.path(), &hr, &own.join("link"), &root.path().join("missing")] {
        assert_eq!(
            tenant.follow("other", folder(path)).await.expect_problem(400, "source_not_allowed"),
            refusal
        );
    }
    tenant.follow("own", folder(&own)).await.expect(200);

    // What the service's administrator describes needs no grant, and can be narrowed but not widened.
    let of_hr = |include: &[&str], exclude: &[&str]| json!({ "type": "folder", "path": hr, "include": include, "exclude": exclude });
    admin.follow("hr", of_hr(&["*.md"], &[])).await.expect(200);
    tenant.follow("hr", of_hr(&[], &[])).await.expect(400);
    tenant.follow("hr", of_hr(&["*.md", "*.txt"], &[])).await.expect(400);
    tenant.follow("hr", of_hr(&["*.md"], &["drafts"])).await.expect(200);
    assert_eq!(tenant.sync().await["status"], "succeeded");
    assert_eq!(tenant.listed("kb/documents").await, ["hr/leave.md", "own/menu.txt"]);

    admin.patch("kb", json!({ "allowed_folders": [] })).await.expect(200);
    assert_eq!(each(&tenant.sync().await["result"]["failed_sources"], "name"), ["own"]);
}

#[tokio::test]
async fn a_tenant_follows_only_the_private_hosts_of_its_base() {
    let site =
        Double::start(|_| axum::response::IntoResponse::into_response("Lunch is at noon.")).await;
    let host = &site.url["http://".len()..];
    let environment = [("LOREBASE_API_KEY", ADMIN_KEY), ("LOREBASE_SOURCES__ALLOWED_HOSTS", host)];
    let server = Server::with("", &environment).await;
    let (admin, tenant) = with_a_tenant(&server).await;
    let spec = json!({ "type": "web", "urls": [format!("{}/lunch", site.url)] });
    tenant.follow("wiki", spec.clone()).await.expect_problem(400, "source_not_allowed");
    admin.patch("kb", json!({ "allowed_hosts": [host] })).await.expect(200);
    tenant.follow("wiki", spec).await.expect(200);
    assert_eq!(tenant.sync().await["result"]["added"], 1);
}
