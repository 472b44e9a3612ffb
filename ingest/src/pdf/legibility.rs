//! Judges whether the text that a page carries is the text that a reader sees.

use rustc_hash::FxHashMap;

use super::drawing::{Drawing, Glyph, UNKNOWN};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Legible,
    /// Legible but for a lesser part, such as the labels of a figure.
    Patchy,
    Garbled,
    /// A picture of text, with at most a stamp or a running head as real text.
    Scanned,
    Blank,
}

/// Judges a page, after marking as unknown the glyphs of fonts that yield nonsense.
pub(super) fn judge(drawing: &mut Drawing) -> Verdict {
    mark_nonsense(&mut drawing.glyphs);
    let (mut known, mut unknown) = (0, 0);
    for same in drawing.glyphs.chunk_by(|a, b| a.character == b.character && a.font == b.font) {
        match same[0].character {
            ' ' => {}
            UNKNOWN => unknown += same.len(),
            _ => known += same.len(),
        }
    }
    let pictured =
        drawing.pictures.iter().map(|picture| picture.area()).sum::<f32>() / drawing.bounds.area();
    let outlined = drawing.curves > 300;
    if unknown * 3 > known && (unknown >= 8 || known == 0) {
        return Verdict::Garbled;
    }
    match body_glyphs(drawing) {
        0 if known == 0 && pictured > 0.02 || pictured > 0.25 || outlined => Verdict::Scanned,
        ..30 if pictured > 0.7 && !drawing.glyphs.iter().any(|glyph| glyph.invisible) => {
            Verdict::Scanned
        }
        _ if known == 0 => Verdict::Blank,
        _ if unknown >= 40 => Verdict::Patchy,
        _ => Verdict::Legible,
    }
}

/// Counts the known glyphs that are neither in a margin nor aslant like a watermark.
pub(super) fn body_glyphs(drawing: &Drawing) -> usize {
    let body =
        drawing.bounds.grown(-0.05 * drawing.bounds.width(), -0.08 * drawing.bounds.height());
    let counts =
        |glyph: &&Glyph| !matches!(glyph.character, ' ' | UNKNOWN) && glyph.angle % 90 == 0;
    drawing.glyphs.iter().filter(counts).filter(|glyph| body.contains(glyph.origin)).count()
}

/// What one font yields on a page.
#[derive(Default)]
struct Tally {
    all: usize,
    unknown: usize,
    /// Letters of Latin-1 and its extensions, which no language writes without plain ones among them.
    accented: usize,
    signs: usize,
    /// A bit for each ASCII sign that was seen.
    kinds_of_sign: u128,
}

impl Tally {
    /// A font whose codes are taken for text gives the start of the code table: `!"#$%&` and so on.
    fn is_nonsense(&self) -> bool {
        let signs = self.kinds_of_sign.count_ones() >= 6
            && (self.signs + self.accented + self.unknown) * 2 > self.all;
        self.all >= 12
            && (signs && self.kinds_of_sign & FIRST_SIGNS == FIRST_SIGNS
                || self.accented * 3 > self.all * 2)
    }
}

const FIRST_SIGNS: u128 = 1 << b'"' | 1 << b'#' | 1 << b'$';

fn mark_nonsense(glyphs: &mut [Glyph]) {
    let mut tallies: FxHashMap<usize, Tally> = FxHashMap::default();
    for same_font in glyphs.chunk_by(|a, b| a.font == b.font) {
        let tally = tallies.entry(same_font[0].font).or_default();
        for glyph in same_font.iter().filter(|glyph| glyph.character != ' ') {
            tally.all += 1;
            match glyph.character {
                UNKNOWN => tally.unknown += 1,
                '·' | '×' | '±' | '°' => {}
                '\u{A1}'..='\u{24F}' => tally.accented += 1,
                sign if sign.is_ascii_punctuation() => {
                    tally.signs += 1;
                    tally.kinds_of_sign |= 1 << sign as u32;
                }
                _ => {}
            }
        }
    }
    tallies.retain(|_, tally| tally.is_nonsense());
    for glyph in glyphs.iter_mut().filter(|glyph| tallies.contains_key(&glyph.font)) {
        glyph.character = UNKNOWN;
    }
}
