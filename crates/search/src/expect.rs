//! Says at which stage a search lost the document that its caller expected.

use lorebase_catalog::Base;
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use utoipa::ToSchema;

use super::hit::Explanation;
use super::{Found, Query, Ranked, Searcher};

#[derive(Serialize, ToSchema)]
pub struct Fate {
    document_id: String,
    stage: Loss,
    /// What happened, and what could be done.
    detail: String,
    /// Its place among the results, or that of the hit it was merged into, from 1.
    rank: Option<usize>,
    /// The scores of its best passage, if one was recalled.
    explain: Option<Explanation>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Loss {
    NeverRead,
    FilteredOut,
    NotRecalled,
    Merged,
    Outranked,
    Returned,
}

impl Searcher {
    pub(super) async fn fate_of(
        &self,
        id: &str,
        base: &Base,
        query: &Query,
        found: &Found,
    ) -> Result<Fate> {
        let fate = |stage, detail: &str| Fate {
            document_id: id.into(),
            stage,
            detail: detail.into(),
            rank: None,
            explain: None,
        };
        let placed = |fate: Fate, (index, ranked): (usize, &Ranked)| Fate {
            rank: Some(index + 1),
            explain: Some(Explanation::new(ranked, query)),
            ..fate
        };
        let results = || found.ranked.iter().enumerate();
        if let Some(hit) = results().find(|(_, ranked)| ranked.passage.document_id == id) {
            return Ok(placed(fate(Loss::Returned, "it is among the results"), hit));
        }
        if let Some(hit) =
            results().find(|(_, ranked)| ranked.also_in.iter().any(|other| other == id))
        {
            let detail = format!(
                "`{}` holds the same passage, and names it in `also_in`",
                hit.1.passage.document_id
            );
            return Ok(placed(fate(Loss::Merged, &detail), hit));
        }

        let document = match self.catalog.document_within(base, id, query.scope.as_ref()).await {
            Err(error) if error.code == Code::DocumentNotFound => {
                return Ok(fate(Loss::NeverRead, "this base has no document with that id"));
            }
            document => document?,
        };
        if !document.enabled {
            return Ok(fate(Loss::FilteredOut, "it is switched off; set its `enabled` to true"));
        }
        let Some(first) =
            self.catalog.chunks(base.generation.id, document.row_id, 0, 1).await?.pop()
        else {
            let cause = document
                .error
                .map_or("it is not read yet, or is an archive".into(), |error| error.message);
            return Ok(fate(Loss::NeverRead, &format!("it has no chunks: {cause}")));
        };
        // The version that answers may be an older one, with other metadata.
        let answering = self.catalog.passages(base.generation.id, &[first.id]).await?.pop();
        let metadata = answering.map_or(document.metadata, |passage| passage.metadata);
        if query.filter.as_ref().is_some_and(|filter| !filter.matches(id, &metadata)) {
            return Ok(fate(Loss::FilteredOut, "its metadata does not pass the filter"));
        }

        let mut passages = self.passages(base, found.candidates.iter()).await?;
        let best = found.candidates.iter().enumerate().find_map(|(index, candidate)| {
            let passage = passages
                .remove(&candidate.chunk_id)
                .filter(|passage| passage.is_live && passage.document_id == id)?;
            Some(Ranked::new(passage, candidate.clone(), index + 1))
        });
        let Some(mut best) = best else {
            let detail = "neither recall reached any of its chunks; look at its chunks, or add a synonym to the base";
            return Ok(fate(Loss::NotRecalled, detail));
        };
        best.logit = found.logits.get(&best.candidate.chunk_id).copied();
        let detail = format!(
            "its best chunk was number {} after fusion, and fell outside `top_k` or `min_score`",
            best.fused_rank
        );
        Ok(Fate { explain: Some(Explanation::new(&best, query)), ..fate(Loss::Outranked, &detail) })
    }
}
