//! From a question to a cited answer, or a refusal.
//!
//! The stages are [`understand`], [`gather`], [`decide`], [`compose`] and [`check`]. The other files hold what they share.

mod begin;
mod boxes;
mod check;
mod compose;
mod curated;
mod decide;
mod gaps;
mod gather;
mod history;
mod judge;
mod marks;
mod model_text;
mod remark;
mod reply;
mod request;
mod sentences;
mod side_call;
mod source;
mod stream;
mod tool_call;
mod understand;
mod units;
mod verify;

use std::collections::BTreeSet;
use std::sync::Arc;

use lorebase_catalog::{DocumentId, Outcome as Logged};
use lorebase_common::error::{Code, Result};
use lorebase_models::{Chat, Usage};
use lorebase_search::{Report, Searcher, Stage};
use lorebase_tools::Tools;
use tokio::sync::mpsc;

pub use check::citations::Citation;
pub use compose::templates::check_templates;
pub use gaps::group_questions;
pub use reply::{Answer, Trace};
pub use request::{AskRequest, Asker, Said};
pub use source::Source;
pub use stream::Event;
pub use verify::{Verification, VerifyRequest, verify};

use check::citations::Cited;
use compose::extractive;
use compose::generate::Generated;
use curated::Nearness;
use decide::{Decision, Verdict};
use gather::tool_loop::ToolLoop;
use gather::{Finding, TableUse};
use history::History;
use judge::Judge;
use remark::{Remark, Voice};
use reply::Mode;
use request::Question;
use stream::Stream;

const NEAREST: usize = 3;

/// A question whose passages have been found. Whatever is wrong with a request has been refused by now.
pub struct Answering {
    searcher: Arc<Searcher>,
    tools: Arc<Tools>,
    asker: Asker,
    question: Question,
    /// Of a stored conversation.
    history: Option<History>,
    /// The chat model and its fallbacks.
    chats: Vec<Arc<Chat>>,
    searched: String,
    /// Whether `searched` takes words from the conversation.
    is_follow_up: bool,
    queries: Vec<String>,
    finding: Finding,
    outcome: Outcome,
    /// Of the curated answer that came nearest.
    nearness: Option<Nearness>,
    judge: Arc<Judge>,
    usage: Usage,
    report: Arc<Report>,
}

enum Outcome {
    /// The reply to a message that needs no search.
    SmallTalk(String),
    /// The one source is an editor's answer.
    Curated,
    /// With what a refusal would say.
    Decided(Decision, Vec<Remark>),
}

impl Answering {
    /// Sends the sources, the calls and the text to `events` on the way. Dropping the future stops the chat model
    /// and the tools, and stores nothing.
    pub async fn finish(self, events: Option<mpsc::Sender<Event>>) -> Result<Answer> {
        let Self { question, report, finding, .. } = &self;
        let mut stream = Stream::new(events);
        let mut answer =
            Answer::new(self.searched.clone(), question.conversation_id.clone(), report.clone());
        (answer.usage, answer.queries) = (self.usage, self.queries.clone());
        answer.asked_id.clone_from(&self.asker.asked_id);
        answer.nearness = self.nearness.clone().filter(|_| question.debug);
        let (mut tools, mut mentioned) = (None, finding.mentioned.clone());
        match &self.outcome {
            Outcome::SmallTalk(text) => {
                (answer.answer, answer.mode, answer.refused) =
                    (text.clone(), Mode::Conversational, false)
            }
            Outcome::Curated => {
                let Cited { text, citations, .. } =
                    extractive::answer(&finding.sources).unwrap_or_default();
                (answer.answer, answer.citations, answer.sources) =
                    (text, citations, finding.sources.clone());
                (answer.mode, answer.refused) = (Mode::Curated, false);
            }
            Outcome::Decided(decision, absences) => {
                answer.decision = question.debug.then(|| decision.clone());
                tools = ToolLoop::begin(&self).await?;
                match self.compose(&mut answer, &mut stream, tools.as_mut()).await {
                    Some(Cited { text, citations, unsupported, .. }) => {
                        (answer.answer, answer.citations, answer.refused) =
                            (text, citations, false);
                        answer.unsupported = unsupported;
                    }
                    None => mentioned = self.refuse(&mut answer, absences),
                }
            }
        }
        let Answer { citations, sources, .. } = &mut answer;
        if let Err(error) = boxes::add(&self.searcher.catalog, citations, sources).await {
            report.degrade(Stage::Cite, &error);
        }
        stream.finish(&answer.sources, &answer.answer).await;
        let read = tools.map(|tools| tools.documents_read(self.sources())).unwrap_or_default();
        answer.trace = Some(self.trace(&answer, read.iter().chain(&mentioned).copied()));
        if let Some(history) = &self.history {
            let (catalog, met) = (&self.searcher.catalog, self.documents_behind_queries(history));
            history.save(catalog, &question.text, &answer, read, met, &mentioned).await?;
        }
        report.finish();
        if self.asker.is_administrator {
            report.reveal();
        }
        Ok(answer)
    }

    /// A follow-up takes words from earlier answers, and a further query from what the first one found.
    fn documents_behind_queries(&self, history: &History) -> BTreeSet<DocumentId> {
        let has_searched_again = self.queries.len() > 1;
        let found = self.finding.candidates.iter().map(|one| one.passage.document_row);
        let earlier = history.documents().filter(|_| self.is_follow_up || has_searched_again);
        found.filter(|_| has_searched_again).chain(earlier).collect()
    }

    /// `told_of` are the documents that the answer may repeat beside its sources.
    fn trace(&self, answer: &Answer, told_of: impl Iterator<Item = DocumentId>) -> Trace {
        let mut documents: Vec<(DocumentId, bool)> = Vec::new();
        let sources = answer.sources.iter().chain(&answer.nearest).filter_map(|source| {
            let is_cited = answer.citations.iter().any(|citation| citation.n == source.n);
            Some((source.origin.as_ref()?.document_row, is_cited))
        });
        let has_read_history = self.is_follow_up || answer.mode == Mode::Generated;
        let earlier = self.history.iter().filter(|_| has_read_history).flat_map(History::documents);
        for (row, is_cited) in sources.chain(told_of.chain(earlier).map(|row| (row, false))) {
            match documents.iter_mut().find(|(known, _)| *known == row) {
                Some(known) => known.1 |= is_cited,
                None => documents.push((row, is_cited)),
            }
        }
        let outcome = match answer.mode {
            _ if answer.refused => Logged::Refused,
            Mode::Curated => Logged::Curated,
            Mode::Conversational => Logged::SmallTalk,
            Mode::Generated | Mode::Extractive => Logged::Answered,
        };
        // What a caller brought is not the base's to keep.
        let is_private = !self.question.images.is_empty()
            || answer.sources.iter().any(|source| source.origin.is_none());
        Trace {
            outcome,
            searched: self.is_follow_up.then(|| self.searched.clone()),
            answer: (!is_private).then(|| answer.answer.clone()),
            documents,
        }
    }

    /// Those that a chat model may read: none for a question that is plainly on another subject.
    fn sources(&self) -> &[Source] {
        if self.verdict() == Verdict::OffTopic { &[] } else { &self.finding.sources }
    }

    fn verdict(&self) -> Verdict {
        match &self.outcome {
            Outcome::Decided(decision, _) => decision.verdict,
            Outcome::Curated => Verdict::Answerable,
            Outcome::SmallTalk(_) => Verdict::OffTopic,
        }
    }

    /// `None` for a refusal.
    async fn compose(
        &self,
        answer: &mut Answer,
        stream: &mut Stream,
        mut tools: Option<&mut ToolLoop>,
    ) -> Option<Cited> {
        let generated =
            match !self.sources().is_empty() || !self.question.images.is_empty() || tools.is_some()
            {
                true => self.generate(stream, tools.as_deref_mut(), &mut answer.usage).await,
                false => None,
            };
        if let Some(cited) = generated.as_ref().and_then(|generated| generated.cited.as_ref()) {
            answer.weighings = self.question.debug.then(|| cited.weighings.clone());
        }
        answer.tool_calls = tools.iter().flat_map(|tools| tools.calls()).cloned().collect();
        let mut remarks = self.finding.remarks.clone();
        let mut cited = match generated {
            Some(Generated { cited: Some(cited), model, .. })
                if self.is_baseless(&cited, answer) =>
            {
                let detail = format!("the model `{model}` wrote nothing that a source supports");
                self.report.degrade(Stage::Chat, &Code::ModelUnavailable.because(detail));
                answer.discarded = cited.unsupported;
                self.extract(tools.as_deref(), answer)
            }
            Some(Generated { cited, prompt, model, was_cut, was_filtered, remarks: on_prompt }) => {
                (answer.mode, answer.model) = (Mode::Generated, Some(model));
                (answer.truncated, answer.filtered) = (was_cut, was_filtered);
                (answer.sources, answer.dropped) = (prompt.sources, prompt.dropped);
                answer.prompt = self.question.debug.then_some(prompt.messages);
                // The remarks are on the first source, which the model may not have used.
                let cites_first =
                    cited.iter().flat_map(|cited| &cited.citations).any(|citation| citation.n == 1);
                remarks.retain(|remark| {
                    *remark != Remark::Excerpts && (cites_first || *remark == Remark::Cut)
                });
                remarks.extend(on_prompt);
                remarks.dedup();
                cited
            }
            None => self.extract(tools.as_deref(), answer),
        }?;
        cited.text += &Voice::of(&self.question.text).postscript(&remarks);
        Some(cited)
    }

    /// Whether the model ignored the passages, and had neither a picture nor a tool's reply to speak of.
    fn is_baseless(&self, cited: &Cited, answer: &Answer) -> bool {
        (cited.citations.is_empty() || self.omits_result(&cited.text))
            && answer.tool_calls.is_empty()
            && self.question.images.is_empty()
    }

    /// Whether a reply has none of the figures and codes in a list that was worked out from a table.
    fn omits_result(&self, reply: &str) -> bool {
        let Some(source) =
            self.sources().first().filter(|_| self.finding.table == TableUse::WorkedOut)
        else {
            return false;
        };
        let (result, notes) = source.hit.text.rsplit_once("\n\n").unwrap_or_default();
        let (mut figures, [said, notes]) =
            (marks::marks(result), [reply, notes].map(marks::Held::new));
        figures.retain(|mark| mark.kind != marks::Kind::Name && !notes.has(mark));
        result.contains('\n') && !figures.is_empty() && !figures.iter().any(|mark| said.has(mark))
    }

    /// Draws only on the question's own passages, since those that tools found may be on any subject.
    fn extract(&self, tools: Option<&ToolLoop>, answer: &mut Answer) -> Option<Cited> {
        let own = if self.verdict() == Verdict::Answerable { self.sources() } else { &[] };
        let found = tools
            .iter()
            .flat_map(|tools| &tools.found)
            .filter(|source| source.n > self.sources().len());
        answer.sources = own.iter().chain(found).cloned().collect();
        extractive::answer(own)
    }

    /// Returns the documents that the refusal tells of.
    fn refuse(&self, answer: &mut Answer, absences: &[Remark]) -> Vec<DocumentId> {
        answer.answer = Voice::of(&self.question.text).refusal(absences);
        let nearest = (1..).zip(&self.finding.candidates).take(NEAREST);
        answer.nearest = nearest.map(|(n, one)| Source { n, ..one.source.clone() }).collect();
        let tells_of_any = absences
            .iter()
            .any(|remark| !matches!(remark, Remark::Absent { present, .. } if present.is_empty()));
        let told_of = self
            .finding
            .candidates
            .iter()
            .take(decide::PASSAGES_TOLD_OF)
            .map(|one| one.passage.document_row);
        told_of
            .chain(self.finding.outdated.iter().map(|(row, _)| *row))
            .filter(|_| tells_of_any)
            .collect()
    }
}
