//! Looks past the documents whose chunks fill a recall without filling the list.

use std::collections::{BTreeSet, HashSet};

use lorebase_catalog::{Base, ChunkId, Filter};
use lorebase_indexes::{Predicate, Recalled};

use super::Query;
use super::recall::Recalls;

/// The documents that further recalls leave out, and what was recalled before they were.
#[derive(Default)]
pub struct Crowd {
    documents: BTreeSet<String>,
    earlier: Option<Recalls>,
    /// Chunks that have been found to be of no use.
    pub passed_over: HashSet<ChunkId>,
}

impl Crowd {
    /// Returns whether any is new, so that another recall can bring more.
    pub fn set_aside(
        &mut self,
        documents: BTreeSet<String>,
        recalls: &Recalls,
        chunks: &[ChunkId],
    ) -> bool {
        if documents.is_subset(&self.documents) {
            return false;
        }
        self.documents.extend(documents);
        self.passed_over.extend(chunks);
        self.earlier = Some(recalls.clone());
        true
    }

    /// The query's filter, without these documents.
    pub fn predicate(&self, base: &Base, query: &Query) -> Option<Predicate> {
        let own = query
            .filter
            .as_ref()
            .and_then(|filter| filter.in_base(base))
            .as_ref()
            .map(Predicate::from);
        if self.documents.is_empty() {
            return own;
        }
        let others = Filter::Not(Box::new(Filter::documents(&self.documents)));
        Some(Predicate::All(own.into_iter().chain([Predicate::from(&others)]).collect()))
    }

    /// A filter changes no score, so the recalls merge as if one had gone deeper.
    pub fn with_earlier(&self, mut recalls: Recalls, query: &Query) -> Recalls {
        let Some(Recalls { keyword, vector, .. }) = &self.earlier else { return recalls };
        // Whether they are rare enough to count was settled when no document was left out.
        if query.keywords.are_incidental {
            recalls.keyword.exact.clear();
        }
        merge(&mut recalls.keyword.hits, &keyword.hits);
        merge(&mut recalls.keyword.exact, &keyword.exact);
        merge(&mut recalls.vector, vector);
        recalls.keyword.coverage = recalls.keyword.coverage.max(keyword.coverage);
        recalls
    }
}

fn merge(hits: &mut Vec<Recalled>, earlier: &[Recalled]) {
    let mut seen = HashSet::new();
    hits.splice(..0, earlier.iter().copied());
    hits.retain(|hit| seen.insert(hit.chunk_id));
    hits.sort_by(|one, other| other.score.total_cmp(&one.score));
}
