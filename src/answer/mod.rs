//! From a question to a cited answer, or a refusal.

mod attachment;
mod carry_over;
mod citations;
mod extractive;
mod facts;
mod generate;
mod history;
mod judge;
mod prompt;
mod reply;
mod request;
mod retrieve;
mod rewrite;
mod sentences;
mod source;
mod templates;

use std::sync::Arc;

use tokio::sync::mpsc;

pub use reply::{Answer, Event};
pub use request::AskRequest;
pub use templates::check_templates;

use crate::catalog::Base;
use crate::error::Result;
use crate::index::analyser;
use crate::models::{Chat, Usage};
use crate::search::{Report, Searcher, Stage};
use citations::Cited;
use judge::Judge;
use reply::Mode;
use request::Question;
use source::Source;

/// A question whose passages have been found. Whatever is wrong with a request has been refused by now.
pub struct Answering {
    searcher: Arc<Searcher>,
    base: Base,
    question: Question,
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
        bases: Vec<Base>,
        base: Base,
        request: AskRequest,
    ) -> Result<Self> {
        let report = Arc::new(Report::start());
        let chats = searcher
            .models
            .chats
            .chain(request.model.as_deref().or(base.answering.chat_model.as_deref()))?;
        let mut question = Question::new(
            request,
            &base,
            &searcher.settings.limits,
            chats.first().map(Arc::as_ref),
        )?;
        if let Some(id) = &question.conversation_id {
            question.history = history::load(&searcher.catalog, &base, id).await?;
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
            retrieve::retrieve(&searcher, &base, &bases, &mut question, &searched, &report).await?;
        Ok(Self { searcher, base, question, chats, searched, sources, judge, usage, report })
    }

    /// Sends the sources and the text to `events` on the way. Dropping the future stops the chat model and stores nothing.
    pub async fn finish(mut self, events: Option<mpsc::Sender<Event>>) -> Result<Answer> {
        let has_something_to_read = !self.sources.is_empty() || !self.question.images.is_empty();
        let mut stream = generate::Stream::new(events);
        let generated = match has_something_to_read {
            true => self.generate(&mut stream).await,
            false => None,
        };
        let mut answer = Answer::new(
            self.searched.clone(),
            self.question.conversation_id.clone(),
            self.report.clone(),
        );
        let cited = match generated {
            Some(generated) => {
                self.usage.add(generated.usage);
                self.sources = generated.prompt.sources;
                (answer.mode, answer.model, answer.truncated) =
                    (Mode::Generated, Some(generated.model), generated.was_cut);
                (answer.dropped, answer.prompt) = (
                    generated.prompt.dropped,
                    self.question.debug.then_some(generated.prompt.messages),
                );
                generated.cited
            }
            None => {
                self.report
                    .time(
                        Stage::Extract,
                        extractive::answer(&self.searched, &self.sources, &self.judge),
                    )
                    .await
            }
        };
        answer.refused = cited.is_none();
        let Cited { text, citations, unsupported } = cited.unwrap_or_else(|| Cited {
            text: refusal(&self.question.text).into(),
            ..Cited::default()
        });
        stream.finish(&self.sources, &text).await;
        (answer.answer, answer.citations, answer.unsupported) = (text, citations, unsupported);
        (answer.sources, answer.usage) = (self.sources, self.usage);
        if let Some(id) = &self.question.conversation_id {
            history::save(&self.searcher.catalog, &self.base, id, &self.question.text, &answer)
                .await?;
        }
        self.report.finish();
        Ok(answer)
    }
}

fn refusal(question: &str) -> &'static str {
    if analyser::is_chinese(question) {
        "知识库中没有找到这个问题的答案。"
    } else {
        "The knowledge base holds no answer to this question."
    }
}
