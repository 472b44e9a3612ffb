//! Which documents are editions of one another, and which of them is in force.
//!
//! It is worked out for each caller from the documents that they may see, so a hidden or deleted edition replaces nothing.

use lorebase_catalog::{Base, Document, DocumentId, Filter, Passage, Relative};
use lorebase_common::error::Result;
use lorebase_document::{Date, edition_rank};

use super::{Ranked, Searcher};

/// How alike two texts must be to be editions, where their names differ only in a date.
const LEAST_LIKENESS: f32 = 0.55;
/// The same, where a name says that it is an edition.
const LEAST_LIKENESS_IF_NAMED: f32 = 0.1;

/// A document among its relatives, each by its first passage.
#[derive(Debug, Clone, Default)]
pub struct Lineage {
    /// Oldest first.
    pub earlier: Vec<Passage>,
    pub later: Vec<Passage>,
    /// Dated documents of the same name that replace nothing, such as meeting notes: oldest first, and itself among them.
    pub series: Vec<Passage>,
}

impl Lineage {
    /// The latest edition that has taken its place by that day.
    pub fn successor(&self, day: Date) -> Option<&Passage> {
        self.later.iter().rfind(|later| later.dating.start().is_none_or(|start| start <= day))
    }

    pub fn editions(&self) -> impl Iterator<Item = &Passage> {
        self.earlier.iter().chain(&self.later)
    }

    fn of(own: &Relative, mut all: Vec<Relative>) -> Self {
        all.sort_by_cached_key(|other| {
            (other.first.dating.start(), edition_rank(other.first.dating.edition.as_deref()))
        });
        let mut lineage = Self::default();
        for other in all {
            let is_own = other.first.document_row == own.first.document_row;
            let is_namesake = own.family.is_some() && other.family == own.family;
            if replaces(own, &other) {
                lineage.earlier.push(other.first);
            } else if replaces(&other, own) {
                lineage.later.push(other.first);
            } else if (is_own || is_namesake) && other.first.dating.date.is_some() {
                lineage.series.push(other.first);
            }
        }
        lineage
    }
}

/// What a person said comes before what was noticed.
fn replaces(new: &Relative, old: &Relative) -> bool {
    let is_said = |new: &Relative, old: &Relative| {
        new.first.dating.supersedes.as_ref() == Some(&old.first.document_id)
    };
    is_said(new, old)
        || !is_said(old, new) && is_later(&new.first, &old.first) && are_editions(new, old)
}

fn is_later(new: &Passage, old: &Passage) -> bool {
    let rank = |passage: &Passage| edition_rank(passage.dating.edition.as_deref());
    match (new.dating.start(), old.dating.start()) {
        (Some(new), Some(old)) if new.differs_from(old) => new > old,
        _ => rank(new) > rank(old),
    }
}

fn are_editions(one: &Relative, other: &Relative) -> bool {
    let both = [&one.first, &other.first];
    let is_named = both.iter().any(|passage| passage.dating.edition.is_some());
    // Two drafts of one report are editions, but the reports of two periods never are.
    let are_periods = one.first.names().is_record()
        && (!is_named
            || one
                .first
                .names()
                .date()
                .zip(other.first.names().date())
                .is_some_and(|(one, other)| one.differs_from(other)));
    one.family.is_some()
        && one.family == other.family
        && !both.iter().any(|passage| passage.dating.stands_alone)
        && !are_periods
        && one.sketch.likeness(&other.sketch)
            >= if is_named { LEAST_LIKENESS_IF_NAMED } else { LEAST_LIKENESS }
}

impl Searcher {
    /// Relatives that do not pass the filter are as good as missing.
    pub async fn lineage(
        &self,
        base: &Base,
        document_row: DocumentId,
        filter: Option<&Filter>,
    ) -> Result<Lineage> {
        let mut all = self.catalog.relatives(base, document_row).await?;
        let Some(own) = all.iter().find(|one| one.first.document_row == document_row).cloned()
        else {
            return Ok(Lineage::default());
        };
        all.retain(|one| {
            filter.is_none_or(|filter| filter.matches(&one.first.document_id, &one.first.metadata))
        });
        Ok(Lineage::of(&own, all))
    }

    /// Fills in what a document's record says of its other editions, as far as `scope` lets them be seen.
    pub async fn name_editions(
        &self,
        base: &Base,
        document: &mut Document,
        scope: Option<&Filter>,
    ) -> Result<()> {
        if !document.has_relatives {
            return Ok(());
        }
        let lineage = self.lineage(base, document.row_id, scope).await?;
        document.superseded_by =
            lineage.successor(Date::today()).map(|later| later.document_id.clone());
        document.editions = lineage.editions().map(|other| other.document_id.clone()).collect();
        let Document { dating, editions, .. } = document;
        let may_be_hidden = scope.is_some_and(|scope| scope.in_base(base).is_some());
        dating.supersedes.take_if(|id| may_be_hidden && !editions.contains(id));
        Ok(())
    }

    pub(super) async fn mark_superseded(
        &self,
        base: &Base,
        scope: Option<&Filter>,
        ranked: &mut [Ranked],
    ) -> Result<()> {
        let rows = ranked
            .iter()
            .filter(|one| one.passage.has_relatives)
            .map(|one| one.passage.document_row);
        for row in rows.collect::<std::collections::BTreeSet<_>>() {
            let lineage = self.lineage(base, row, scope).await?;
            let successor = lineage.successor(Date::today()).map(|later| &later.document_id);
            for one in ranked.iter_mut().filter(|one| one.passage.document_row == row) {
                one.superseded_by = successor.cloned();
            }
        }
        Ok(())
    }
}
