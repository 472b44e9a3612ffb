//! How long each stage of a request took, and which stages failed.

use std::collections::BTreeMap;
use std::time::Instant;

use lorebase_common::error::Error;
use lorebase_common::metrics;
use parking_lot::Mutex;
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Rewrite,
    Keyword,
    Embed,
    Vector,
    Confirm,
    Rerank,
    Chat,
    Tools,
    Extract,
    Cite,
    Total,
}

impl Stage {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

/// Stages that run side by side write to it.
pub struct Report {
    started: Instant,
    entries: Mutex<Entries>,
}

#[derive(Default, Serialize, ToSchema)]
struct Entries {
    /// The stages that failed and were skipped.
    degraded: Vec<Stage>,
    /// Why each of them failed. An administrator also reads what a model server said.
    #[schema(value_type = BTreeMap<String, String>)]
    degraded_reasons: BTreeMap<Stage, String>,
    #[schema(value_type = BTreeMap<String, f64>)]
    timings_ms: BTreeMap<Stage, f64>,
    #[serde(skip)]
    for_administrator: BTreeMap<Stage, String>,
}

impl Report {
    pub fn start() -> Self {
        Self { started: Instant::now(), entries: Mutex::default() }
    }

    pub async fn time<T>(&self, stage: Stage, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let outcome = work.await;
        self.add_time(stage, started);
        outcome
    }

    pub fn degrade(&self, stage: Stage, error: &Error) {
        let mut entries = self.entries.lock();
        entries.for_administrator.insert(stage, error.for_administrator());
        if entries.degraded_reasons.insert(stage, error.detail.clone()).is_none() {
            entries.degraded.push(stage);
            metrics::count_degraded(stage.name());
            tracing::warn!(?stage, %error, "a stage failed and was skipped");
        }
    }

    /// Adds to the reasons what model servers said, which only an administrator may read.
    pub fn reveal(&self) {
        let mut entries = self.entries.lock();
        entries.degraded_reasons = entries.for_administrator.clone();
    }

    pub fn reasons(&self) -> BTreeMap<Stage, String> {
        self.entries.lock().degraded_reasons.clone()
    }

    /// The first stage that failed, and why.
    pub fn first_failure(&self) -> Option<(Stage, String)> {
        self.entries
            .lock()
            .degraded_reasons
            .first_key_value()
            .map(|(stage, reason)| (*stage, reason.clone()))
    }

    /// The stages that failed and were skipped.
    pub fn degraded(&self) -> Vec<Stage> {
        self.entries.lock().degraded.clone()
    }

    pub fn has_failed(&self, stage: Stage) -> bool {
        self.entries.lock().degraded.contains(&stage)
    }

    pub fn finish(&self) {
        self.add_time(Stage::Total, self.started);
    }

    fn add_time(&self, stage: Stage, started: Instant) {
        let took = started.elapsed();
        metrics::observe_question(stage.name(), took);
        let mut entries = self.entries.lock();
        let millis = entries.timings_ms.entry(stage).or_default();
        *millis = (*millis * 1e3 + took.as_secs_f64() * 1e6).round() / 1e3;
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entries.lock().serialize(serializer)
    }
}

impl utoipa::PartialSchema for Report {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        Entries::schema()
    }
}

impl ToSchema for Report {
    fn schemas(schemas: &mut Vec<(String, utoipa::openapi::RefOr<utoipa::openapi::Schema>)>) {
        Entries::schemas(schemas);
    }
}
