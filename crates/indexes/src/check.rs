//! Compares the indexes with the catalog, and mends them from it.
//!
//! Nothing stands still for this. An index is listed at or after a known entry of the log, and
//! documents with a later entry are left out of the comparison.

use std::collections::HashSet;

use futures::TryStreamExt;
use lorebase_catalog::{Base, Catalog, DocumentId};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use utoipa::ToSchema;

use super::vector::{Vectors, payload};
use super::{Contents, Entry, Follower, Followers, Index, Indexes};

/// How a base's indexes compare with the catalog.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Checked {
    pub base: String,
    /// Whether every index is sound, or has been repaired.
    pub ok: bool,
    /// How many chunks the catalog has for the indexes.
    pub chunks: usize,
    /// Left out by a replica that only ingests, which has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyword: Option<IndexReport>,
    /// Left out by a replica that only ingests, unless it is on a Qdrant server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vector: Option<IndexReport>,
}

/// An index as it was found, before any repair.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IndexReport {
    pub state: IndexState,
    /// What is wrong with it, or why it could not be repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub repaired: bool,
}

/// `differs` means that it holds other chunks than the catalog, and `unavailable` that it could not be read for now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndexState {
    Sound,
    Missing,
    Damaged,
    Differs,
    Unavailable,
}

#[derive(Clone, Copy)]
enum Which {
    Keyword,
    Vector,
}

#[derive(Default)]
struct Difference {
    missing: Vec<Entry>,
    /// As they should be.
    altered: Vec<Entry>,
    extra: Vec<Entry>,
}

struct Finding {
    report: IndexReport,
    difference: Difference,
}

struct Check {
    catalog: Catalog,
    base: Base,
    followers: Followers,
    chunks: usize,
}

impl Indexes {
    /// Checks the indexes of the live generation that this replica uses. Dropping the future does not stop that.
    pub async fn check(&self, base: &Base, repair: bool) -> Result<Checked> {
        let followers = self.of(&base.generation);
        let turn = followers.upkeep.clone().lock_owned().await;
        let check =
            Check { catalog: self.catalog().clone(), base: base.clone(), followers, chunks: 0 };
        tokio::spawn(async move {
            let _turn = turn;
            check.run(repair).await
        })
        .await?
    }
}

impl Check {
    async fn run(mut self, repair: bool) -> Result<Checked> {
        let (mut keyword, mut vector) = (None, None);
        if self.followers.is_searched {
            keyword = Some(self.report(Which::Keyword, repair).await?);
        }
        if self.followers.is_searched || matches!(self.followers.vector, Vectors::Server(_)) {
            vector = Some(self.report(Which::Vector, repair).await?);
        }
        let mut reports = keyword.iter().chain(&vector);
        let ok = reports.all(|report| report.state == IndexState::Sound || report.repaired);
        Ok(Checked { base: self.base.name, ok, chunks: self.chunks, keyword, vector })
    }

    async fn report(&mut self, which: Which, repair: bool) -> Result<IndexReport> {
        let mut finding = self.examine(which).await?;
        // A listing can miss a point that the engine is moving between segments. A fault is there both times.
        if finding.report.state == IndexState::Differs {
            finding = self.examine(which).await?;
        }
        let Finding { mut report, difference } = finding;
        if !repair || matches!(report.state, IndexState::Sound | IndexState::Unavailable) {
            return Ok(report);
        }
        tracing::warn!(base = self.base.id.0, detail = report.detail, "an index is being repaired");
        let failure = match self.repair(which, difference).await {
            Ok(()) => self.examine(which).await?.report.detail,
            Err(error) => Some(error.detail),
        };
        report.repaired = failure.is_none();
        report.detail = failure.map(|why| format!("the repair failed: {why}")).or(report.detail);
        Ok(report)
    }

    async fn examine(&mut self, which: Which) -> Result<Finding> {
        let (contents, with_vectors) = match (which, &self.followers.vector) {
            (Which::Keyword, _) => (self.inspect(&self.followers.keyword).await, false),
            (_, Vectors::Embedded(follower)) => (self.inspect(follower).await, true),
            (_, Vectors::Server(collection)) => (collection.inspect().await.map(Some), false),
        };
        let wanted = self.wanted(which, with_vectors).await?;
        self.chunks = self.chunks.max(wanted.len());
        let mut difference = Difference::default();
        let (state, detail) = match contents {
            Ok(Some(Contents { position, entries })) => {
                let changed = self.changed_after(position).await?;
                difference = spawn_blocking(move || compare(wanted, entries, &changed)).await?;
                let detail = difference.describe();
                (if detail.is_some() { IndexState::Differs } else { IndexState::Sound }, detail)
            }
            // A vector index gets its folder with its first vector.
            Ok(None) if wanted.is_empty() => (IndexState::Sound, None),
            Ok(None) => (IndexState::Missing, Some("its folder is gone".into())),
            Err(error) => match error.code {
                Code::Internal => (IndexState::Damaged, Some(error.detail)),
                Code::IndexUnavailable | Code::StorageFull => {
                    (IndexState::Unavailable, Some(error.detail))
                }
                _ => return Err(error),
            },
        };
        Ok(Finding { report: IndexReport { state, detail, repaired: false }, difference })
    }

    /// `None` if the index is missing. A replica may just not have come to it yet, and builds it now.
    async fn inspect<I: Index>(&self, follower: &Follower<I>) -> Result<Option<Contents>> {
        if self.base.promised_change > 0 && !self.catalog.is_shared && !follower.exists().await? {
            return Ok(None);
        }
        follower.inspect().await.map(Some)
    }

    async fn repair(&self, which: Which, difference: Difference) -> Result<()> {
        match (which, &self.followers.vector) {
            (Which::Keyword, _) => self.followers.keyword.rebuild().await,
            (_, Vectors::Embedded(follower)) => follower.rebuild().await,
            (_, Vectors::Server(collection)) => {
                let Difference { missing, altered, extra } = difference;
                collection
                    .mend(&[extra, altered.clone()].concat(), &[missing, altered].concat())
                    .await
            }
        }
    }

    /// Read by document and not by the log, so that a document that the log lacks is noticed.
    async fn wanted(&self, which: Which, with_vectors: bool) -> Result<Vec<Entry>> {
        let (mut entries, mut after) = (Vec::new(), DocumentId::default());
        loop {
            let documents = self.catalog.document_ids_after(self.base.id, after).await?;
            let Some(last) = documents.last() else { return Ok(entries) };
            after = *last;
            let pages =
                self.catalog.indexable(self.base.generation.id, &documents, with_vectors).await?;
            let mut pages = std::pin::pin!(pages);
            while let Some(mut chunks) = pages.try_next().await? {
                chunks
                    .retain(|chunk| matches!(which, Which::Keyword) || !chunk.source.lacks_vectors);
                let page = move || chunks.iter().map(payload::wanted).collect::<Vec<_>>();
                entries.extend(spawn_blocking(page).await?);
            }
        }
    }

    async fn changed_after(&self, mut position: i64) -> Result<HashSet<DocumentId>> {
        let mut documents = HashSet::new();
        loop {
            let changes = self.catalog.changes_after(self.base.id, position).await?;
            documents.extend(changes.document_ids);
            if changes.are_all {
                return Ok(documents);
            }
            position = changes.last;
        }
    }
}

fn compare(
    mut wanted: Vec<Entry>,
    mut held: Vec<Entry>,
    changed: &HashSet<DocumentId>,
) -> Difference {
    for entries in [&mut wanted, &mut held] {
        entries.retain(|entry| !changed.contains(&entry.document_id));
        entries.sort_unstable_by_key(|entry| entry.chunk_id);
    }
    let (mut difference, mut held) = (Difference::default(), held.into_iter().peekable());
    for entry in wanted {
        let earlier = || held.next_if(|held| held.chunk_id < entry.chunk_id);
        difference.extra.extend(std::iter::from_fn(earlier));
        let is_alike = |held: &Entry| {
            held.document_id == entry.document_id
                && (held.digest.is_none() || held.digest == entry.digest)
        };
        match held.next_if(|held| held.chunk_id == entry.chunk_id) {
            Some(held) if is_alike(&held) => {}
            Some(_) => difference.altered.push(entry),
            None => difference.missing.push(entry),
        }
    }
    difference.extra.extend(held);
    difference
}

impl Difference {
    fn describe(&self) -> Option<String> {
        let counts @ [missing, altered, extra] =
            [&self.missing, &self.altered, &self.extra].map(Vec::len);
        (counts != [0; 3])
            .then(|| format!("chunks: {missing} missing, {altered} altered, {extra} too many"))
    }
}
