//! Pools the passages of several recalls, and ranks them by all that speaks for each.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use lorebase_catalog::Passage;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::BETWEEN_CELLS;
use lorebase_indexes::analyser;
use lorebase_search::{Named, Ranked, Stage, blend};

use super::Gatherer;
use super::shelf::Shelf;
use crate::marks::{Held, Mark, marks};
use crate::source::Source;
use crate::understand::Sought;

/// How deep a recall is searched for passages in the other language, which keywords cannot help.
const TRANSLATED_DEPTH: usize = 40;
/// A recall within a few documents scales its best to 1 however poor it is.
const WITHIN_DISCOUNT: f32 = 0.7;
const MOST_OF_A_PAGE: usize = 2;
const MOST_NAMED: usize = 3;
/// A document is searched by itself if its name weighs this much, and this share of the heaviest.
const LEAST_NAME_WEIGHT: f32 = 0.6;
const LEAST_NAME_SHARE: f32 = 0.8;
/// The share of the profile's `fusion_logits` that counts here, where more signs stand beside the reranker.
const FUSION_SHARE: f32 = 0.5;
/// Rerankers learn from short queries, so with a long one the recalls count in full.
const LONG_QUESTION_WORDS: usize = 8;
// What each sign is worth, in the reranker's logits.
const NAME_LOGITS: f32 = 1.5;
const MOST_NAME_WEIGHT: f32 = 2.5;
const MARK_IN_NAME_LOGITS: f32 = 2.0;
const MARK_IN_TEXT_LOGITS: f32 = 2.0;
const RIVAL_IN_NAME_LOGITS: f32 = -4.0;
/// For a file that shares only a year, say, with a question that names another file in full.
const OUTNAMED_LOGITS: f32 = -3.0;
const OUTNAMED_BY: f32 = 0.5;
const EXACT_LOGITS: f32 = 2.0;
const JUST_CITED_LOGITS: f32 = 1.0;
const OWN_WORDS_LOGITS: f32 = 5.0;

#[derive(Debug, Clone)]
pub struct Candidate {
    /// Its base, among those of the question.
    pub shelf: usize,
    pub passage: Passage,
    pub source: Source,
    /// Its text and context, and its document's names alone.
    pub held: Arc<Held>,
    pub names: Arc<Held>,
    pub is_translated: bool,
    /// The lower of its places in the two recalls, from 1.
    pub agreed_rank: Option<usize>,
    pub cosine: f32,
    /// What the recalls make of it, from 0 to 1.
    closeness: f32,
    is_exact: bool,
    pub logit: f32,
    /// In logits: what speaks for it beside its text.
    pub preference: f32,
    pub name_weight: f32,
    pub strength: f32,
}

impl Candidate {
    pub fn new(shelf: usize, base: &str, ranked: Ranked, is_chinese: bool) -> Self {
        let Ranked { passage, candidate, also_in, superseded_by, .. } = ranked;
        let mut source = Source::of_passage(base, &passage, superseded_by);
        source.hit.also_in = also_in;
        let names = format!(
            "{}\n{}",
            passage.names().all().replace('\n', " "),
            passage.dating.date.map(String::from).unwrap_or_default()
        );
        let is_translated = lacks_language(&passage.chunk.text, is_chinese);
        let ranks = [candidate.keyword, candidate.vector].map(|standing| standing?.rank);
        Self {
            shelf,
            held: Arc::new(Held::new(&format!(
                "{names}\n{}",
                source.in_context(&passage.chunk.text)
            ))),
            names: Arc::new(Held::new(&names)),
            is_translated,
            agreed_rank: ranks[0].zip(ranks[1]).map(|(one, other)| one.max(other)),
            cosine: candidate.vector.map_or(0.0, |near| near.score),
            closeness: if is_translated {
                candidate.fused.max(candidate.nearness)
            } else {
                candidate.fused
            },
            is_exact: candidate.exact,
            logit: 0.0,
            preference: 0.0,
            name_weight: 0.0,
            strength: 0.0,
            passage,
            source,
        }
    }

    /// Another passage of its document, which stands in with its scores.
    pub fn at(&self, passage: Passage, base: &str) -> Self {
        let mut source =
            Source::of_passage(base, &passage, self.source.hit.currency.superseded_by.clone());
        source.hit.score = self.source.hit.score;
        Self { passage, source, ..self.clone() }
    }

    /// The dates and codes in its document's names.
    pub fn name_marks(&self) -> Vec<Mark> {
        let dated = self.passage.dating.date.map(String::from).unwrap_or_default();
        let mut found = marks(&format!("{dated}\n{}", self.passage.names().all()));
        found.retain(Mark::selects);
        found
    }

    /// Puts its document's name before its first quote, where quotes of several documents stand side by side.
    pub fn name_its_document(&mut self) {
        let label = self.source.context.lines().next().unwrap_or_default();
        if let Some(quote) = self
            .source
            .quotes
            .first_mut()
            .filter(|quote| quote.columns.is_empty() && self.passage.file_name.is_some())
        {
            quote.lead = format!("{}: ", label.split(" > ").next().unwrap_or(label));
        }
    }

    /// What the question's dates and codes say for or against it.
    fn weigh_marks(&self, sought: &Sought) -> f32 {
        let asked: Vec<_> = sought.all_marks().filter(|mark| mark.selects()).collect();
        if asked.is_empty() {
            return 0.0;
        }
        let share = |held: &Held| {
            asked.iter().filter(|mark| held.has(mark)).count() as f32 / asked.len() as f32
        };
        let is_rival = |own: &Mark| {
            let mut of_its_kind = asked.iter().filter(|mark| mark.is_rival_of(own)).peekable();
            of_its_kind.peek().is_some() && of_its_kind.all(|mark| !self.held.has(mark))
        };
        let in_name = asked.iter().filter(|mark| self.names.has(mark)).count().min(2) as f32;
        let has_rival = in_name == 0.0 && self.name_marks().iter().any(is_rival);
        MARK_IN_NAME_LOGITS * in_name
            + MARK_IN_TEXT_LOGITS * share(&self.held)
            + RIVAL_IN_NAME_LOGITS * f32::from(has_rival)
    }
}

/// Moves a page's further passages to the end, so that one page does not fill the sources.
pub fn spread_over_pages(candidates: &mut Vec<Candidate>) {
    let mut taken = HashMap::new();
    let is_further = |one: &mut Candidate| {
        let count = taken.entry((one.passage.document_row, one.source.hit.place.page)).or_insert(0);
        *count += 1;
        one.source.hit.place.page.is_some()
            && *count > MOST_OF_A_PAGE
            && one.source.quotes.is_empty()
    };
    let further: Vec<_> = candidates.extract_if(.., is_further).collect();
    candidates.extend(further);
}

/// Each passage once, in its first place, with the quotes of all.
pub fn merged(candidates: impl IntoIterator<Item = Candidate>) -> Vec<Candidate> {
    let mut kept: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        match kept.iter_mut().find(|known| known.source.meets(&candidate.source)) {
            None => kept.push(candidate),
            Some(known) if known.source.hit.text == candidate.source.hit.text => {
                let quotes = &mut known.source.quotes;
                for quote in candidate.source.quotes {
                    if quotes.iter().all(|other| {
                        other.range.end <= quote.range.start || quote.range.end <= other.range.start
                    }) {
                        quotes.push(quote);
                    }
                }
            }
            Some(_) => {}
        }
    }
    kept
}

impl Gatherer<'_> {
    pub(super) async fn search_shelf(&self, at: usize, sought: &Sought) -> Result<Vec<Candidate>> {
        let shelf = &self.shelves[at];
        let depth = shelf.profile.rerank_depth;
        let own_depth =
            self.question.top_k.max(if sought.context.is_some() { depth } else { 3 * depth / 2 });
        let recalled =
            self.recall(shelf, sought, &sought.text, None, own_depth.max(TRANSLATED_DEPTH)).await?;
        let mut pool = self.candidates(at, sought, recalled).await?;
        let mut deeper = pool.split_off(own_depth.min(pool.len()));
        deeper.retain(|one| one.is_translated);
        deeper.sort_by(|one, other| other.closeness.total_cmp(&one.closeness));
        pool.extend(deeper.into_iter().take(depth / 2));

        let mut just_cited = BTreeSet::new();
        if let Some(context) = &sought.context {
            let recalled = self.recall(shelf, sought, &context.text, None, depth).await?;
            add(&mut pool, self.candidates(at, sought, recalled).await?, 1.0);
            just_cited = self.just_cited(shelf, sought, &context.exchange).await?;
        }
        let named = self.named(shelf, sought.whole()).await;
        for (documents, count) in [(&most_named(&named), depth), (&just_cited, depth / 3)] {
            if !documents.is_empty() && count > 0 {
                let recalled =
                    self.recall(shelf, sought, &sought.text, Some(documents), count).await?;
                add(&mut pool, self.candidates(at, sought, recalled).await?, WITHIN_DISCOUNT);
            }
        }
        let heaviest = named.first().map_or(0.0, |named| named.weight);
        for one in &mut pool {
            let id = &one.passage.document_id;
            one.name_weight = named
                .iter()
                .find(|named| named.first.document_id == *id)
                .map_or(0.0, |named| named.weight);
            let is_outnamed = one.name_weight > 0.0
                && one.name_weight < heaviest - OUTNAMED_BY
                && one.passage.file_name.is_some();
            one.preference = JUST_CITED_LOGITS * f32::from(just_cited.contains(id))
                + OUTNAMED_LOGITS * f32::from(is_outnamed);
        }
        self.rank(shelf, sought, pool).await
    }

    pub(super) async fn candidates(
        &self,
        at: usize,
        sought: &Sought,
        recalled: Vec<Ranked>,
    ) -> Result<Vec<Candidate>> {
        let (base, is_chinese) = (self.shelves[at].base.name.clone(), sought.is_chinese);
        let prepare = move || {
            recalled
                .into_iter()
                .map(|ranked| Candidate::new(at, &base, ranked, is_chinese))
                .collect()
        };
        cpu::run(Urgency::Question, prepare).await
    }

    /// Best first.
    pub(super) async fn rank(
        &self,
        shelf: &Shelf<'_>,
        sought: &Sought,
        mut pool: Vec<Candidate>,
    ) -> Result<Vec<Candidate>> {
        let texts = pool.iter().map(|one| one.source.in_context(&one.source.hit.text)).collect();
        let logits = self.report.time(Stage::Rerank, self.logits(shelf, sought, texts)).await;
        let (sought, has_reranker) = (sought.clone(), shelf.judge.has_reranker());
        let fusion_logits = shelf.profile.fusion_logits
            * match sought.words.len() {
                _ if !has_reranker => 2.0,
                LONG_QUESTION_WORDS.. => 1.0,
                _ => FUSION_SHARE,
            };
        let weigh = move || {
            let has_own_words =
                sought.depends() && pool.iter().any(|one| one.held.share_of(&sought.words) > 0.0);
            for (one, logit) in pool.iter_mut().zip(logits) {
                // A turn that changes the subject has words that the earlier passages lack altogether.
                let own_words = match one.held.share_of(&sought.words) {
                    _ if !has_own_words || one.is_translated => 0.0,
                    0.0 => -2.0,
                    share => share - 1.0,
                };
                one.logit = logit;
                one.preference += NAME_LOGITS * one.name_weight.min(MOST_NAME_WEIGHT)
                    + one.weigh_marks(&sought)
                    + EXACT_LOGITS * f32::from(one.is_exact);
                let judged = if has_reranker { logit } else { logit / 4.0 };
                one.strength = judged
                    + one.preference
                    + OWN_WORDS_LOGITS * own_words
                    + fusion_logits * (one.closeness - 1.0);
                one.source.hit.score = blend::sigmoid(one.strength);
            }
            pool.sort_by(|one, other| other.strength.total_cmp(&one.strength));
            pool
        };
        cpu::run(Urgency::Question, weigh).await
    }

    /// For a follow-up, between its logits alone and in its context.
    pub(super) async fn logits(
        &self,
        shelf: &Shelf<'_>,
        sought: &Sought,
        texts: Vec<String>,
    ) -> Vec<f32> {
        let synonyms = |text: &str| lorebase_search::with_synonyms(text, &shelf.base.vocabulary);
        let alone = shelf.judge.logits(&synonyms(&sought.text), texts.clone()).await;
        let Some(context) = &sought.context else { return alone };
        let in_context = shelf.judge.logits(&synonyms(&context.text), texts).await;
        alone
            .into_iter()
            .zip(in_context)
            .map(|(alone, whole)| alone + context.weight * (whole - alone))
            .collect()
    }

    /// The ids of the documents that the last answer cited. Where it is not stored, the one that it reads most like.
    async fn just_cited(
        &self,
        shelf: &Shelf<'_>,
        sought: &Sought,
        exchange: &str,
    ) -> Result<BTreeSet<String>> {
        if !self.cited.is_empty() {
            let documents = self.searcher.catalog.documents_by_row(shelf.base, self.cited).await?;
            return Ok(documents
                .into_iter()
                .filter(|document| document.answering_version.is_some())
                .map(|document| document.id)
                .collect());
        }
        let recalled = self.recall(shelf, sought, exchange, None, 1).await?;
        Ok(recalled.into_iter().map(|ranked| ranked.passage.document_id).collect())
    }
}

fn add(pool: &mut Vec<Candidate>, more: Vec<Candidate>, discount: f32) {
    let mut copies: HashSet<_> =
        pool.iter().map(|known| known.passage.passage_key.clone()).collect();
    for mut one in more {
        one.closeness *= discount;
        // Within a few documents, the recalls can hardly disagree.
        one.agreed_rank = one.agreed_rank.filter(|_| discount >= 1.0);
        match pool.iter_mut().find(|known| known.passage.chunk.id == one.passage.chunk.id) {
            Some(known) => {
                known.closeness = known.closeness.max(one.closeness);
                known.agreed_rank =
                    [known.agreed_rank, one.agreed_rank].into_iter().flatten().min();
            }
            None if copies.insert(one.passage.passage_key.clone()) => {
                pool.push(Candidate { is_exact: false, ..one })
            }
            None => {}
        }
    }
}

fn most_named(named: &[Named]) -> BTreeSet<String> {
    let least =
        named.first().map_or(0.0, |best| LEAST_NAME_WEIGHT.max(LEAST_NAME_SHARE * best.weight));
    named
        .iter()
        .take(MOST_NAMED)
        .filter(|one| one.weight >= least)
        .map(|one| one.first.document_id.clone())
        .collect()
}

/// Whether a text has next to nothing in the question's script. A table's header does not count.
fn lacks_language(text: &str, is_chinese: bool) -> bool {
    let text = text
        .split_once('\n')
        .filter(|(first, _)| first.contains(BETWEEN_CELLS))
        .map_or(text, |(_, rows)| rows);
    let characters = text.matches(analyser::is_han).count();
    let is_apart = |letter: char| !letter.is_alphabetic() || analyser::is_han(letter);
    let words = text.split(is_apart).filter(|word| word.len() > 1).count();
    if is_chinese { 10 * characters < words } else { 3 * words < characters }
}
