//! A stored conversation as history, and an answer as its next turn.

use std::collections::BTreeSet;

use serde_json::json;

use super::reply::{Answer, Mode};
use super::request::remembered;
use crate::catalog::{Catalog, Correspondent, NewTurn, TurnSource};
use crate::error::Result;
use crate::models::{Message, Role};

const REMEMBERED_TURNS: i64 = 50;

pub async fn load(
    catalog: &Catalog,
    with: &Correspondent,
    conversation: &str,
) -> Result<Vec<Message>> {
    let turns = catalog.latest_turns(with, conversation, REMEMBERED_TURNS).await?.into_iter();
    let messages = turns.flat_map(|(question, answer)| {
        [
            Some(remembered(Role::User, &question)),
            answer.map(|answer| remembered(Role::Assistant, &answer)),
        ]
    });
    Ok(messages.flatten().collect())
}

/// Passages of the question's own document are not stored. `read` holds the documents that tool calls may tell of.
pub async fn save(
    catalog: &Catalog,
    with: &Correspondent,
    conversation: &str,
    question: &str,
    answer: &Answer,
    read: BTreeSet<i64>,
) -> Result<()> {
    // A sentence that cites nothing may still repeat any passage that the model read.
    let may_repeat_any = !answer.unsupported.is_empty()
        || answer.mode == Mode::Generated
            && !answer.refused
            && (answer.citations.is_empty() || !answer.tool_calls.is_empty());
    let sources = answer.sources.iter().filter_map(|source| {
        let citations: Vec<_> = answer
            .citations
            .iter()
            .filter(|citation| citation.n == source.n)
            .map(|citation| json!(citation))
            .collect();
        let (document_row, is_used) =
            (source.origin.as_ref()?.document_row, may_repeat_any || !citations.is_empty());
        Some(TurnSource { document_row, source: Some(json!(source)), citations, is_used })
    });
    let read = read.into_iter().map(|document_row| TurnSource {
        document_row,
        source: None,
        citations: Vec::new(),
        is_used: may_repeat_any,
    });
    let turn = NewTurn {
        question,
        answer: &answer.answer,
        refused: answer.refused,
        unsupported: &answer.unsupported,
        sources: sources.chain(read).collect(),
        tool_calls: answer.tool_calls.iter().map(|call| json!(call)).collect(),
    };
    catalog.add_turn(with, conversation, turn).await
}
