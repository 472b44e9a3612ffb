//! Asking, and the conversations that it leaves.

use futures::{Stream, StreamExt, stream};
use lorebase_answer::{Answer, Answering, AskRequest, Asker, Event, Verification, VerifyRequest};
use lorebase_catalog::filter::MAX_VALUES;
use lorebase_catalog::{Base, Conversation, Correspondent, DOCUMENT_ID_KEY, Selection, Turn};
use lorebase_common::cpu::{self, Precedence};
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use utoipa::ToSchema;

use super::{Level, Logging, Paging, Session};

const MAX_BASES: usize = 16;

/// An item of a streamed answer. `Done` comes last.
pub enum Streamed {
    Event(Event),
    Done(Box<Result<Answer>>),
}

/// A question whose passages have been found.
struct Begun {
    answering: Answering,
    logging: Option<Logging>,
    _admitted: OwnedSemaphorePermit,
}

#[derive(Serialize, ToSchema)]
pub struct ConversationPage {
    conversations: Vec<Conversation>,
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Transcript {
    #[serde(flatten)]
    conversation: Conversation,
    turns: Vec<Turn>,
    next_cursor: Option<String>,
}

impl Session {
    pub async fn ask(&self, base: &str, request: AskRequest) -> Result<Answer> {
        self.begin_answer(base, request).await?.finish(None).await
    }

    /// The stream drives the work, so dropping it stops the chat model.
    pub async fn ask_streamed(
        &self,
        base: &str,
        request: AskRequest,
    ) -> Result<impl Stream<Item = Streamed> + use<>> {
        let begun = self.begin_answer(base, request).await?;
        let (sender, events) = mpsc::channel(16);
        let work = Box::pin(begun.finish(Some(sender)));
        let items = stream::unfold(Some((work, events)), |state| async {
            let (mut work, mut events) = state?;
            tokio::select! {
                biased;
                Some(event) = events.recv() => Some((vec![Streamed::Event(event)], Some((work, events)))),
                answer = &mut work => {
                    let rest = std::iter::from_fn(|| events.try_recv().ok()).map(Streamed::Event);
                    Some((rest.chain([Streamed::Done(Box::new(answer))]).collect(), None))
                }
            }
        });
        Ok(items.flat_map(stream::iter))
    }

    pub async fn verify(&self, base: &str, request: VerifyRequest) -> Result<Verification> {
        let asker = self.asker(self.open(base, Level::Read).await?, Vec::new(), None);
        let _admitted = self.admit()?;
        let verify = Box::pin(lorebase_answer::verify(&self.0.searcher, &asker, request));
        self.in_line(Precedence::Usual, verify).await
    }

    pub async fn conversations(&self, base: &str, paging: Paging) -> Result<ConversationPage> {
        let (with, (before, limit)) = (self.correspondent(base).await?, paging.window_backwards()?);
        let mut conversations = self.0.catalog.conversations(&with, before, limit).await?;
        let next_cursor = paging.cut(&mut conversations, |conversation| conversation.last_turn);
        Ok(ConversationPage { conversations, next_cursor })
    }

    pub async fn conversation(&self, base: &str, id: &str, paging: Paging) -> Result<Transcript> {
        let (with, (after, limit)) = (self.correspondent(base).await?, paging.window()?);
        let conversation = self.0.catalog.conversation(&with, id).await?;
        let mut turns =
            self.0.catalog.turns(conversation.row_id, self.clearance(), after, limit).await?;
        let next_cursor = paging.cut(&mut turns, |turn| turn.row_id);
        Ok(Transcript { conversation, turns, next_cursor })
    }

    pub async fn delete_conversation(&self, base: &str, id: &str) -> Result<()> {
        self.0.catalog.delete_conversation(&self.correspondent(base).await?, id).await
    }

    /// A caller who may ask may also read and delete what its questions left.
    async fn correspondent(&self, base: &str) -> Result<Correspondent> {
        let base_id = self.open(base, Level::Read).await?.id;
        Ok(Correspondent { base_id, owner: self.owner().into() })
    }

    fn asker(&self, base: Base, others: Vec<Base>, asked_id: Option<String>) -> Asker {
        let (owner, clearance) = (self.owner().into(), self.clearance().clone());
        Asker {
            base,
            others,
            owner,
            clearance,
            asked_id,
            is_administrator: self.is_administrator(),
        }
    }

    /// Makes its `folder` a part of its `filter`.
    async fn narrow_to_folder(&self, request: &mut AskRequest, bases: Vec<&Base>) -> Result<()> {
        let Some(folder) = request.folder.take() else { return Ok(()) };
        let mut ids = Vec::new();
        for base in bases {
            let selection = Selection {
                scope: self.scope(base),
                folder: Some(&folder),
                ..Selection::default()
            };
            self.0.catalog.each_id(base, selection, |id| ids.push(id.to_owned())).await?;
        }
        if ids.len() > MAX_VALUES {
            return Err(Code::LimitExceeded.because(format!(
                "a question's `folder` may hold at most {MAX_VALUES} documents"
            )));
        }
        let within = json!({ "key": DOCUMENT_ID_KEY, "type": "in", "value": ids });
        let filters: Vec<_> = request.filter.take().into_iter().chain([within]).collect();
        request.filter = Some(json!({ "type": "and", "filters": filters }));
        Ok(())
    }

    async fn begin_answer(&self, base: &str, mut request: AskRequest) -> Result<Begun> {
        let base = self.open(base, Level::Read).await?;
        request = self.as_a_visitor_may(request)?;
        let admitted = self.admit()?;
        let mut names = request.bases.take().unwrap_or_default();
        names.sort();
        names.dedup();
        if names.len() > MAX_BASES {
            return Err(
                Code::LimitExceeded.because(format!("`bases` may name at most {MAX_BASES}"))
            );
        }
        let mut others = Vec::new();
        for name in names.iter().filter(|name| **name != base.name) {
            others.push(self.open(name, Level::Read).await?);
        }
        self.narrow_to_folder(&mut request, [&base].into_iter().chain(&others).collect()).await?;
        let logging = self.begin_logging(&base, &request.question);
        let asker = self.asker(base, others, logging.as_ref().map(Logging::id));
        let (searcher, tools) = (self.0.searcher.clone(), self.0.tools.clone());
        let begin = Box::pin(Answering::begin(searcher, tools, asker, request));
        Ok(Begun {
            answering: self.in_line(Precedence::Usual, begin).await?,
            logging,
            _admitted: admitted,
        })
    }
}

impl Begun {
    /// It has stood in line once, so what is left to compute passes newer questions.
    async fn finish(self, events: Option<mpsc::Sender<Event>>) -> Result<Answer> {
        let mut answer =
            cpu::in_line(Precedence::Second, Box::pin(self.answering.finish(events))).await.0?;
        if let Some((logging, trace)) = self.logging.zip(answer.trace.take()) {
            logging.finish(trace).await;
        }
        Ok(answer)
    }
}
