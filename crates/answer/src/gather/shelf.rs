//! One base as a question uses it, and its recalls.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use lorebase_catalog::{Base, DocumentId, Filter, Passage};
use lorebase_common::config::Profile;
use lorebase_common::error::Result;
use lorebase_search::{Lineage, Named, Query, Ranked, Report, SearchRequest, Searcher};
use parking_lot::Mutex;

use super::Gatherer;
use crate::judge::Judge;
use crate::understand::Sought;

/// How often a recall is run again without the documents that are not in force.
const ROUNDS: usize = 4;

pub struct Shelf<'a> {
    pub base: &'a Base,
    pub profile: &'a Profile,
    pub judge: Arc<Judge>,
    lineages: Mutex<HashMap<DocumentId, Arc<Lineage>>>,
    /// The first passage that led a recall and was set aside as not in force.
    pub outdated_best: Mutex<Option<Passage>>,
}

impl<'a> Shelf<'a> {
    pub fn new(searcher: &'a Searcher, base: &'a Base, report: &Arc<Report>) -> Result<Self> {
        let profile = searcher.settings.profile(&base.generation.profile)?;
        let judge = Arc::new(Judge::new(searcher, profile, report.clone()));
        Ok(Self {
            base,
            profile,
            judge,
            lineages: Mutex::default(),
            outdated_best: Mutex::default(),
        })
    }
}

impl Gatherer<'_> {
    /// The first `count` passages for `text` by the two recalls, among the documents in force for `sought`.
    /// If there are only others, it brings those.
    pub(super) async fn recall(
        &self,
        shelf: &Shelf<'_>,
        sought: &Sought,
        text: &str,
        only: Option<&BTreeSet<String>>,
        count: usize,
    ) -> Result<Vec<Ranked>> {
        let limits = &self.searcher.settings.limits;
        let text: String = text.chars().take(limits.query_chars).collect();
        {
            let mut queries = self.queries.lock();
            if !queries.contains(&text) {
                queries.push(text.clone());
            }
        }
        let (mut aside, mut outdated, mut round) = (BTreeSet::new(), Vec::new(), 0);
        loop {
            round += 1;
            let others =
                (!aside.is_empty()).then(|| Filter::Not(Box::new(Filter::documents(&aside))));
            let request = SearchRequest {
                query: text.clone(),
                top_k: Some(count),
                rerank: Some(false),
                scope: self.asker.scope(),
                within: Filter::all_of([
                    self.question.filter.clone(),
                    only.map(Filter::documents),
                    others,
                ]),
                ..SearchRequest::default()
            };
            let query = Query::unchecked(request, &shelf.base.vocabulary, limits).await?;
            let mut found =
                self.searcher.find(shelf.base, &query, self.report).boxed().await?.ranked;
            if let Some(curated) = &self.curated {
                let own = found.extract_if(.., |ranked| ranked.passage.metadata.curated);
                curated.lock().extend(own.map(|ranked| ranked.passage.document_row));
            }
            let known = aside.len();
            for (at, Ranked { passage, .. }) in found.iter().enumerate() {
                if !aside.contains(&passage.document_id)
                    && !self.is_in_force(shelf, passage, sought).await?
                {
                    aside.insert(passage.document_id.clone());
                    if at == 0 && only.is_none() {
                        shelf.outdated_best.lock().get_or_insert_with(|| passage.clone());
                    }
                }
            }
            if aside.len() == known || round == ROUNDS {
                found.retain(|ranked| !aside.contains(&ranked.passage.document_id));
                return Ok(if found.is_empty() && only.is_none() { outdated } else { found });
            }
            if round == 1 {
                outdated = found;
            }
        }
    }

    /// With the keyword index down there are none, and the recall reports that.
    pub(super) async fn named(&self, shelf: &Shelf<'_>, text: &str) -> Vec<Named> {
        let mut named =
            self.searcher.named(shelf.base, text, self.filter().as_ref()).await.unwrap_or_default();
        named.retain(|one| !one.first.metadata.curated);
        named
    }

    /// Among the documents that the question may draw on.
    pub(super) async fn lineage(
        &self,
        shelf: &Shelf<'_>,
        passage: &Passage,
    ) -> Result<Arc<Lineage>> {
        let known = shelf.lineages.lock().get(&passage.document_row).cloned();
        if known.is_some() || !passage.has_relatives {
            return Ok(known.unwrap_or_default());
        }
        let lineage = Arc::new(
            self.searcher.lineage(shelf.base, passage.document_row, self.filter().as_ref()).await?,
        );
        shelf.lineages.lock().insert(passage.document_row, lineage.clone());
        Ok(lineage)
    }
}
