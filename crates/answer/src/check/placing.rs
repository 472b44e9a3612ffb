//! Whether a source gives an amount for the thing that a claim gives it for.

use super::claim::{Claim, Clause};
use super::evidence::{Passages, Piece};
use super::quantities::{Kind, Quantity};
use super::wording::{self, Wording};
use crate::units;

/// By this many words an amount in another sentence must fit the claim better.
const MARGIN: f32 = 1.5;
const MOSTLY: f32 = 0.7;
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
    /// How many of them its sentence lacks.
    lacking: f32,
    /// The share of its clause's words that the claim has.
    named: f32,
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
    let (sames, rivals): (Vec<_>, Vec<_>) = places.iter().partition(|place| place.is_same);
    let is_on_subject = |rival: &Place| rival.fit >= scope.len() as f32;
    let Some(same) = sames.iter().max_by(|one, other| one.fit.total_cmp(&other.fit)) else {
        return claimed.kind == Kind::Period && rivals.into_iter().any(is_on_subject);
    };
    let beside = sames.iter().filter(|other| other.piece == same.piece);
    let named = beside.map(|other| other.named).fold(0.0, f32::max);
    let fits_better = |rival: &Place| match rival.piece == same.piece {
        true => rival.named >= MOSTLY && rival.named > named,
        false if rival.lacking == 0.0 && same.lacking >= 1.0 => rival.fit > same.fit,
        false => rival.fit >= same.fit + MARGIN && is_on_subject(rival),
    };
    rivals.into_iter().any(fits_better)
        || claimed.kind == Kind::Amount
            && claimed.unit.is_some()
            && is_borrowed(same.piece, &scope, passages)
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
        let is_row = matches!(piece.unit.kind, units::Kind::Row(_));
        for stated in &piece.quantities {
            let is_same = claimed.restates(stated, &passage.scales);
            let is_claimed =
                clause.quantities.iter().any(|other| other.restates(stated, &passage.scales));
            if !is_same && (!claimed.is_like(stated, is_row) || stated.kind == Kind::Doubtful) {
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
            let held: f32 = scope.iter().map(in_sentence).sum();
            let (fit, lacking) =
                (Wording::new(&own).count(scope) + held, scope.len() as f32 - held);
            let words = wording::words(&own);
            let named = if words.is_empty() {
                f32::from(is_same)
            } else {
                in_scope.count(&words) / words.len() as f32
            };
            places.push(Place { piece: at, fit, lacking, named, is_same });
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
