//! Finds what a question can be answered from: in every base that it spans, in its own document, and through tools.

pub mod attachment;
mod captions;
mod changes;
mod choose;
mod currency;
mod hop;
mod lists;
mod locate;
mod pool;
mod shelf;
mod summary;
mod tables;
pub mod tool_loop;

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::try_join_all;
use lorebase_catalog::{DocumentId, Filter, StoredChunk};
use lorebase_common::error::Result;
use lorebase_document::Date;
use lorebase_models::{Chat, Usage};
use lorebase_search::{Ranked, Report, Searcher};
use parking_lot::Mutex;

pub use choose::Chosen;
pub use pool::Candidate;
pub use tables::TableUse;

use crate::judge::Judge;
use crate::remark::{Remark, Voice};
use crate::request::{Asker, Question};
use crate::source::Source;
use crate::understand::{Intent, Sought, Understood};
use attachment::Attached;
use shelf::Shelf;

/// Where a request sets no `top_k`, a chat model with room for them gets this many further passages.
const SPARE_SOURCES: usize = 5;
/// They, and any that is widened, must come within this many logits of the best.
const SPARE_MARGIN: f32 = 6.0;
/// A passage this many logits under the point of refusal has no bearing on the question.
const STRAY_MARGIN: f32 = 3.0;
/// How many chunks on each side of a source are kept at hand for widening it.
const WIDENING: i64 = 4;
/// A longer document is read only this far for a summary, a clause or a comparison.
const MOST_CHUNKS_READ: i64 = 5_000;

pub struct Gatherer<'a> {
    searcher: &'a Searcher,
    asker: &'a Asker,
    question: &'a Question,
    understood: &'a Understood,
    chats: &'a [Arc<Chat>],
    report: &'a Report,
    voice: Voice,
    shelves: Vec<Shelf<'a>>,
    /// The documents of the conversation's last answer, where it is stored.
    cited: &'a [DocumentId],
    /// Where recalls put curated answers aside. As passages, their titles would win neighbouring questions too.
    curated: Option<Mutex<Vec<DocumentId>>>,
    queries: Mutex<Vec<String>>,
    usage: Mutex<Usage>,
}

/// What to answer from, if it is judged to be enough.
#[derive(Default)]
pub struct Finding {
    /// Numbered, in the order in which they should be read.
    pub sources: Vec<Source>,
    /// Further ones for a chat model that has room.
    pub spare: Vec<Source>,
    pub form: Form,
    pub remarks: Vec<Remark>,
    /// Documents that the remarks tell of.
    pub mentioned: Vec<DocumentId>,
    /// A document that would have answered, were it in force, and its title.
    pub outdated: Option<(DocumentId, String)>,
    /// The best passages of the search, best first.
    pub candidates: Vec<Candidate>,
    /// The curated answers that the search met, which are not among them.
    pub curated: Vec<DocumentId>,
    pub chosen: Option<Chosen>,
    pub table: TableUse,
    /// Whether it answers whatever its passages score: a figure that was worked out, or the caller's own document.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    #[default]
    Passages,
    /// A list, a clause or a comparison, of which nothing may be left out in silence.
    Whole,
    Summary,
}

pub struct Gathered {
    pub finding: Finding,
    /// That of the best passage's base, whose reranker suits its language.
    pub judge: Arc<Judge>,
    pub refuse_below: f32,
    pub queries: Vec<String>,
    pub usage: Usage,
}

impl<'a> Gatherer<'a> {
    pub fn new(
        searcher: &'a Searcher,
        (asker, question): (&'a Asker, &'a Question),
        understood: &'a Understood,
        chats: &'a [Arc<Chat>],
        cited: &'a [DocumentId],
        report: &'a Arc<Report>,
    ) -> Result<Self> {
        let shelves =
            asker.bases().map(|base| Shelf::new(searcher, base, report)).collect::<Result<_>>()?;
        let (voice, (queries, usage)) = (Voice::of(&question.text), Default::default());
        Ok(Self {
            searcher,
            asker,
            question,
            understood,
            chats,
            report,
            voice,
            shelves,
            curated: Some(Mutex::default()),
            cited,
            queries,
            usage,
        })
    }

    pub async fn gather(self, attached: Option<Attached>) -> Result<Gathered> {
        let candidates = self.search(&self.understood.sought).await?;
        let shelf = &self.shelves[candidates.first().map_or(0, |best| best.shelf)];
        let (judge, refuse_below) = (shelf.judge.clone(), shelf.profile.refuse_below);
        let mut finding = match attached {
            Some(attached) => self.with_attachment(attached, &candidates, &judge).await?,
            None if candidates.is_empty() => Finding::default(),
            None => self.by_intent(&candidates).await?,
        };
        for (n, source) in (1..).zip(finding.sources.iter_mut().chain(&mut finding.spare)) {
            source.n = n;
        }
        self.remark_on_currency(&mut finding, &candidates).await?;
        (finding.outdated, finding.candidates) = (self.outdated(shelf).await, candidates);
        finding.curated = self.curated.map(Mutex::into_inner).unwrap_or_default();
        Ok(Gathered {
            finding,
            judge,
            refuse_below,
            queries: self.queries.into_inner(),
            usage: self.usage.into_inner(),
        })
    }

    /// The passages in force that come nearest to a statement. They are not reranked, since its check does that.
    pub async fn near(mut self) -> Result<Vec<Source>> {
        self.curated = None;
        let (shelf, sought) = (&self.shelves[0], &self.understood.sought);
        let mut sources = Vec::new();
        for Ranked { passage, .. } in
            self.recall(shelf, sought, &sought.text, None, self.question.top_k).await?
        {
            if self.is_in_force(shelf, &passage, sought).await? {
                sources.push(Source::of_passage(&shelf.base.name, &passage, None));
            }
        }
        Ok(sources)
    }

    /// What the question's wording asks for, if the documents have that shape, and else the best passages.
    async fn by_intent(&self, candidates: &[Candidate]) -> Result<Finding> {
        let Understood { intent, sides, .. } = self.understood;
        let (table, worked_out) = self.work_out(candidates).await?;
        let shaped = match intent {
            _ if worked_out.is_some() => worked_out,
            Intent::Summary => self.summary(candidates).await?,
            Intent::Place(locator) => self.place(locator, candidates).await?,
            Intent::Step(_) | Intent::Next(_) => self.step(candidates).await?,
            Intent::List => self.list(candidates).await?,
            Intent::Compare | Intent::Changes => self.changes(candidates).await?,
            Intent::Fact => None,
        };
        let finding = match shaped {
            Some(finding) => finding,
            None if !sides.is_empty() => self.both_sides(candidates).await?,
            None => self.passages(candidates).await?,
        };
        Ok(Finding { table, ..finding })
    }

    async fn passages(&self, candidates: &[Candidate]) -> Result<Finding> {
        let mut ordered = candidates.to_vec();
        let chosen = self.choose(&self.understood.sought, &mut ordered).await?;
        self.complete(&mut ordered, chosen.as_ref()).await?;
        self.finding_of(ordered, chosen).await
    }

    /// Each side's best passage has a place. A comparison quotes each side, and any other question the best of all.
    async fn both_sides(&self, candidates: &[Candidate]) -> Result<Finding> {
        let Understood { sought, sides, intent, .. } = self.understood;
        let (mut lists, mut weakest) = (Vec::new(), None::<Chosen>);
        let compares = matches!(intent, Intent::Compare | Intent::Changes);
        let mut whole = candidates.to_vec();
        for side in sides {
            let mut found = self.search(side).await?;
            if compares && let Some(chosen) = self.choose(side, &mut found).await? {
                weakest = weakest.filter(|other| other.logit < chosen.logit).or(Some(chosen));
            }
            found.truncate(2);
            lists.push(found.into_iter());
        }
        if !compares {
            weakest = self.choose(sought, &mut whole).await?;
        }
        let mut firsts: Vec<_> = lists.iter_mut().filter_map(Iterator::next).collect();
        if firsts.windows(2).any(|pair| !pair[0].source.is_of_document(&pair[1].source)) {
            firsts.iter_mut().for_each(Candidate::name_its_document);
        }
        let mut rest = whole.into_iter();
        let ordered: Vec<_> = match compares {
            true => firsts
                .into_iter()
                .chain(rest.by_ref().take(2))
                .chain(lists.into_iter().flatten())
                .collect(),
            false => rest.by_ref().take(2).chain(firsts).collect(),
        };
        let mut ordered = pool::merged(ordered.into_iter().chain(rest));
        self.complete(&mut ordered, weakest.as_ref().filter(|_| !compares)).await?;
        self.finding_of(ordered, weakest).await
    }

    /// Makes room among the first passages for what the search itself does not reach.
    async fn complete(&self, ordered: &mut Vec<Candidate>, chosen: Option<&Chosen>) -> Result<()> {
        pool::spread_over_pages(ordered);
        if !self.add_captioned(ordered).await? {
            self.hop(ordered, chosen).await?;
        }
        Ok(())
    }

    /// The first of them as sources, with their neighbours at hand if a chat model will read them.
    async fn finding_of(
        &self,
        mut ordered: Vec<Candidate>,
        chosen: Option<Chosen>,
    ) -> Result<Finding> {
        let (top_k, has_chat) = (self.question.top_k, !self.chats.is_empty());
        let best = ordered.iter().map(|one| one.strength).fold(f32::MIN, f32::max);
        let quoted = ordered
            .iter()
            .rposition(|one| !one.source.quotes.is_empty())
            .map_or(0, |last| last + 1);
        let count = if self.question.has_top_k { top_k } else { top_k.max(quoted) };
        let mut at = 0;
        ordered.retain(|one| {
            at += 1;
            at <= count || one.strength >= best - SPARE_MARGIN
        });
        ordered.truncate(count + self.spare_count());
        // A small model answers from whatever it is shown, so it is spared what plainly is on another subject.
        let is_stray = |one: &Candidate| {
            one.strength < best - SPARE_MARGIN
                && one.logit < self.shelves[one.shelf].profile.refuse_below.min(0.0) - STRAY_MARGIN
                && one.source.quotes.is_empty()
        };
        ordered.retain(|one| self.spare_count() == 0 || !is_stray(one));
        let is_worth_widening =
            |one: &&mut Candidate| has_chat && one.strength >= best - SPARE_MARGIN;
        for one in ordered.iter_mut().filter(is_worth_widening) {
            self.fetch_neighbours(one).await?;
        }
        let mut sources: Vec<_> = ordered.into_iter().map(|one| one.source).collect();
        let spare = sources.split_off(count.min(sources.len()));
        let remarks = Vec::from_iter(
            chosen.as_ref().is_some_and(|chosen| chosen.is_cut).then_some(Remark::Cut),
        );
        Ok(Finding { sources, spare, chosen, remarks, ..Finding::default() })
    }

    fn spare_count(&self) -> usize {
        if self.chats.is_empty() || self.question.has_top_k { 0 } else { SPARE_SOURCES }
    }

    /// Best first, from all bases.
    async fn search(&self, sought: &Sought) -> Result<Vec<Candidate>> {
        let searches = (0..self.shelves.len()).map(|shelf| self.search_shelf(shelf, sought));
        let mut found: Vec<_> = try_join_all(searches).await?.into_iter().flatten().collect();
        found.sort_by(|one, other| other.strength.total_cmp(&one.strength));
        let mut seen = HashSet::new();
        found.retain(|Candidate { source: Source { hit, .. }, .. }| {
            self.shelves.len() == 1
                || seen.insert(lorebase_search::plain_text(&hit.heading, &hit.text))
        });
        Ok(found)
    }

    async fn fetch_neighbours(&self, candidate: &mut Candidate) -> Result<()> {
        if let Some(origin) =
            candidate.source.origin.as_mut().filter(|origin| origin.neighbours.is_empty())
        {
            let numbers = origin.numbers.start - WIDENING..origin.numbers.end + WIDENING;
            origin.neighbours = self
                .searcher
                .catalog
                .chunks_of(candidate.passage.rendition_id, numbers)
                .await?
                .into();
        }
        Ok(())
    }

    /// All chunks of a passage's document, in the version that the passage is of.
    async fn read(&self, passage: &lorebase_catalog::Passage) -> Result<Vec<StoredChunk>> {
        self.searcher.catalog.chunks_of(passage.rendition_id, 0..MOST_CHUNKS_READ).await
    }

    fn judge_of(&self, candidate: &Candidate) -> &Judge {
        &self.shelves[candidate.shelf].judge
    }

    fn filter(&self) -> Option<Filter> {
        self.asker.filter(self.question)
    }

    fn day(&self) -> Date {
        self.question.as_of.map_or_else(Date::today, Date::end)
    }
}
