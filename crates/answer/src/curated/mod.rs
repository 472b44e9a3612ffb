//! Whether an editor has answered this very question. Such an answer is given word for word, before any document's.

mod signs;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use lorebase_catalog::{Base, CuratedAnswer};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::Date;
use lorebase_indexes::analyser;
use lorebase_search::Searcher;
use serde::Serialize;
use utoipa::ToSchema;

use crate::gather::Finding;
use crate::judge::Judge;
use crate::marks::Held;
use crate::request::{Asker, Question};
use crate::source::Source;
use crate::units;

pub use signs::are_rivals;

/// Written by `bench/curated.py`.
static WEIGHTS: LazyLock<BTreeMap<String, f32>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("the weights are fixed")
});
/// How many phrasings are weighed for their words, and how many because the search found their answer.
const BY_WORDS: usize = 3;
const BY_SEARCH: usize = 2;
const RIVAL_UNITS: usize = 12;

/// The curated answers that a question may get.
pub struct Curated<'a> {
    searcher: &'a Searcher,
    answers: Vec<(Arc<Base>, CuratedAnswer)>,
    /// That of the question.
    day: Date,
}

/// How near a question is to a curated answer's phrasing.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Nearness {
    phrasing: String,
    /// The weighed sum of the signs. From 0 on, it is the same question.
    score: f32,
    #[schema(value_type = BTreeMap<String, f32>)]
    signs: BTreeMap<&'static str, f32>,
}

impl<'a> Curated<'a> {
    pub fn none(searcher: &'a Searcher) -> Self {
        Self { searcher, answers: Vec::new(), day: Date::today() }
    }

    pub async fn load(searcher: &'a Searcher, asker: &Asker, question: &Question) -> Result<Self> {
        let (filter, mut answers) = (asker.filter(question), Vec::new());
        for base in asker.bases().collect::<Vec<_>>() {
            let own = searcher.catalog.curated_answers(base.id, filter.as_ref()).await?;
            // The newest first, since it wins a tie.
            if !own.is_empty() {
                answers
                    .extend(std::iter::repeat(Arc::new(base.clone())).zip(own.into_iter().rev()));
            }
        }
        Ok(Self { searcher, answers, day: question.as_of.unwrap_or_else(Date::today) })
    }

    /// One that has the question as a phrasing, but for case and punctuation.
    pub async fn verbatim(&self, question: &str) -> Result<Option<Source>> {
        let asked = analyser::literal(question);
        for (_, at, _) in
            self.rate(move |phrasing| f32::from(analyser::literal(phrasing) == asked)).await?
        {
            if let Some(source) = self.source(at).await? {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    /// The nearest phrasing, and its answer if that is the same question in other words.
    pub async fn reworded(
        &self,
        question: &str,
        finding: &Finding,
        judge: &Judge,
    ) -> Result<(Option<Nearness>, Option<Source>)> {
        let shortlist = self.shortlist(question, finding).await?;
        if shortlist.is_empty() {
            return Ok((None, None));
        }
        let (rival, mut weighed) = (best_of_documents(question, finding, judge).await, Vec::new());
        for (at, phrasing) in shortlist {
            let answer = &self.answers[at].1.answer;
            if let Some(signs) =
                signs::of(question, (&phrasing, answer), rival.as_deref(), judge).await?
            {
                let score = signs
                    .iter()
                    .map(|(name, value)| value * WEIGHTS.get(*name).unwrap_or(&0.0))
                    .sum();
                weighed.push((at, Nearness { phrasing, score, signs }));
            }
        }
        weighed.sort_by(|one, other| other.1.score.total_cmp(&one.1.score));
        for (at, nearness) in weighed.iter().filter(|(_, nearness)| nearness.score >= 0.0) {
            if let Some(source) = self.source(*at).await? {
                return Ok((Some(nearness.clone()), Some(source)));
            }
        }
        Ok((weighed.into_iter().next().map(|(_, nearness)| nearness), None))
    }

    async fn shortlist(&self, question: &str, finding: &Finding) -> Result<Vec<(usize, String)>> {
        if self.answers.is_empty() {
            return Ok(Vec::new());
        }
        let text = question.to_owned();
        let words = cpu::run(Urgency::Question, move || analyser::content_words(&text)).await?;
        let rated = self.rate(move |phrasing| Held::new(phrasing).share_of(&words)).await?;
        let mut shortlist: Vec<_> =
            rated.into_iter().take(BY_WORDS).map(|(_, at, phrasing)| (at, phrasing)).collect();
        let found = finding
            .curated
            .iter()
            .filter_map(|row| self.answers.iter().position(|(_, answer)| answer.row_id == *row));
        for at in found.take(BY_SEARCH) {
            if shortlist.iter().all(|(listed, _)| *listed != at) {
                shortlist
                    .extend(self.answers[at].1.phrasings.first().map(|first| (at, first.clone())));
            }
        }
        Ok(shortlist)
    }

    /// The phrasings that `rate` puts above 0, best first, each with its answer's place.
    async fn rate(
        &self,
        rate: impl Fn(&str) -> f32 + Send + 'static,
    ) -> Result<Vec<(f32, usize, String)>> {
        if self.answers.is_empty() {
            return Ok(Vec::new());
        }
        let phrasings: Vec<_> =
            self.answers.iter().map(|(_, answer)| answer.phrasings.clone()).collect();
        cpu::run(Urgency::Question, move || {
            let all = phrasings
                .into_iter()
                .enumerate()
                .flat_map(|(at, own)| own.into_iter().map(move |one| (at, one)));
            let mut rated: Vec<_> =
                all.map(|(at, one)| (rate(&one), at, one)).filter(|one| one.0 > 0.0).collect();
            rated.sort_by(|one, other| other.0.total_cmp(&one.0));
            rated
        })
        .await
    }

    /// All of the answer, as one quote. `None` if it is switched off or out of force.
    async fn source(&self, at: usize) -> Result<Option<Source>> {
        let ((base, curated), catalog) = (&self.answers[at], &self.searcher.catalog);
        let first = catalog.chunks(base.generation.id, curated.row_id, 0, 1).await?;
        let ids: Vec<_> = first.iter().map(|chunk| chunk.id).collect();
        let passage = catalog.passages(base.generation.id, &ids).await?.pop();
        let Some(mut passage) =
            passage.filter(|passage| passage.is_live && passage.dating.is_valid_on(self.day))
        else {
            return Ok(None);
        };
        (passage.chunk.text, passage.chunk.heading) = (curated.answer.clone(), Vec::new());
        let source = Source::of_passage(&base.name, &passage, None);
        let quotes = vec![(0..curated.answer.len()).into()];
        Ok(Some(Source { n: 1, quotes, ..source }))
    }
}

/// What the documents would answer.
async fn best_of_documents(question: &str, finding: &Finding, judge: &Judge) -> Option<String> {
    let best = finding.candidates.first()?;
    let (text, question_words) = (best.source.hit.text.clone(), question.to_owned());
    let likeliest = move || {
        let words = analyser::content_words(&question_words);
        let mut readings: Vec<_> =
            units::units(&text).into_iter().map(|unit| unit.reading).collect();
        readings
            .sort_by_cached_key(|reading| -(100.0 * Held::new(reading).share_of(&words)) as i32);
        readings.truncate(RIVAL_UNITS);
        readings
    };
    let readings = cpu::run(Urgency::Question, likeliest).await.ok()?;
    let logits = judge.logits(question, readings.clone()).await;
    readings
        .into_iter()
        .zip(logits)
        .max_by(|one, other| one.1.total_cmp(&other.1))
        .map(|(best, _)| best)
}
