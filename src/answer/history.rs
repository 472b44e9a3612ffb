//! A stored conversation as history, and an answer as its next turn.

use serde_json::json;

use super::reply::{Answer, Mode};
use super::request::remembered;
use crate::catalog::{Base, Catalog, NewTurn, TurnSource};
use crate::error::Result;
use crate::models::{Message, Role};

const REMEMBERED_TURNS: i64 = 50;

pub async fn load(catalog: &Catalog, base: &Base, conversation: &str) -> Result<Vec<Message>> {
    let turns = catalog.latest_turns(base.id, conversation, REMEMBERED_TURNS).await?.into_iter();
    let messages = turns.flat_map(|(question, answer)| {
        [
            Some(remembered(Role::User, &question)),
            answer.map(|answer| remembered(Role::Assistant, &answer)),
        ]
    });
    Ok(messages.flatten().collect())
}

/// Passages of the question's own document are not stored.
pub async fn save(
    catalog: &Catalog,
    base: &Base,
    conversation: &str,
    question: &str,
    answer: &Answer,
) -> Result<()> {
    // A sentence that cites nothing may still repeat any passage that the model read.
    let may_repeat_any = answer.mode == Mode::Generated
        && !answer.refused
        && (answer.citations.is_empty() || !answer.unsupported.is_empty());
    let sources = answer.sources.iter().filter_map(|source| {
        let citations: Vec<_> = answer
            .citations
            .iter()
            .filter(|citation| citation.n == source.n)
            .map(|citation| json!(citation))
            .collect();
        let (document_row, is_used) =
            (source.origin.as_ref()?.document_row, may_repeat_any || !citations.is_empty());
        Some(TurnSource { document_row, source: json!(source), citations, is_used })
    });
    let turn = NewTurn {
        question,
        answer: &answer.answer,
        refused: answer.refused,
        sources: sources.collect(),
    };
    catalog.add_turn(base.id, conversation, turn).await
}
