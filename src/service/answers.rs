//! Asking, and the conversations that it leaves.

use futures::{Stream, StreamExt, stream};
use lorebase_answer::{Answer, Answering, AskRequest, Asker, Event, Verification, VerifyRequest};
use lorebase_catalog::{Base, Conversation, ConversationId, Correspondent, Turn};
use lorebase_common::cpu::{self, Precedence};
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use utoipa::ToSchema;

use super::{Level, Paging, Session};

const MAX_BASES: usize = 16;

/// An item of a streamed answer. `Done` comes last.
pub enum Streamed {
    Event(Event),
    Done(Box<Result<Answer>>),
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
        let (answering, _admitted) = self.begin_answer(base, request).await?;
        finish(answering, None).await
    }

    /// The stream drives the work, so dropping it stops the chat model.
    pub async fn ask_streamed(
        &self,
        base: &str,
        request: AskRequest,
    ) -> Result<impl Stream<Item = Streamed> + use<>> {
        let (answering, admitted) = self.begin_answer(base, request).await?;
        let (sender, events) = mpsc::channel(16);
        let work = Box::pin(async move {
            let _admitted = admitted;
            finish(answering, Some(sender)).await
        });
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
        let asker = self.asker(self.open(base, Level::Read).await?, Vec::new());
        let _admitted = self.admit()?;
        let verify = Box::pin(lorebase_answer::verify(&self.0.searcher, &asker, request));
        self.in_line(Precedence::Usual, verify).await
    }

    pub async fn conversations(&self, base: &str, paging: Paging) -> Result<ConversationPage> {
        let (with, (before, limit)) = (self.correspondent(base).await?, paging.window()?);
        let mut conversations = self
            .0
            .catalog
            .conversations(
                &with,
                ConversationId(if before == 0 { i64::MAX } else { before }),
                limit,
            )
            .await?;
        let next_cursor = paging.cut(&mut conversations, |conversation| conversation.row_id.0);
        Ok(ConversationPage { conversations, next_cursor })
    }

    pub async fn conversation(&self, base: &str, id: &str, paging: Paging) -> Result<Transcript> {
        let (with, (after, limit)) = (self.correspondent(base).await?, paging.window()?);
        let conversation = self.0.catalog.conversation(&with, id).await?;
        let mut turns =
            self.0.catalog.turns(conversation.row_id, self.scope(), after, limit).await?;
        let next_cursor = paging.cut(&mut turns, |turn| turn.row_id);
        Ok(Transcript { conversation, turns, next_cursor })
    }

    pub async fn delete_conversation(&self, base: &str, id: &str) -> Result<()> {
        self.0.catalog.delete_conversation(&self.correspondent(base).await?, id).await
    }

    /// A key that may ask may also read and delete what its questions left.
    async fn correspondent(&self, base: &str) -> Result<Correspondent> {
        let base_id = self.open(base, Level::Read).await?.id;
        Ok(Correspondent { base_id, owner: self.owner().into() })
    }

    fn asker(&self, base: Base, others: Vec<Base>) -> Asker {
        let (owner, scope) = (self.owner().into(), self.scope().cloned());
        Asker { base, others, owner, scope, is_administrator: self.is_administrator() }
    }

    async fn begin_answer(
        &self,
        base: &str,
        mut request: AskRequest,
    ) -> Result<(Answering, OwnedSemaphorePermit)> {
        let base = self.open(base, Level::Read).await?;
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
        let asker = self.asker(base, others);
        let (searcher, tools) = (self.0.searcher.clone(), self.0.tools.clone());
        let begin = Box::pin(Answering::begin(searcher, tools, asker, request));
        Ok((self.in_line(Precedence::Usual, begin).await?, admitted))
    }
}

/// It has stood in line once, so what is left to compute passes newer questions.
async fn finish(answering: Answering, events: Option<mpsc::Sender<Event>>) -> Result<Answer> {
    cpu::in_line(Precedence::Second, Box::pin(answering.finish(events))).await.0
}
