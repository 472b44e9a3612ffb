//! A stored conversation as history, and an answer as its next turn.

use std::collections::BTreeSet;

use lorebase_catalog::{
    Catalog, ConversationId, DocumentId, EarlierTurn, Making, NewTurn, TurnSource,
};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::analyser::content_words;
use lorebase_models::{Message, Role};
use lorebase_search::Stage;
use serde_json::{Value, json};

use crate::reply::{Answer, Mode};
use crate::request::{Asker, remembered};
use crate::source::Source;

const REMEMBERED_TURNS: i64 = 50;

pub struct History {
    conversation: ConversationId,
    turns: Vec<EarlierTurn>,
}

impl History {
    pub async fn load(catalog: &Catalog, asker: &Asker, id: &str) -> Result<Self> {
        let conversation = catalog.open_conversation(&asker.correspondent(), id).await?;
        let turns = catalog.latest_turns(conversation, &asker.clearance, REMEMBERED_TURNS);
        Ok(Self { conversation, turns: turns.await? })
    }

    pub fn messages(&self) -> Vec<Message> {
        let messages = self.turns.iter().flat_map(|EarlierTurn { question, answer, .. }| {
            [
                Some(remembered(Role::User, question)),
                answer.as_ref().map(|answer| remembered(Role::Assistant, answer)),
            ]
        });
        messages.flatten().collect()
    }

    /// The documents behind the last answer.
    pub fn last_cited(&self) -> Vec<DocumentId> {
        self.answers().last().map(|(_, rows)| rows.clone()).unwrap_or_default()
    }

    /// The documents behind any answer.
    pub fn documents(&self) -> impl Iterator<Item = DocumentId> {
        self.answers().flat_map(|(_, rows)| rows).copied()
    }

    /// Passages of the question's own document are not stored. `read` holds the documents that tool calls may tell of,
    /// `met` those that the queries may, and `mentioned` those that the answer names without citing them.
    pub async fn save(
        &self,
        catalog: &Catalog,
        question: &str,
        answer: &Answer,
        mut read: BTreeSet<DocumentId>,
        met: BTreeSet<DocumentId>,
        mentioned: &[DocumentId],
    ) -> Result<()> {
        // A sentence that cites nothing may still repeat any passage or earlier answer that the model read.
        let may_repeat_any = !answer.unsupported.is_empty()
            || answer.mode == Mode::Generated
                && !answer.refused
                && (answer.citations.is_empty() || !answer.tool_calls.is_empty());
        let echoed = match answer.mode {
            Mode::Generated if !may_repeat_any && !answer.refused => {
                self.echoed(question, answer).await?
            }
            _ => BTreeSet::new(),
        };
        let may_repeat = |document_row: DocumentId| {
            may_repeat_any || echoed.contains(&document_row) || mentioned.contains(&document_row)
        };
        read.extend(mentioned);
        read.extend(
            self.documents().filter(|row| may_repeat(*row) || !answer.tool_calls.is_empty()),
        );

        let sources = answer.sources.iter().filter_map(|source| {
            let cited = answer.citations.iter().filter(|citation| citation.n == source.n);
            let citations: Vec<_> = cited.map(|citation| json!(citation)).collect();
            let document_row = source.origin.as_ref()?.document_row;
            let is_used = may_repeat(document_row) || !citations.is_empty();
            Some(TurnSource {
                source: Some(kept(source)),
                citations,
                is_used,
                ..unshown(document_row)
            })
        });
        let nearest = answer.nearest.iter().filter_map(|source| {
            let document_row = source.origin.as_ref()?.document_row;
            Some(TurnSource {
                source: Some(kept(source)),
                is_nearest: true,
                ..unshown(document_row)
            })
        });
        let read =
            read.into_iter().map(|row| TurnSource { is_used: may_repeat(row), ..unshown(row) });
        let met = met.into_iter().map(unshown);
        let turn = NewTurn {
            question,
            answer: &answer.answer,
            refused: answer.refused,
            making: making_of(answer),
            unsupported: &answer.unsupported,
            queries: &answer.queries,
            sources: sources.chain(nearest).chain(read).chain(met).collect(),
            tool_calls: answer.tool_calls.iter().map(|call| json!(call)).collect(),
        };
        catalog.add_turn(self.conversation, turn).await
    }

    /// The earlier answers that the model is told of, each with the documents behind it.
    fn answers(&self) -> impl Iterator<Item = (&String, &Vec<DocumentId>)> {
        self.turns.iter().filter_map(|turn| Some((turn.answer.as_ref()?, &turn.documents)))
    }

    /// A sentence can pass as supported and still add a detail. These are the documents behind any other passage or
    /// earlier answer that has a word of this answer which neither a question nor a cited passage has.
    async fn echoed(&self, question: &str, answer: &Answer) -> Result<BTreeSet<DocumentId>> {
        let questions = self.turns.iter().map(|turn| turn.question.as_str()).chain([question]);
        let mut accounted: String = questions.flat_map(|question| [question, "\n"]).collect();
        let mut others: Vec<_> =
            self.answers().map(|(text, rows)| (text.clone(), rows.clone())).collect();
        for source in &answer.sources {
            let text = source.in_context(&source.hit.text);
            if answer.citations.iter().any(|citation| citation.n == source.n) {
                accounted.extend([&text, "\n"]);
            } else if let Some(origin) = &source.origin {
                others.push((text, vec![origin.document_row]));
            }
        }
        let said = remembered(Role::Assistant, &answer.answer).content;
        cpu::run(Urgency::Question, move || {
            let added = &content_words(&said) - &content_words(&accounted);
            others
                .retain(|(text, _)| !added.is_empty() && !content_words(text).is_disjoint(&added));
            others.into_iter().flat_map(|(_, rows)| rows).collect()
        })
        .await
    }
}

fn unshown(document_row: DocumentId) -> TurnSource {
    TurnSource {
        document_row,
        source: None,
        citations: Vec::new(),
        is_used: false,
        is_nearest: false,
    }
}

fn kept(source: &Source) -> Value {
    // The other edition may be deleted or hidden later.
    let mut kept = source.clone();
    kept.hit.currency.superseded_by = None;
    json!(kept)
}

fn making_of(Answer { mode, model, asked_id, truncated, filtered, report, .. }: &Answer) -> Making {
    Making {
        mode: json!(mode).as_str().map(String::from),
        model: model.clone(),
        asked_id: asked_id.clone(),
        truncated: *truncated,
        filtered: *filtered,
        degraded: report.degraded().into_iter().map(Stage::name).collect(),
        degraded_reasons: report
            .reasons()
            .into_iter()
            .map(|(stage, reason)| (stage.name(), reason))
            .collect(),
    }
}
