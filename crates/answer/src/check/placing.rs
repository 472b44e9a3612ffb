//! Whether a source gives an amount for the thing that a claim gives it for.

use super::claim::{Claim, Clause};
use super::evidence::{Passages, Piece};
use super::quantities::{Kind, Quantity};
use super::wording::{self, Wording};

/// By this many words another amount must fit the claim better.
const MARGIN: f32 = 1.5;
/// A sentence that starts so goes on with the subject of the one before.
const PRONOUNS: &[&str] = &[
    "it ", "its ", "this ", "that ", "they ", "these ", "he ", "she ", "它", "其", "该", "这",
    "此", "他", "她",
];

/// An amount of a source, and how well its place fits the claim.
struct Place {
    piece: usize,
    /// The claim's words in its clause, in its sentence and over it, added up.
    fit: f32,
    /// Whether the claim has most words of its clause.
    is_named: bool,
    is_same: bool,
}

/// Whether the sources give the amount only for something else, or another for this.
pub fn is_misplaced(
    claimed: &Quantity,
    clause: &Clause,
    claim: &Claim,
    passages: &Passages,
) -> bool {
    let scope = scope_of(clause, claim);
    let places = places(claimed, clause, &scope, passages, claim.is_chinese);
    let best = |is_same: bool| {
        places
            .iter()
            .filter(|place| place.is_same == is_same)
            .max_by(|one, other| one.fit.total_cmp(&other.fit))
    };
    match (best(true), best(false)) {
        (Some(same), Some(rival)) if rival.fit >= same.fit + MARGIN => {
            !(same.is_named && same.piece == rival.piece)
        }
        (Some(same), Some(rival))
            if same.piece == rival.piece && rival.fit > same.fit && rival.is_named =>
        {
            !same.is_named
        }
        (Some(same), _) => {
            claimed.kind == Kind::Amount && is_borrowed(same.piece, &scope, passages)
        }
        (None, Some(rival)) => claimed.kind == Kind::Period && rival.fit >= scope.len() as f32,
        (None, None) => false,
    }
}

/// The words that say what a clause's amounts are of: its own, and those of the clauses that have no amount.
fn scope_of(clause: &Clause, claim: &Claim) -> Vec<String> {
    let has_amount = |other: &Clause| other.quantities.iter().any(|one| one.kind == Kind::Amount);
    let shared =
        claim.clauses.iter().filter(|other| !has_amount(other) || std::ptr::eq(*other, clause));
    let mut words: Vec<_> = shared.flat_map(|clause| clause.words.clone()).collect();
    words.sort();
    words.dedup();
    words
}

fn places(
    claimed: &Quantity,
    clause: &Clause,
    scope: &[String],
    passages: &Passages,
    is_chinese: bool,
) -> Vec<Place> {
    let (mut places, in_scope) = (Vec::new(), Wording::new(&scope.join(" ")));
    for (at, piece) in
        passages.pieces.iter().enumerate().filter(|(_, piece)| piece.is_chinese == is_chinese)
    {
        let passage = &passages.all[piece.passage];
        for stated in &piece.quantities {
            let is_same = claimed.restates(stated, &passage.scales);
            let is_claimed =
                clause.quantities.iter().any(|other| other.restates(stated, &passage.scales));
            if !is_same && (!claimed.is_like(stated) || stated.kind == Kind::Doubtful) {
                continue;
            }
            // "25 days a year" needs no period in the source, if its 25 days stand there.
            let is_same = is_same || is_claimed && claimed.kind == Kind::Period;
            if !is_same
                && (is_claimed || stated.kind == Kind::Period && claimed.kind == Kind::Amount)
            {
                continue;
            }
            let own = clause_around(stated, piece);
            let in_sentence = |word: &String| {
                let before =
                    antecedent(at, passages).map_or(0.0, |before| before.wording.part_of(word));
                piece.wording.part_of(word).max(passage.context_wording.part_of(word)).max(before)
            };
            let fit = Wording::new(&own).count(scope) + scope.iter().map(in_sentence).sum::<f32>();
            let words = wording::words(&own);
            let is_named = !words.is_empty() && in_scope.count(&words) >= 0.7 * words.len() as f32;
            places.push(Place { piece: at, fit, is_named, is_same });
        }
    }
    places
}

/// Without the amount itself.
fn clause_around(stated: &Quantity, Piece { folded, quantities, .. }: &Piece) -> String {
    let whole: Vec<_> = quantities.iter().map(|quantity| quantity.range.clone()).collect();
    let clause = wording::clauses(folded, &whole)
        .into_iter()
        .find(|clause| clause.contains(&stated.range.start));
    let Some(clause) = clause else { return String::new() };
    let after = folded.get(stated.range.end..clause.end).unwrap_or_default();
    format!("{} {after}", &folded[clause.start..stated.range.start])
}

fn antecedent(at: usize, passages: &Passages) -> Option<&Piece> {
    let (piece, before) = (&passages.pieces[at], passages.pieces.get(at.checked_sub(1)?)?);
    let goes_on = PRONOUNS.iter().any(|pronoun| piece.folded.starts_with(pronoun));
    (goes_on && before.passage == piece.passage).then_some(before)
}

/// Whether the amount's sentence is about something else, while another is about the claim's subject.
fn is_borrowed(at: usize, scope: &[String], passages: &Passages) -> bool {
    let piece = &passages.pieces[at];
    let has_subject =
        |piece: &Piece| piece.wording.count(scope) >= (scope.len() as f32 / 2.0).max(2.0);
    piece.wording.count(scope) < 1.0
        && antecedent(at, passages).is_none()
        && piece
            .quantities
            .first()
            .is_some_and(|first| wording::words(&clause_around(first, piece)).len() >= 2)
        && passages.pieces.iter().any(has_subject)
}
