//! What the keyword index knows beside passages: the documents' names, and how words are spelt.

use std::collections::BTreeSet;

use lorebase_catalog::{Base, Filter, Passage};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::{KeywordIndex, NameRecall, Predicate, name_terms};

use super::Searcher;

const NAMES_READ: usize = 40;

/// A document whose names share words with a text.
#[derive(Debug, Clone)]
pub struct Named {
    pub first: Passage,
    /// About how many words they share that no other document's names have.
    pub weight: f32,
    /// How much of its names the text has, from 0 to 1.
    pub share: f32,
    pub shared_terms: BTreeSet<String>,
}

impl Searcher {
    /// The heaviest first.
    pub async fn named(
        &self,
        base: &Base,
        text: &str,
        filter: Option<&Filter>,
    ) -> Result<Vec<Named>> {
        let text = text.to_owned();
        let look_up = move |index: &KeywordIndex, filter: Option<&Predicate>| {
            index.named(&text, filter, NAMES_READ)
        };
        let NameRecall { chunk_ids, weights } =
            self.in_keyword_index(base, filter, look_up).await?;
        let mut passages = self.catalog.passages(base.generation.id, &chunk_ids).await?;
        passages.retain(|first| {
            first.is_live
                && filter.is_none_or(|filter| filter.matches(&first.document_id, &first.metadata))
        });
        let weigh = move |first: Passage| {
            let mut terms = name_terms(first.names(), first.dating.date);
            let count = terms.len().max(1) as f32;
            terms.retain(|term| weights.contains_key(term));
            let weight = terms.iter().map(|term| weights[term]).sum();
            Named { first, weight, share: terms.len() as f32 / count, shared_terms: terms }
        };
        let mut named: Vec<_> =
            cpu::run(Urgency::Question, || passages.into_iter().map(weigh).collect()).await?;
        named.sort_by(|one, other| {
            other.weight.total_cmp(&one.weight).then(one.first.chunk.id.cmp(&other.first.chunk.id))
        });
        Ok(named)
    }

    /// For each word that the base lacks, the words that it may be a slip for, the likeliest first.
    pub async fn spellings(
        &self,
        base: &Base,
        words: Vec<String>,
        filter: Option<&Filter>,
    ) -> Result<Vec<Vec<String>>> {
        let look_up = move |index: &KeywordIndex, filter: Option<&Predicate>| {
            words.iter().map(|word| index.spellings(word, filter)).collect()
        };
        self.in_keyword_index(base, filter, look_up).await
    }

    async fn in_keyword_index<T: Send + 'static>(
        &self,
        base: &Base,
        filter: Option<&Filter>,
        look_up: impl FnOnce(&KeywordIndex, Option<&Predicate>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let index = self.indexes.of(&base.generation).keyword.at(base.promised_change).await?;
        let filter = filter.and_then(|filter| filter.in_base(base)).as_ref().map(Predicate::from);
        cpu::run(Urgency::Question, move || look_up(&index, filter.as_ref())).await?
    }
}
