//! Makes up for what fonts commonly fail to say about their glyphs. The glyphs have been turned level.

use crate::pdf::drawing::{Glyph, UNKNOWN};

/// Chinese typesetting systems list every Latin letter as a full em wide and then set them closer, which would hide
/// the spaces between words. Such fonts get the widths that letters usually have.
pub(super) fn narrow_latin_letters(glyphs: &mut [Glyph]) {
    let overlaps = |[a, b]: &[Glyph; 2]| {
        let step = (b.origin.0 - a.origin.0) / a.size;
        a.character.is_ascii_alphanumeric()
            && (a.width / a.size - 1.0).abs() < 0.02
            && (0.2..0.65).contains(&step)
    };
    let mut fonts: Vec<usize> =
        glyphs.array_windows().filter(|pair| overlaps(pair)).map(|[a, _]| a.font).collect();
    fonts.sort_unstable();
    fonts.dedup();
    for index in 1..glyphs.len() {
        // Signs are set in a full em of their own, which overlaps the letter before.
        let before_letter = glyphs[index].character.is_ascii_alphanumeric();
        let glyph = &mut glyphs[index - 1];
        if !before_letter || fonts.binary_search(&glyph.font).is_err() {
            continue;
        }
        // On the generous side, since a lost space does less harm than one inside a word.
        let ems = match glyph.character {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' => 0.42,
            'm' | 'w' => 0.85,
            'M' | 'W' => 0.95,
            'a'..='z' | '0'..='9' => 0.6,
            'A'..='Z' => 0.8,
            _ => continue,
        };
        glyph.width = glyph.width.min(ems * glyph.size);
    }
}

/// A lone unknown glyph that stands off at the start of a line is a bullet from a font of symbols.
pub(super) fn name_bullets(glyphs: &mut [Glyph]) {
    for index in 0..glyphs.len() {
        let glyph = glyphs[index];
        if glyph.character != UNKNOWN {
            continue;
        }
        let is_level = |other: &Glyph| (other.origin.1 - glyph.origin.1).abs() < 0.5 * glyph.size;
        let starts_line = !glyphs[..index].last().is_some_and(is_level);
        let next = glyphs[index + 1..]
            .iter()
            .find(|next| next.character != ' ')
            .filter(|next| is_level(next));
        let stands_off =
            |next: &Glyph| next.origin.0 - glyph.origin.0 - glyph.width > 0.25 * glyph.size;
        if starts_line && next.is_some_and(|next| next.character != UNKNOWN && stands_off(next)) {
            glyphs[index].character = '•';
        }
    }
}
