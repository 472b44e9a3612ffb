//! Whether a sentence rests on what a tool returned, and so needs no citation.

use std::sync::Arc;

use lorebase_common::cpu::{self, Urgency};

use super::claim::Claim;
use super::facts;
use crate::judge::{self, Judge};
use crate::source::Source;
use crate::tool_call::ToolCall;

/// The reranker reads this many pieces of the results: those that share most words with the sentence.
const PIECES_TRIED: usize = 3;
const PIECE_BYTES: usize = 600;

/// What the calls that succeeded returned, apart from passages.
#[derive(Default)]
pub struct Grounds {
    /// Without skills, whose numbers mostly count their steps.
    pub results: String,
    /// What a sentence may repeat, but cannot rest on: the question and the arguments.
    pub given: String,
    /// Each under its call.
    pieces: Vec<String>,
}

impl Grounds {
    pub fn new<'a>(question: &str, calls: impl Iterator<Item = &'a ToolCall>) -> Self {
        let mut grounds = Self { given: question.into(), ..Self::default() };
        for call in calls.filter(|call| !call.is_error && !call.tells_of_documents()) {
            let made = format!("{} {}", call.name, call.arguments);
            if !lorebase_tools::SKILL_TOOLS.contains(&&*call.name) {
                grounds.results.extend([&call.own_text, "\n"]);
            }
            grounds.given.extend(["\n", &made]);
            let mut rest = call.own_text.as_str();
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
                grounds
                    .pieces
                    .push(format!("{}\n{piece}", &made[..made.floor_char_boundary(PIECE_BYTES)]));
            }
        }
        grounds
    }

    /// It does if it gives a number from a result and invents none, or else if the reranker finds it in a result.
    pub(super) async fn support(
        &self,
        said: &Arc<Claim>,
        sources: &[Source],
        judge: &Judge,
    ) -> bool {
        let sentence = &said.text;
        if self.pieces.is_empty() {
            return false;
        }
        let passages: String = sources.iter().flat_map(|source| [&source.hit.text, "\n"]).collect();
        let (claim, results, beside) = (said.clone(), self.results.clone(), passages + &self.given);
        let has_their_number = move || facts::reports(&claim, &results, &beside);
        if cpu::run(Urgency::Question, has_their_number).await.unwrap_or(false) {
            return true;
        }
        let shares = judge::shares(sentence, self.pieces.clone()).await;
        let mut pieces: Vec<_> = shares.into_iter().zip(&self.pieces).collect();
        pieces.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut best: Vec<_> =
            pieces.into_iter().take(PIECES_TRIED).map(|(_, piece)| piece.clone()).collect();
        let (claim, evidence) = (said.clone(), format!("{}\n{}", self.given, best.join("\n")));
        let agreeing = move || {
            best.retain(|piece| facts::agree(&claim, piece, &evidence));
            best
        };
        let best = cpu::run(Urgency::Question, agreeing).await.unwrap_or_default();
        judge.logits(sentence, best).await.into_iter().any(|logit| logit >= judge.support_from)
    }
}
