//! Picks the words that answer: one unit of one passage, with what belongs to it.

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::{Content, opening_date};
use lorebase_indexes::analyser;
use lorebase_search::Stage;

use super::{Candidate, Gatherer};
use crate::judge::Judge;
use crate::marks::Held;
use crate::source::{Quote, Source};
use crate::understand::Sought;
use crate::units::{Kind, Unit, units};

const PASSAGES: usize = 4;
/// The reranker reads only this many units: those that share most words with the question.
const UNITS_READ: usize = 24;
const MOST_SENTENCES: usize = 3;
/// A further sentence of the passage is added if it scores this close to the best one, and the answer stays this short.
const MARGIN_LOGITS: f32 = 4.0;
const OTHER_PARAGRAPH_LOGITS: f32 = 1.5;
const DATE_LINE_BYTES: usize = 40;
const ANSWER_BYTES: usize = 480;
/// What holding all of the question's words is worth beside the reranker's logit. Rows differ in little else.
const SHARE_LOGITS: f32 = 4.0;
const ROW_SHARE_LOGITS: f32 = 12.0;
const MARK_LOGITS: f32 = 4.0;
/// How much of its passage's lead or lag a unit takes over.
const PASSAGE_SHARE: f32 = 0.6;
/// For a question with no answer, a heading, or a line that only gives the date by which the document was named.
const FRAGMENT_LOGITS: f32 = -10.0;
/// A heading that scores this near to the best unit under it is what the question asks about.
const HEADING_MARGIN_LOGITS: f32 = 1.5;

/// What is known of the unit that answers.
#[derive(Debug, Clone)]
pub struct Chosen {
    pub unit: Unit,
    pub logit: f32,
    /// By how many logits it leads the fourth best.
    pub lead: f32,
    /// Whether it is a row that the question's words tell from all others.
    pub is_only_row: bool,
    /// Whether its section is quoted, and had to be cut short.
    pub is_cut: bool,
}

#[derive(Clone)]
pub(super) struct Scored {
    /// Its passage, among those that were read.
    pub at: usize,
    pub unit: Unit,
    pub logit: f32,
    pub share: f32,
    /// Whether it has a word of the question that its context lacks.
    pub adds_words: bool,
    score: f32,
}

impl Chosen {
    /// The first of these, of which there is at least one.
    pub(super) fn new(scored: &[Scored], is_cut: bool) -> Self {
        let Scored { unit, logit, share, .. } = scored[0].clone();
        let is_only_row = scored[1..]
            .iter()
            .all(|other| !matches!(other.unit.kind, Kind::Row(_)) || other.share < share);
        let lead = scored.get(3).or(scored.last()).map_or(0.0, |other| logit - other.logit);
        Self { unit, logit, lead, is_only_row, is_cut }
    }
}

impl From<&Unit> for Quote {
    fn from(unit: &Unit) -> Self {
        let columns =
            if let Kind::Row(columns) = &unit.kind { columns.clone() } else { Vec::new() };
        let group = unit.group.as_ref().filter(|_| unit.kind != Kind::Entry);
        let lead = group.map(|group| format!("{group}\n")).unwrap_or_default();
        Self { columns, lead, ..unit.range.clone().into() }
    }
}

impl Gatherer<'_> {
    /// Gives the passage that answers its quotes, and puts it first.
    pub(super) async fn choose(
        &self,
        sought: &Sought,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Option<Chosen>> {
        let count = PASSAGES.min(self.question.top_k).min(candidates.len());
        let mut scored = self.score_units(sought, &candidates[..count]).await?;
        if scored.is_empty() {
            return Ok(None);
        }
        self.prefer_own_wording(sought, candidates, &mut scored).await;
        let is_dated = self.prefer_latest(sought, candidates, &mut scored).await?;
        let best = scored[0].clone();
        let mut candidate = candidates.remove(best.at);
        let mut is_cut = false;
        if self.asks_for_section(sought, &candidate, &best).await {
            is_cut = self.quote_section(&mut candidate).await?;
            candidates.retain(|other| !other.source.meets(&candidate.source));
        } else {
            candidate.source.quotes = quotes(&scored, &candidate.source.hit.text, sought.depends());
        }
        if let (true, Some(date), Some(quote)) =
            (is_dated, candidate.passage.dating.date, candidate.source.quotes.first_mut())
        {
            quote.lead.insert_str(0, &format!("{date}: "));
        }
        candidates.insert(0, candidate);
        Ok(Some(Chosen::new(&scored, is_cut)))
    }

    /// Best first.
    pub(super) async fn score_units(
        &self,
        sought: &Sought,
        candidates: &[Candidate],
    ) -> Result<Vec<Scored>> {
        let Some(first) = candidates.first() else { return Ok(Vec::new()) };
        let sources: Vec<_> = candidates
            .iter()
            .map(|one| (one.source.clone(), PASSAGE_SHARE * (one.strength - first.strength)))
            .collect();
        let mut scored = by_words(sought, sources).await?;
        let texts = scored
            .iter()
            .map(|one| candidates[one.at].source.in_context(&one.unit.reading))
            .collect();
        let logits = self
            .report
            .time(Stage::Extract, self.logits(&self.shelves[first.shelf], sought, texts))
            .await;
        raise(&mut scored, logits);
        Ok(scored)
    }

    /// Where no unit has a word of a follow-up, its context finds the passage but would pick the earlier answer again.
    /// So the turn alone picks the sentence, which takes over the best one's scores.
    async fn prefer_own_wording(
        &self,
        sought: &Sought,
        candidates: &[Candidate],
        scored: &mut [Scored],
    ) {
        let is_rival = |one: &Scored| one.at == scored[0].at && one.unit.kind == Kind::Sentence;
        if !sought.depends()
            || sought.words.is_empty()
            || !is_rival(&scored[0])
            || scored.iter().any(|one| one.share > 0.0)
        {
            return;
        }
        let rivals: Vec<_> = (0..scored.len()).filter(|at| is_rival(&scored[*at])).collect();
        let candidate = &candidates[scored[0].at];
        let texts = rivals
            .iter()
            .map(|at| candidate.source.in_context(&scored[*at].unit.reading))
            .collect();
        let logits = self.judge_of(candidate).logits(&sought.text, texts).await;
        if let Some((at, _)) =
            rivals.into_iter().zip(logits).max_by(|one, other| one.1.total_cmp(&other.1))
        {
            let unit = scored[at].unit.clone();
            scored[at].unit = std::mem::replace(&mut scored[0].unit, unit);
        }
    }

    async fn asks_for_section(
        &self,
        sought: &Sought,
        candidate: &Candidate,
        best: &Scored,
    ) -> bool {
        let Some(heading) = candidate.source.section() else { return false };
        if matches!(best.unit.kind, Kind::Row(_) | Kind::Entry)
            || best.adds_words && !heading.ends_with(['?', '？'])
        {
            return false;
        }
        let of_heading = self
            .logits(&self.shelves[candidate.shelf], sought, vec![candidate.source.context.clone()])
            .await[0];
        of_heading >= best.logit - HEADING_MARGIN_LOGITS || matches!(best.unit.kind, Kind::Item(_))
    }
}

/// For passages that no search found.
pub(super) async fn quote_best(sought: &Sought, sources: &mut [Source], judge: &Judge) {
    let weighed = sources
        .iter()
        .take(PASSAGES)
        .map(|source| (source.clone(), source.hit.score.max(1e-4).ln()));
    let Ok(mut scored) = by_words(sought, weighed.collect()).await else { return };
    let texts = scored.iter().map(|one| sources[one.at].in_context(&one.unit.reading)).collect();
    let logits = judge.logits(sought.whole(), texts).await;
    raise(&mut scored, logits);
    if let Some(at) = scored.first().map(|best| best.at) {
        sources[at].quotes = quotes(&scored, &sources[at].hit.text, sought.depends());
    }
}

/// The units that are worth the reranker's time. Each source comes with a score for its units to start from.
async fn by_words(sought: &Sought, sources: Vec<(Source, f32)>) -> Result<Vec<Scored>> {
    let sought = sought.clone();
    let score = move || {
        let mut scored = Vec::new();
        let own_weight = if sought.depends() { 2.0 } else { 1.0 };
        let selecting: Vec<_> = sought.all_marks().filter(|mark| mark.selects()).collect();
        for (at, (source, start)) in sources.iter().enumerate() {
            let context = Held::new(&source.context);
            // Words that only name the document say nothing of which part of it is meant.
            let label = Held::new(source.context.lines().next().unwrap_or_default());
            let naming: Vec<_> = sought
                .marks
                .iter()
                .filter(|mark| label.has(mark))
                .flat_map(|mark| analyser::content_words(&mark.text))
                .collect();
            let telling: Vec<_> = sought
                .words
                .iter()
                .filter(|word| !label.has_word(word) && !naming.contains(word))
                .collect();
            for unit in units(&source.hit.text) {
                let held = Held::new(&source.in_context(&unit.reading));
                let share = held.share_of(&sought.words);
                let taken = sought
                    .context
                    .as_ref()
                    .filter(|_| sought.depends())
                    .map_or(0.0, |context| held.share_of(&context.words) / 2.0);
                let has_marks =
                    !selecting.is_empty() && selecting.iter().all(|mark| held.has(mark));
                let repeats_date = || {
                    !selecting.is_empty()
                        && selecting.iter().all(|mark| label.has(mark))
                        && opening_date(&[Content::Paragraph { text: unit.reading.clone() }.into()])
                            .is_some()
                };
                let is_heading = source.context.lines().any(|line| line.ends_with(&unit.reading))
                    || unit.reading.len() < DATE_LINE_BYTES && repeats_date();
                let score = start
                    + SHARE_LOGITS
                        * (own_weight * share
                            + taken
                            + held.share_of(telling.iter().copied()) / 2.0)
                    + MARK_LOGITS * f32::from(has_marks)
                    + FRAGMENT_LOGITS * f32::from(unit.kind == Kind::Fragment || is_heading);
                let adds_words =
                    sought.words.iter().any(|word| held.has_word(word) && !context.has_word(word));
                scored.push((
                    Scored { at, unit, logit: 0.0, share, adds_words, score },
                    share + taken,
                ));
            }
        }
        let is_row = |one: &Scored| matches!(one.unit.kind, Kind::Row(_));
        let fullest = scored
            .iter()
            .filter(|(one, _)| is_row(one))
            .map(|(_, share)| *share)
            .fold(0.0, f32::max);
        let mut scored: Vec<_> = scored
            .into_iter()
            .map(|(mut one, share)| {
                one.score += if is_row(&one) { ROW_SHARE_LOGITS * (share - fullest) } else { 0.0 };
                one
            })
            .collect();
        scored.sort_by(|one, other| other.score.total_cmp(&one.score));
        scored.truncate(UNITS_READ);
        scored
    };
    cpu::run(Urgency::Question, score).await
}

/// Adds each unit's logit to its score, and sorts by the result.
fn raise(scored: &mut [Scored], logits: Vec<f32>) {
    for (one, logit) in scored.iter_mut().zip(logits) {
        (one.logit, one.score) = (logit, one.score + logit);
    }
    scored.sort_by(|one, other| other.score.total_cmp(&one.score));
}

/// The first unit and, if that is a sentence, the passage's other good sentences. A follow-up's context lifts those
/// on the earlier question too, so it `sticks_to_words` of its own.
fn quotes(scored: &[Scored], text: &str, sticks_to_words: bool) -> Vec<Quote> {
    let best = &scored[0];
    let (mut chosen, mut bytes) = (vec![&best.unit], best.unit.range.len());
    let margin = |unit: &Unit| {
        let between = best.unit.range.start.min(unit.range.start)
            ..best.unit.range.start.max(unit.range.start);
        if text[between].contains("\n\n") { OTHER_PARAGRAPH_LOGITS } else { MARGIN_LOGITS }
    };
    let is_prose = |one: &Scored| one.unit.kind == Kind::Sentence;
    let near = scored[1..].iter().filter(|one| {
        one.at == best.at
            && is_prose(best)
            && is_prose(one)
            && !(sticks_to_words && one.share < best.share)
            && one.score >= best.score - margin(&one.unit)
    });
    for Scored { unit, .. } in near.take(MOST_SENTENCES - 1) {
        let is_new = chosen.iter().all(|other| {
            other.reading != unit.reading
                && (other.range.end <= unit.range.start || unit.range.end <= other.range.start)
        });
        if is_new && bytes + unit.range.len() <= ANSWER_BYTES {
            bytes += unit.range.len();
            chosen.push(unit);
        }
    }
    chosen.sort_by_key(|unit| unit.range.start);
    chosen.into_iter().map(Quote::from).collect()
}
