//! Picks the few sentences, items or rows of the sources that a claim rests on.

use std::ops::Range;

use lorebase_indexes::analyser;

use super::claim::Claim;
use super::quantities::{Quantity, quantities, stated_scales};
use super::wording::Wording;
use crate::source::Source;
use crate::units::{Kind, Unit, units};

const MOST_PIECES: usize = 4;
/// A further piece must add this many words, and one more if it is from a further document.
const LEAST_GAIN: f32 = 0.9;
/// What these are worth, in words: all of a claim's pairs for each of its words, an amount, and a source that is cited.
const PAIRS: f32 = 0.3;
const AMOUNT: f32 = 1.5;
const CITED: f32 = 0.6;

/// The sources, read once for all claims.
pub struct Passages {
    pub all: Vec<Passage>,
    pub pieces: Vec<Piece>,
}

pub struct Passage {
    pub n: usize,
    /// The first passage of its document.
    pub document: usize,
    pub context: String,
    pub context_wording: Wording,
    /// With its context.
    pub text: String,
    pub wording: Wording,
    pub quantities: Vec<Quantity>,
    pub scales: Vec<f64>,
}

pub struct Piece {
    pub passage: usize,
    pub unit: Unit,
    pub is_chinese: bool,
    pub folded: String,
    pub wording: Wording,
    pub quantities: Vec<Quantity>,
}

impl Passages {
    pub fn new(sources: &[Source]) -> Self {
        let (mut all, mut pieces) = (Vec::new(), Vec::new());
        for (passage, source) in sources.iter().enumerate() {
            let text = format!("{}\n{}", source.hit.title, source.in_context(&source.hit.text));
            let folded = analyser::fold(&text);
            all.push(Passage {
                n: source.n,
                document: sources
                    .iter()
                    .position(|first| first.is_of_document(source))
                    .unwrap_or(passage),
                context: source.context.clone(),
                context_wording: Wording::new(&source.context),
                wording: Wording::new(&text),
                quantities: quantities(&folded),
                scales: stated_scales(&folded).collect(),
                text,
            });
            pieces.extend(
                smallest_units(&source.hit.text).into_iter().map(|unit| Piece::new(passage, unit)),
            );
        }
        Self { all, pieces }
    }

    /// The pieces that together hold most of the claim, the best first. Only sources that are `allowed` count.
    pub fn cover(
        &self,
        claim: &Claim,
        cited: &[usize],
        allowed: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let pair = PAIRS * claim.words.len() as f32 / claim.pairs.len().max(1) as f32;
        let holdings = |piece: &Piece| -> Vec<f32> {
            let Passage { context_wording, scales, .. } = &self.all[piece.passage];
            let words = claim
                .words
                .iter()
                .map(|word| piece.wording.part_of(word).max(0.9 * context_wording.part_of(word)));
            let pairs = claim.pairs.iter().map(|one| pair * f32::from(piece.wording.has_pair(one)));
            let amounts =
                claim.quantities().map(|one| AMOUNT * f32::from(piece.states(one, scales)));
            words.chain(pairs).chain(amounts).collect()
        };
        let pieces =
            self.pieces.iter().enumerate().filter(|(_, piece)| allowed(self.all[piece.passage].n));
        let offers: Vec<_> = pieces.map(|(at, piece)| (at, holdings(piece))).collect();
        let (mut picked, mut cited) = (Vec::new(), cited.to_vec());
        let mut held = vec![0.0; offers.first().map_or(0, |(_, offer)| offer.len())];
        while picked.len() < MOST_PIECES {
            let gain = |offer: &[f32]| {
                offer.iter().zip(&held).map(|(new, old)| (new - old).max(0.0)).sum::<f32>()
            };
            let worth = |(at, offer): &(usize, Vec<f32>)| {
                gain(offer) + CITED * f32::from(cited.contains(&self.passage_of(*at).n))
            };
            // Of equals, the first.
            let Some((at, offer)) =
                offers.iter().rev().max_by(|one, other| worth(one).total_cmp(&worth(other)))
            else {
                break;
            };
            let is_elsewhere =
                self.around(&picked).all(|near| near.document != self.passage_of(*at).document);
            if !picked.is_empty() && gain(offer) < LEAST_GAIN + f32::from(is_elsewhere) {
                break;
            }
            held.iter_mut().zip(offer).for_each(|(old, new)| *old = new.max(*old));
            cited.push(self.passage_of(*at).n);
            picked.push(*at);
        }
        picked
    }

    pub fn passage_of(&self, piece: usize) -> &Passage {
        &self.all[self.pieces[piece].passage]
    }

    /// All passages of the documents that the pieces are from.
    pub fn around<'a>(&'a self, picked: &'a [usize]) -> impl Iterator<Item = &'a Passage> + Clone {
        self.all.iter().filter(|passage| {
            picked.iter().any(|at| self.passage_of(*at).document == passage.document)
        })
    }

    /// The pieces in the order of the sources, under the first one's title and headings.
    pub fn reading(&self, picked: &[usize]) -> String {
        let mut ordered = picked.to_vec();
        ordered.sort_unstable();
        let readings: Vec<_> =
            ordered.iter().map(|at| self.pieces[*at].unit.reading.as_str()).collect();
        let context = picked.first().map_or("", |best| &self.passage_of(*best).context);
        format!("{context}{}", readings.join(" "))
    }
}

impl Piece {
    fn new(passage: usize, unit: Unit) -> Self {
        let folded = analyser::fold(&unit.reading);
        let (wording, quantities) = (Wording::new(&folded), quantities(&folded));
        Self {
            passage,
            is_chinese: analyser::is_chinese(&folded),
            unit,
            folded,
            wording,
            quantities,
        }
    }

    pub fn states(&self, claimed: &Quantity, scales: &[f64]) -> bool {
        self.quantities.iter().any(|stated| claimed.restates(stated, scales))
    }
}

/// A question states nothing, and a long answer of a FAQ gives way to its sentences.
fn smallest_units(text: &str) -> Vec<Unit> {
    let all = units(text);
    let starts = |outer: &Range<usize>, inner: &Range<usize>| {
        outer.start == inner.start && inner.end < outer.end
    };
    let is_smallest = |unit: &&Unit| !all.iter().any(|other| starts(&unit.range, &other.range));
    let smallest = all.iter().filter(|unit| unit.kind != Kind::Fragment).filter(is_smallest);
    smallest.cloned().collect()
}
