//! From a question to a cited answer, or a refusal.
//!
//! The stages are [`understand`], [`gather`], [`decide`], [`compose`] and [`check`]. The other files hold what they share.

mod check;
mod compose;
mod decide;
mod gather;
mod history;
mod judge;
mod model_text;
mod reply;
mod request;
mod sentences;
mod source;
mod stream;
mod tool_call;
mod understand;

use std::sync::Arc;

use lorebase_common::error::{Code, Result};
use lorebase_models::{Chat, Usage};
use lorebase_search::{Report, Searcher, Stage};
use lorebase_tools::Tools;
use tokio::sync::mpsc;

pub use check::citations::Citation;
pub use compose::templates::check_templates;
pub use reply::Answer;
pub use request::{AskRequest, Asker, Said};
pub use source::Source;
pub use stream::Event;

use check::citations::Cited;
use compose::extractive;
use compose::generate::Generated;
use gather::retrieve;
use gather::tool_loop::ToolLoop;
use history::History;
use judge::Judge;
use reply::Mode;
use request::Question;
use stream::Stream;
use understand::rewrite;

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
    sources: Vec<Source>,
    judge: Judge,
    usage: Usage,
    report: Arc<Report>,
}

impl Answering {
    pub async fn begin(
        searcher: Arc<Searcher>,
        tools: Arc<Tools>,
        asker: Asker,
        request: AskRequest,
    ) -> Result<Self> {
        let (report, base) = (Arc::new(Report::start()), &asker.base);
        let chats = searcher
            .models
            .chats
            .chain(request.model.as_deref().or(base.answering.chat_model.as_deref()))?;
        let mut question = Question::new(
            request,
            base,
            &searcher.settings.limits,
            chats.first().map(Arc::as_ref),
        )?;
        let mut history = None;
        if let Some(id) = &question.conversation_id {
            question.history =
                history.insert(History::load(&searcher.catalog, &asker, id).await?).messages();
        }
        let mut usage = Usage::default();
        let searched = match question.history.is_empty() {
            true => question.text.clone(),
            false => {
                report
                    .time(
                        Stage::Rewrite,
                        rewrite::standalone(&question, &chats, &mut usage, &report),
                    )
                    .await?
            }
        };
        let (sources, judge) =
            retrieve::retrieve(&searcher, &asker, &mut question, &searched, &report).await?;
        Ok(Self {
            searcher,
            tools,
            asker,
            question,
            history,
            chats,
            searched,
            sources,
            judge,
            usage,
            report,
        })
    }

    /// Sends the sources, the calls and the text to `events` on the way. Dropping the future stops the chat model
    /// and the tools, and stores nothing.
    pub async fn finish(self, events: Option<mpsc::Sender<Event>>) -> Result<Answer> {
        let Self { question, report, .. } = &self;
        let mut tools = match question.tools {
            true => ToolLoop::begin(&self).await?,
            false => None,
        };
        let mut stream = Stream::new(events);
        let mut answer =
            Answer::new(self.searched.clone(), question.conversation_id.clone(), report.clone());
        answer.usage = self.usage;
        let generated =
            match !self.sources.is_empty() || !question.images.is_empty() || tools.is_some() {
                true => self.generate(&mut stream, tools.as_mut(), &mut answer.usage).await,
                false => None,
            };
        answer.tool_calls = tools.iter().flat_map(ToolLoop::calls).cloned().collect();
        let cited = match generated {
            Some(Generated { cited: Some(cited), model, .. })
                if self.is_baseless(&cited, &answer) =>
            {
                let detail = format!("the model `{model}` wrote nothing that a source supports");
                report.degrade(Stage::Chat, &Code::ModelUnavailable.because(detail));
                answer.unsupported = cited.unsupported;
                self.extract(tools.as_ref(), &mut answer).await
            }
            Some(Generated { cited, prompt, model, was_cut }) => {
                (answer.mode, answer.model, answer.truncated) =
                    (Mode::Generated, Some(model), was_cut);
                (answer.sources, answer.dropped) = (prompt.sources, prompt.dropped);
                answer.prompt = question.debug.then_some(prompt.messages);
                cited
            }
            None => self.extract(tools.as_ref(), &mut answer).await,
        };
        answer.refused = cited.is_none();
        let Cited { text, citations, unsupported, .. } = cited.unwrap_or_else(|| Cited {
            text: decide::refusal(&question.text).into(),
            ..Cited::default()
        });
        stream.finish(&answer.sources, &text).await;
        (answer.answer, answer.citations) = (text, citations);
        answer.unsupported.extend(unsupported);
        if let Some(history) = &self.history {
            let read = tools.map(|tools| tools.documents_read(&self.sources)).unwrap_or_default();
            history.save(&self.searcher.catalog, &question.text, &answer, read).await?;
        }
        report.finish();
        Ok(answer)
    }

    /// Whether the model ignored the passages, and had neither a picture nor a tool's reply to speak of.
    fn is_baseless(&self, cited: &Cited, answer: &Answer) -> bool {
        cited.citations.is_empty()
            && answer.tool_calls.is_empty()
            && self.question.images.is_empty()
    }

    /// Draws only on the question's own passages, since those that tools found may be on any subject.
    async fn extract(&self, tools: Option<&ToolLoop>, answer: &mut Answer) -> Option<Cited> {
        let found = tools
            .iter()
            .flat_map(|tools| &tools.found)
            .filter(|source| source.n > self.sources.len());
        answer.sources = self.sources.iter().chain(found).cloned().collect();
        let extracting = extractive::answer(&self.searched, &self.sources, &self.judge);
        self.report.time(Stage::Extract, extracting).await
    }
}
