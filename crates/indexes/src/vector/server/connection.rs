//! Calls to the Qdrant server, which fail at once while it is known to be down.

use std::time::Duration;

use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Error, Result};
use qdrant_client::qdrant::{PointsOperationResponse, UpdateStatus};
use qdrant_client::{Qdrant, QdrantError};
use tokio::sync::watch;

/// The longest that one call may take while the server still answers probes.
pub const CALL_LIMIT: Duration = Duration::from_secs(120);
const PROBE_LIMIT: Duration = Duration::from_secs(3);
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// The minor versions of Qdrant 1 that Lorebase and its client library are made for.
const KNOWN_VERSIONS: std::ops::RangeInclusive<u32> = 18..=21;

// gRPC's status codes.
const NOT_FOUND: i32 = 5;
const PERMISSION_DENIED: i32 = 7;
const UNAUTHENTICATED: i32 = 16;

pub struct Connection {
    pub client: Qdrant,
    outage: watch::Sender<Option<Error>>,
}

impl Connection {
    /// Connects on first use.
    pub fn new(url: &str, key: Option<&Secret>) -> Result<Self> {
        let key = key.map(Secret::expose);
        // The client would quote a key that it cannot send.
        if key.is_some_and(|key| !key.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
            return Err(Error::internal("`qdrant_api_key` may hold only printable ASCII"));
        }
        // The client's own check of the version blocks, and prints to standard output.
        let config = Qdrant::from_url(url).api_key(key).skip_compatibility_check();
        let client = config.timeout(CALL_LIMIT).connect_timeout(PROBE_LIMIT).build();
        let client =
            client.map_err(|error| Error::internal(format_args!("in `qdrant_url`: {error}")))?;
        Ok(Self { client, outage: watch::Sender::new(None) })
    }

    pub fn outage(&self) -> Option<Error> {
        self.outage.borrow().clone()
    }

    pub async fn call<T>(&self, call: impl Future<Output = Result<T, QdrantError>>) -> Result<T> {
        let mut outages = self.outage.subscribe();
        let outage = async {
            let outage = outages.wait_for(Option::is_some).await.ok()?;
            Option::clone(&outage)
        };
        tokio::select! {
            biased;
            Some(outage) = outage => Err(outage),
            reply = Box::pin(call) => reply.map_err(|error| describe(&error)),
        }
    }

    /// `None` if the collection does not exist.
    pub async fn find<T>(
        &self,
        call: impl Future<Output = Result<T, QdrantError>>,
    ) -> Result<Option<T>> {
        self.call(async {
            match call.await {
                Err(error) if status_of(&error) == Some(NOT_FOUND) => Ok(None),
                reply => reply.map(Some),
            }
        })
        .await
    }

    /// A write that was sent with `wait`. The server may still reply before it has applied it.
    pub async fn write(
        &self,
        call: impl Future<Output = Result<PointsOperationResponse, QdrantError>>,
    ) -> Result<()> {
        match self.call(call).await?.result {
            Some(result) if result.status == UpdateStatus::Completed as i32 => Ok(()),
            _ => Err(unavailable("Qdrant did not finish a write in time")),
        }
    }

    /// Notices when the server goes, hangs or comes back.
    pub async fn probe_forever(&self) {
        let mut was_up = None;
        loop {
            // Unlike the health check, this needs the right key.
            let probe =
                tokio::time::timeout(PROBE_LIMIT, self.client.collection_exists("lorebase"));
            let outage = match probe.await {
                Ok(reply) => reply.err().map(|error| (describe(&error), error.to_string())),
                Err(late) => Some((unavailable("Qdrant does not answer"), late.to_string())),
            };
            let is_up = outage.is_none();
            let has_turned = was_up.replace(is_up) != Some(is_up);
            if let Some((error, cause)) = outage.as_ref().filter(|_| has_turned) {
                tracing::warn!(%error, cause, "searches use keywords alone until Qdrant is back");
            }
            self.outage.send_replace(outage.map(|(error, _)| error));
            if is_up && has_turned {
                self.greet().await;
            }
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }

    async fn greet(&self) {
        let health = tokio::time::timeout(PROBE_LIMIT, self.client.health_check());
        let Ok(Ok(health)) = health.await else { return };
        let version = health.version;
        let minor =
            version.strip_prefix("1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        if minor.is_some_and(|minor| KNOWN_VERSIONS.contains(&minor)) {
            tracing::info!(version, "connected to Qdrant");
        } else {
            let known = format!("1.{} to 1.{}", KNOWN_VERSIONS.start(), KNOWN_VERSIONS.end());
            tracing::warn!(version, known, "connected to a Qdrant that this release does not know");
        }
    }
}

pub fn unavailable(detail: impl Into<String>) -> Error {
    Code::IndexUnavailable.because(detail)
}

fn status_of(error: &QdrantError) -> Option<i32> {
    match error {
        QdrantError::ResponseError { status } => Some(status.code().into()),
        _ => None,
    }
}

/// Callers without a key see this, so it leaves the server's address out.
fn describe(error: &QdrantError) -> Error {
    match error {
        _ if matches!(status_of(error), Some(UNAUTHENTICATED | PERMISSION_DENIED)) => {
            unavailable("Qdrant refuses the key; check `qdrant_api_key`")
        }
        QdrantError::ResponseError { status } | QdrantError::ResourceExhaustedError { status, .. }
            // What the server itself says has no source.
            if std::error::Error::source(status).is_none()
                && !status.message().starts_with("Failed to connect") =>
        {
            unavailable(format!("Qdrant failed: {}", status.message()))
        }
        _ => unavailable(
            "Qdrant cannot be reached; check that it runs, and that `qdrant_url` names its gRPC port, usually 6334",
        ),
    }
}
