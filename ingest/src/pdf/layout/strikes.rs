//! Tells the lines that strike text out from underlines and from the rules of tables and charts.

use std::ops::Range;

use crate::pdf::drawing::Glyph;
use crate::pdf::geometry::Rect;

/// How many ems above the baseline a strike runs.
const HEIGHTS: Range<f32> = 0.16..0.5;
/// The same, for the raised and lowered glyphs along it.
const HEIGHTS_OF_OTHERS: Range<f32> = -0.3..0.95;
/// In ems.
const THICKEST: f32 = 0.22;
const LONGEST_OVERHANG: f32 = 1.5;
const MOST_RULES_IN_A_LINE: usize = 200;
const MOST_RULES_DOWN: usize = 5_000;

/// The glyphs that a rule runs through.
#[derive(Clone, Default)]
struct Crossed {
    /// From the first to the last.
    extent: Option<(f32, f32)>,
    width: f32,
    size: f32,
    has_words: bool,
    is_hatching: bool,
}

impl Crossed {
    fn add(&mut self, glyph: &Glyph) {
        let (left, right) = (glyph.origin.0, glyph.origin.0 + glyph.width);
        let (first, last) = self.extent.unwrap_or((left, right));
        self.extent = Some((first.min(left), last.max(right)));
        self.width += glyph.width;
        self.size = self.size.max(glyph.size);
        self.has_words |= glyph.character.is_alphanumeric();
    }

    /// A strike ends where its text does. Any other rule goes on.
    fn is_struck_by(&self, rule: Rect) -> bool {
        let Some((left, right)) = self.extent else { return false };
        (self.has_words || rule.width() < 2.0 * self.size)
            && !self.is_hatching
            && (left - rule.left).max(rule.right - right) < LONGEST_OVERHANG * self.size
            && (0.25..3.0).contains(&(rule.width().recip() * self.width))
            && rule.height() <= THICKEST * self.size
    }
}

/// Marks the glyphs that are struck out, and takes the strikes out of `rules`. Both have been turned level.
pub(super) fn mark(glyphs: &mut [Glyph], rules: &mut Vec<Rect>) {
    let mut across: Vec<Rect> =
        rules.extract_if(.., |rule| rule.width() > 2.0 * rule.height()).collect();
    across.sort_by(|a, b| a.centre().1.total_cmp(&b.centre().1));
    across.dedup();
    let mut crossed = vec![Crossed::default(); across.len()];
    // The baseline of a scan's text layer is only a guess.
    for glyph in glyphs.iter().filter(|glyph| !glyph.invisible) {
        for index in through(glyph, HEIGHTS, &across) {
            crossed[index].add(glyph);
            crossed[index].is_hatching |= through(glyph, 0.05..0.9, &across).count() > 2;
        }
    }
    let (mut strikes, mut others) = (Vec::new(), Vec::new());
    for (rule, crossed) in across.into_iter().zip(crossed) {
        let is_strike = crossed.is_struck_by(rule) && !turns_a_corner(rule, crossed.size, rules);
        if is_strike { &mut strikes } else { &mut others }.push(rule);
    }
    rules.append(&mut others);
    if !strikes.is_empty() {
        for glyph in glyphs {
            let is_struck = through(glyph, HEIGHTS_OF_OTHERS, &strikes).next().is_some();
            glyph.struck |= is_struck;
        }
    }
}

/// Whether a rule is the side of a box.
fn turns_a_corner(rule: Rect, em: f32, down: &[Rect]) -> bool {
    let meets = |other: &Rect| {
        let reach = other.grown(0.5, 0.5);
        other.height() > em
            && [rule.left, rule.right].iter().any(|x| reach.contains((*x, rule.centre().1)))
    };
    down.iter().take(MOST_RULES_DOWN).any(meets)
}

/// Those of the `rules`, sorted from the top, that pass the middle of a glyph at such heights.
fn through(glyph: &Glyph, heights: Range<f32>, rules: &[Rect]) -> impl Iterator<Item = usize> {
    let [top, bottom] = [heights.end, heights.start].map(|ems| glyph.origin.1 - ems * glyph.size);
    let x = glyph.origin.0 + glyph.width / 2.0;
    (rules.partition_point(|rule| rule.centre().1 < top)..rules.len())
        .take(MOST_RULES_IN_A_LINE)
        .take_while(move |index| rules[*index].centre().1 <= bottom)
        .filter(move |index| rules[*index].left <= x && x <= rules[*index].right)
}
