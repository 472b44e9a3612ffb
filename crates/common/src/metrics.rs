//! What this process has counted and timed since it started.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

const BUCKETS_S: [f64; 14] =
    [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0];

/// No label may hold a caller's text: each new value is kept for ever.
type Labels = Vec<(&'static str, String)>;
type Timings = Family<Labels, Histogram, fn() -> Histogram>;

static INGEST_STAGES: LazyLock<Timings> = LazyLock::new(timings);
static QUESTION_STAGES: LazyLock<Timings> = LazyLock::new(timings);
static DEGRADED: LazyLock<Family<Labels, Counter>> = LazyLock::new(Family::default);
static REQUEST_TIMES: LazyLock<Timings> = LazyLock::new(timings);
static REQUESTS: LazyLock<Family<Labels, Counter>> = LazyLock::new(Family::default);

fn timings() -> Timings {
    Family::new_with_constructor(|| Histogram::new(BUCKETS_S))
}

/// Records how long a stage of ingestion took.
pub fn observe(stage: &'static str, took: Duration) {
    INGEST_STAGES.get_or_create(&vec![("stage", stage.into())]).observe(took.as_secs_f64());
}

/// Records how long a stage of a search or an answer took.
pub fn observe_question(stage: String, took: Duration) {
    QUESTION_STAGES.get_or_create(&vec![("stage", stage)]).observe(took.as_secs_f64());
}

pub fn count_degraded(stage: String) {
    DEGRADED.get_or_create(&vec![("stage", stage)]).inc();
}

/// `route` is the route's pattern.
pub fn observe_request(method: &'static str, route: &str, status: u16, took: Duration) {
    let mut labels = vec![("method", method.into()), ("route", route.into())];
    REQUEST_TIMES.get_or_create(&labels).observe(took.as_secs_f64());
    labels.push(("status", status.to_string()));
    REQUESTS.get_or_create(&labels).inc();
}

/// All of the above, with room for what is read at the time of a scrape.
pub fn registry() -> Registry {
    let mut registry = Registry::with_prefix("lorebase");
    registry.register("http_requests", "Requests answered", REQUESTS.clone());
    registry.register("http_request_seconds", "Time until a reply begins", REQUEST_TIMES.clone());
    registry.register(
        "ingest_stage_seconds",
        "Time in a stage of ingestion",
        INGEST_STAGES.clone(),
    );
    registry.register(
        "question_stage_seconds",
        "Time in a stage of a search or an answer",
        QUESTION_STAGES.clone(),
    );
    registry.register("degraded_stages", "Stages that failed and were skipped", DEGRADED.clone());
    registry
}
