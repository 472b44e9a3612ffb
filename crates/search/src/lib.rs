//! From a query to ranked passages: recall, fuse, confirm, remove duplicates, rerank.

pub mod blend;
mod copies;
mod crowd;
mod editions;
mod evaluate;
mod expect;
mod fusion;
mod hit;
mod lookups;
mod query;
mod recall;
mod report;
mod rerank;
mod same_model;
mod select;

use std::collections::HashMap;
use std::sync::Arc;

use lorebase_catalog::{Base, Catalog, ChunkId};
use lorebase_common::config::Settings;
use lorebase_common::error::Result;
use lorebase_indexes::Indexes;
use lorebase_models::Models;
use serde::Serialize;
use utoipa::ToSchema;

pub use copies::plain_text;
pub use editions::Lineage;
pub use evaluate::{Evaluation, EvaluationRequest};
pub use hit::{Currency, Hit, Place};
pub use lookups::Named;
pub use query::{Mode, Query, SearchRequest, check_text, check_top_k, with_synonyms};
pub use report::{Report, Stage};
pub use same_model::check_model;
pub use select::{Ranked, in_context, overlap};

use crowd::Crowd;
use expect::Fate;
use fusion::Candidate;
use select::Selection;

/// How many chunks each recall brings. A search goes deeper only if they do not fill its list.
const DEPTHS: [usize; 3] = [100, 500, 2_500];
/// How often the deepest recall is run again without the documents that filled it with copies.
const ROUNDS_FOR_COPIES: u32 = 4;

pub struct Searcher {
    pub settings: Arc<Settings>,
    pub catalog: Catalog,
    pub indexes: Arc<Indexes>,
    pub models: Arc<Models>,
}

/// The outcome of a search, before it is put in the API's shape.
pub struct Found {
    /// Best first.
    pub ranked: Vec<Ranked>,

    candidates: Vec<Candidate>,
    /// By chunk, also for those that did not make the list.
    logits: HashMap<ChunkId, f32>,
}

#[derive(Serialize, ToSchema)]
pub struct SearchReply {
    pub results: Vec<Hit>,
    /// With `expect`: what became of that document.
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<Fate>,
    #[serde(flatten)]
    pub report: Report,
}

impl Searcher {
    pub async fn search(&self, base: &Base, request: SearchRequest) -> Result<SearchReply> {
        let report = Report::start();
        let query = Query::new(request, &base.vocabulary, &self.settings.limits).await?;
        let found = self.find(base, &query, &report).await?;
        let expected = match &query.expect {
            Some(document_id) => Some(self.fate_of(document_id, base, &query, &found).await?),
            None => None,
        };
        let results = found.ranked.iter().map(|ranked| Hit::new(ranked, &query)).collect();
        report.finish();
        Ok(SearchReply { results, expected, report })
    }

    pub async fn find(&self, base: &Base, query: &Arc<Query>, report: &Report) -> Result<Found> {
        let found = self.find_in_generation(base, query, report).await;
        if base.may_switch {
            // From the switch on, the generation before it lacks whatever is replaced.
            let now = self.catalog.base_by_id(base.id).await?;
            if now.generation.id != base.generation.id {
                return self.find_in_generation(&now, query, report).await;
            }
        }
        found
    }

    async fn find_in_generation(
        &self,
        base: &Base,
        query: &Arc<Query>,
        report: &Report,
    ) -> Result<Found> {
        let profile = self.settings.profile(&base.generation.profile)?;
        let reranker = profile.reranker.as_ref().filter(|_| query.rerank);
        let mut recall = recall::Recall::new(self, base, profile, query, report);
        let mut depths = DEPTHS.into_iter().map(|depth| depth.max(query.top_k));
        let (mut depth, mut may_repeat) = (depths.next().unwrap_or(query.top_k), true);
        let (mut crowd, mut rounds_for_copies) = (Crowd::default(), 0..ROUNDS_FOR_COPIES);
        let (mut found, rerank_depth) = loop {
            let recalls = recall.run(depth, crowd.predicate(base, query)).await?;
            let (may_have_more, recalls) =
                (recalls.may_have_more(), crowd.with_earlier(recalls, query));
            let mut candidates = fusion::fuse(&recalls, profile.keyword_weight);
            candidates.retain(|candidate| !crowd.passed_over.contains(&candidate.chunk_id));
            let rerank_depth = reranker.map_or(0, |_| rerank::depth(profile, &recalls));
            let wanted = query.top_k.max(rerank_depth);
            let selection =
                report.time(Stage::Confirm, self.select(base, query, &candidates, wanted)).await?;
            if selection.met_deleted && std::mem::take(&mut may_repeat) {
                // Deleted chunks may crowd out live ones, and a replaced document's new chunks are indexed by now.
                recall.wait_for(self.catalog.last_change(base.id).await?);
                continue;
            }
            let Selection { ranked, over_their_share, with_copies, passed_over, .. } = selection;
            if ranked.len() < query.top_k && may_have_more {
                // Each of these documents holds a place in the list, which bounds the rounds.
                if crowd.set_aside(over_their_share, &recalls, &passed_over) {
                    continue;
                }
                if let Some(deeper) = depths.next() {
                    depth = deeper;
                    continue;
                }
                if rounds_for_copies.next().is_some()
                    && crowd.set_aside(with_copies, &recalls, &passed_over)
                {
                    continue;
                }
            }
            break (Found { ranked, candidates, logits: HashMap::new() }, rerank_depth);
        };
        if let Some(spec) = reranker.filter(|_| !found.ranked.is_empty()) {
            let reranked = async {
                let reranker = self.models.reranker(spec).await?;
                rerank::rerank(reranker, profile, query, &mut found.ranked, rerank_depth).await
            };
            if let Err(error) = report.time(Stage::Rerank, reranked).await {
                report.degrade(Stage::Rerank, &error);
            }
        }
        found.logits = found
            .ranked
            .iter()
            .filter_map(|ranked| Some((ranked.candidate.chunk_id, ranked.logit?)))
            .collect();
        select::put_exact_first(&mut found.ranked);
        found.ranked.retain(|ranked| ranked.score >= query.min_score);
        found.ranked.truncate(query.top_k);
        if base.generation.chunking.overlap > 0 {
            select::trim_overlaps(&mut found.ranked);
        }
        self.name_copies(base, query, &mut found.ranked).await?;
        self.mark_superseded(base, query.scope.as_ref(), &mut found.ranked).await?;
        Ok(found)
    }
}
