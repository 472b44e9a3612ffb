use std::time::Duration;

use chrono::{DateTime, Utc};

use super::*;
use crate::support::{Postgres, eventually};

const EVERY_SECOND: &str = "* * * * * *";

/// Newest first.
async fn runs(base: &Base<'_>) -> Vec<Value> {
    list(&get(base, "jobs?kind=sync&limit=100").await["jobs"]).to_vec()
}

fn time(value: &Value) -> DateTime<Utc> {
    text(value).parse().unwrap()
}

async fn sleep_until(time: DateTime<Utc>) {
    tokio::time::sleep((time - Utc::now()).to_std().unwrap_or_default()).await;
}

#[tokio::test]
async fn additions_edits_and_removals_arrive_within_one_interval() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.write_notes(&["edited.md", "removed.md"]);
    sync(&base).await;
    followed.write_notes(&["added.md"]);
    followed.write("edited.md", "Now it is about turbines.");
    followed.remove("removed.md");
    let schedule = put(&base, "schedule", json!({ "cron": EVERY_SECOND })).await.expect(200);
    eventually("a run starts", async || runs(&base).await.len() > 1).await;
    let first = followed.server.ended(runs(&base).await.iter().nth_back(1).unwrap()).await;
    assert_eq!(
        outcomes(&first),
        ["added docs/added.md", "changed docs/edited.md", "removed docs/removed.md"]
    );
    assert!(time(&first["created_at"]) >= time(&schedule["next_run"]));
    assert_eq!(
        (&first["request"]["scheduled"], first["result"]["check"].is_null()),
        (&json!(true), false)
    );
    assert_eq!(holding(&base, "turbines").await, ["docs/edited.md"]);
    assert_eq!(holding(&base, "note").await, ["docs/added.md"]);
}

#[tokio::test]
async fn runs_never_overlap_and_stop_with_their_schedule() {
    let followed = Followed::start().await;
    let base = followed.base();
    followed.write_notes(&["slow.md"]);
    followed.embedder.hold("slow");
    put(&base, "schedule", json!({ "cron": EVERY_SECOND })).await.expect(200);
    followed.embedder.until_held("slow").await;
    sleep_until(time(&get(&base, "schedule").await["next_run"]) + Duration::from_secs(2)).await;
    assert_eq!(runs(&base).await.len(), 1);
    followed.embedder.release();
    eventually("the next run starts", async || runs(&base).await.len() > 1).await;

    delete(&base, "schedule").await.expect(204);
    let count = runs(&base).await.len();
    tokio::time::sleep(Duration::from_millis(2_200)).await;
    assert_eq!(runs(&base).await.len(), count);
    assert_eq!(get(&base, "schedule").await["next_run"], Value::Null);
}

#[tokio::test]
async fn one_run_makes_up_for_those_missed_while_down() {
    let mut followed = Followed::start().await;
    // Two seconds of one minute a year, which pass while the service is down.
    let mut first = Utc::now() + Duration::from_secs(4);
    if first.format("%S").to_string() == "59" {
        first += Duration::from_secs(1);
    }
    let last = first + Duration::from_secs(1);
    let cron = format!("{},{} *", first.format("%-S"), last.format("%-S %-M %-H %-d %-m"));
    let schedule = json!({ "cron": cron, "reindex": { "chunk_tokens": 100 } });
    let stored = put(&followed.base(), "schedule", schedule).await.expect(200);
    assert_eq!(stored["reindex"]["if_changed"], true);
    followed.server.kill();
    sleep_until(last + Duration::from_secs(1)).await;

    followed.server.restart().await;
    let base = followed.base();
    eventually("the run is made up", async || !runs(&base).await.is_empty()).await;
    let run = followed.server.ended(&runs(&base).await[0]).await;
    let reindex = followed.server.ended(&json!({ "id": run["result"]["reindex_job"] })).await;
    assert_eq!(reindex["status"], "succeeded", "{reindex}");
    assert_eq!(followed.server.get(&base.path).await.expect(200)["chunk_tokens"], 100);
    assert!((time(&get(&base, "schedule").await["next_run"]) - last).num_days() > 360);
    assert_eq!(runs(&base).await.len(), 1);
}

#[tokio::test]
async fn the_time_zone_counts_and_a_wrong_schedule_is_refused() {
    let server = Server::start().await;
    let base = server.base("default");
    let daily = json!({ "cron": "30 2 * * *", "time_zone": "Asia/Shanghai" });
    let stored = put(&base, "schedule", daily).await.expect(200);
    assert!(text(&stored["next_run"]).ends_with("T18:30:00.000Z"), "{stored}");
    for (schedule, code, cause) in [
        (json!({ "cron": "nightly" }), "invalid_request", "five fields"),
        (json!({ "cron": "0 0 30 2 *" }), "invalid_request", "never"),
        (json!({ "cron": "@daily", "time_zone": "Beijing" }), "invalid_request", "Asia/Shanghai"),
        (json!({ "cron": "@daily", "reindex": { "profile": "x" } }), "unknown_profile", "`x`"),
    ] {
        let detail = put(&base, "schedule", schedule).await.expect_problem(400, code);
        assert!(detail.contains(cause), "{detail}");
    }
    assert_eq!(get(&base, "schedule").await["cron"], "30 2 * * *");
}

#[tokio::test]
#[ignore = "needs PostgreSQL; .ci/run provides it"]
async fn a_schedule_fires_once_across_replicas() {
    let database = Postgres::database().await;
    let environment = [("LOREBASE_DATABASE_URL", &*database)];
    let (one, two) = tokio::join!(Server::with("", &environment), Server::with("", &environment));
    let base = one.base("default");
    put(&base, "schedule", json!({ "cron": "*/2 * * * * *" })).await.expect(200);
    eventually("there are four runs", async || runs(&two.base("default")).await.len() >= 4).await;
    delete(&base, "schedule").await.expect(204);
    let runs = runs(&base).await;
    // A run may be queued late, in the slot of the next, but none comes before its own.
    let slots = |run: &Value| time(&run["created_at"]).timestamp() / 2;
    let (newest, oldest) = (slots(&runs[0]), slots(runs.last().unwrap()));
    assert!(runs.len() as i64 <= newest - oldest + 2, "{runs:?}");
}
