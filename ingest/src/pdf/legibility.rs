//! Judges whether the text that a page carries is the text that a reader sees.

use encoding_rs::{BIG5, GBK};
use lorebase_document::script::is_cjk;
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
    let unknown = drawing.glyphs.iter().filter(|glyph| glyph.character == UNKNOWN).count();
    let known = drawing.known_glyphs();
    let pictured = drawing.pictured_share();
    if unknown * 3 > known && (unknown >= 8 || known == 0) {
        return Verdict::Garbled;
    }
    match body_glyphs(drawing) {
        0 if known == 0 && pictured > 0.02 || pictured > 0.25 || drawing.is_outlined() => {
            Verdict::Scanned
        }
        ..30 if pictured > 0.7 && !drawing.glyphs.iter().any(|glyph| glyph.invisible) => {
            Verdict::Scanned
        }
        _ if known == 0 => Verdict::Blank,
        _ if unknown_in_stretches(&drawing.glyphs) >= 30 => Verdict::Patchy,
        _ => Verdict::Legible,
    }
}

/// Counts the unknown glyphs that stand together like words, unlike bullets and the large brackets of a formula.
fn unknown_in_stretches(glyphs: &[Glyph]) -> usize {
    let stretches = glyphs.split(|glyph| glyph.character.is_alphanumeric());
    stretches
        .map(|stretch| stretch.iter().filter(|glyph| glyph.character == UNKNOWN).count())
        .filter(|n| *n > 5)
        .sum()
}

/// Counts the known glyphs that are neither in a margin nor aslant like a watermark.
pub(super) fn body_glyphs(drawing: &Drawing) -> usize {
    let body =
        drawing.bounds.grown(-0.05 * drawing.bounds.width(), -0.08 * drawing.bounds.height());
    let counts =
        |glyph: &&Glyph| !matches!(glyph.character, ' ' | UNKNOWN) && glyph.angle % 90 == 0;
    drawing.glyphs.iter().filter(counts).filter(|glyph| body.contains(glyph.origin)).count()
}

/// Whether a fair part of a page's text looks like words.
pub(super) fn has_words(drawing: &Drawing) -> bool {
    let mut tally = Tally::default();
    drawing.glyphs.iter().for_each(|glyph| tally.count(glyph.character));
    tally.has_words()
}

/// What one font yields on a page.
#[derive(Default)]
struct Tally {
    all: usize,
    /// Letters of Latin-1 and its extensions, which no language writes without plain ones among them.
    accented: usize,
    signs: usize,
    /// How often each of the ASCII signs from `!` to `*` occurs.
    first_signs: [usize; 10],
    /// Chinese characters, and small letters that follow two others as they do in words.
    in_words: usize,
    small_letters_in_a_row: usize,
    common_ideographs: usize,
    rare_ideographs: usize,
}

impl Tally {
    fn count(&mut self, character: char) {
        self.all += usize::from(character != ' ');
        self.small_letters_in_a_row =
            if character.is_ascii_lowercase() { self.small_letters_in_a_row + 1 } else { 0 };
        self.in_words += usize::from(self.small_letters_in_a_row > 2 || is_cjk(character));
        self.signs += usize::from(character.is_ascii_punctuation());
        match character {
            '!'..='*' => self.first_signs[character as usize - '!' as usize] += 1,
            '·' | '×' | '±' | '°' => {}
            '\u{A1}'..='\u{24F}' => self.accented += 1,
            // Looking a character up is slow, and a few settle the matter.
            '\u{3400}'..='\u{9FFF}' if self.common_ideographs < 8 && self.rare_ideographs < 40 => {
                *if is_common(character) {
                    &mut self.common_ideographs
                } else {
                    &mut self.rare_ideographs
                } += 1;
            }
            _ => {}
        }
    }

    fn has_words(&self) -> bool {
        self.in_words * 6 > self.all
    }

    fn is_nonsense(&self) -> bool {
        // A subset font numbers its glyphs from `!` up, and those numbers are then taken for text.
        let kinds = self.first_signs.iter().filter(|count| **count > 0).count();
        let has_only_first_signs =
            self.first_signs[0] > 0 && self.first_signs.iter().sum::<usize>() == self.all;

        let is_numbered =
            has_only_first_signs || kinds >= 9 && self.signs * 5 > self.all && !self.has_words();
        let is_misdecoded = self.accented * 3 > self.all * 2
            || self.rare_ideographs > 8 + 2 * self.common_ideographs;
        self.all >= 12 && (is_numbered || is_misdecoded)
    }
}

/// Whether an ideograph is in GB 2312 or the first level of Big5, which hold nearly all of any real text.
fn is_common(ideograph: char) -> bool {
    let text = ideograph.to_string();
    matches!(*GBK.encode(&text).0, [0xB0..=0xF7, 0xA1..=0xFE])
        || matches!(*BIG5.encode(&text).0, [0xA4..=0xC6, _])
}

fn mark_nonsense(glyphs: &mut [Glyph]) {
    let mut tallies: FxHashMap<usize, Tally> = FxHashMap::default();
    for same_font in glyphs.chunk_by(|a, b| a.font == b.font) {
        let tally = tallies.entry(same_font[0].font).or_default();
        same_font.iter().for_each(|glyph| tally.count(glyph.character));
    }
    tallies.retain(|_, tally| tally.is_nonsense());
    for glyph in glyphs.iter_mut().filter(|glyph| tallies.contains_key(&glyph.font)) {
        glyph.character = UNKNOWN;
    }
}
