//! The service's metrics, in Prometheus's text format.

use lorebase_catalog::Counts;
use lorebase_common::error::{Error, Result};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::Semaphore;

use super::Session;

type Gauges = Family<Vec<(&'static str, String)>, Gauge>;

impl Session {
    /// They describe every base, so the key must reach all of them.
    pub async fn metrics(&self) -> Result<String> {
        self.require_every_base()?;
        self.require_no_filter("read metrics")?;
        let service = &self.0;
        let mut registry = lorebase_common::metrics::registry();
        let mut gauges = |name: &str, help: &str| {
            let family = Gauges::default();
            registry.register(name, help, family.clone());
            move |labels: &[(&'static str, &str)], value: i64| {
                let labels = labels.iter().map(|(name, text)| (*name, text.to_string())).collect();
                family.get_or_create(&labels).set(value);
            }
        };

        let documents = gauges("documents", "Documents by status");
        let chunks = gauges("chunks", "Chunks that answer");
        for base in service.catalog.bases().await? {
            let holdings = service.catalog.holdings_within(&base, self.scope(&base)).await?;
            let Counts { queued, processing, ready, failed } = holdings.documents;
            chunks(&[("base", &base.name)], holdings.chunks);
            for (status, count) in [
                ("queued", queued),
                ("processing", processing),
                ("ready", ready),
                ("failed", failed),
            ] {
                documents(&[("base", &base.name), ("status", status)], count);
            }
        }

        let length = gauges("queue_length", "What waits or is under way");
        let limit = gauges("queue_limit", "The length at which a queue refuses more");
        let limits = &service.settings.limits;
        let used = |most: u16, free: &Semaphore| i64::from(most) - free.available_permits() as i64;
        let (questions, uploads) = (limits.concurrent_questions, limits.concurrent_uploads);
        for (queue, now, most) in [
            ("documents", service.catalog.count_jobs().await?, limits.queued_documents.into()),
            ("questions", used(questions, &service.admission.questions), questions.into()),
            ("uploads", used(uploads, &service.admission.uploads), uploads.into()),
        ] {
            length(&[("queue", queue)], now);
            limit(&[("queue", queue)], most);
        }

        let jobs = gauges("jobs", "Syncs and re-indexes that are queued or running");
        for (kind, status, count) in service.catalog.count_operations_under_way().await? {
            jobs(&[("kind", &kind), ("status", &status)], count);
        }
        let synced =
            gauges("last_successful_sync_timestamp_seconds", "When it ended; 0 if none is known");
        for (base, millis) in service.catalog.last_successful_syncs().await? {
            synced(&[("base", &base)], millis / 1_000);
        }

        let mut text = String::new();
        encode(&mut text, &registry).map_err(Error::internal)?;
        Ok(text)
    }
}
