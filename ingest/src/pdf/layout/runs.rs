//! Joins glyphs that were drawn one after another into runs of text, with spaces where a reader sees them.

use lorebase_document::script::is_cjk;
use unicode_normalization::UnicodeNormalization;

use super::script::{after_label, is_right_to_left};
use super::tables::Rules;
use super::ticks::is_tick;
use super::{Run, repairs};
use crate::marked::{Look, Runs, Shift};
use crate::pdf::drawing::{Glyph, Style, UNKNOWN};
use crate::pdf::geometry::{Rect, quantile};

/// A gap of this many ems may part columns or cells.
pub(super) const WIDE_GAP: f32 = 0.8;
/// A gap of this many ems parts words.
pub(super) const WORD_GAP: f32 = 0.13;
/// Word processors leave a quarter of an em between Chinese and Latin letters, which is no space.
pub(super) const CHINESE_GAP: f32 = 0.45;
/// A gap of this many ems parts two amounts in a crowded table.
pub(super) const AMOUNT_GAP: f32 = 0.45;

/// A glyph other than a space.
struct Mark {
    glyph: Glyph,
    /// Ems since the mark before.
    gap: f32,
    after_space: bool,
}

/// Takes glyphs that have been turned level.
pub(super) fn from_glyphs(mut glyphs: Vec<Glyph>, rules: &Rules) -> Vec<Run> {
    repairs::narrow_latin_letters(&mut glyphs);
    repairs::name_bullets(&mut glyphs);
    glyphs.retain(|glyph| glyph.character != UNKNOWN);

    let mut runs = Vec::new();
    let mut marks: Vec<Mark> = Vec::new();
    let mut after_space = false;
    for glyph in glyphs {
        if glyph.character == ' ' {
            after_space = true;
            continue;
        }
        let mut gap = 0.0;
        if let Some(last) = marks.last().map(|mark| mark.glyph) {
            let ((x, y), em) = (glyph.origin, glyph.size.max(last.size));
            let (step, drop) = ((x - last.origin.0) / em, (y - last.origin.1).abs() / em);
            gap = step - last.width / em;
            // Printing a glyph twice is one way to make it bold.
            if glyph.character == last.character && step.abs() < 0.3 * last.width / em && drop < 0.1
            {
                continue;
            }
            let is_ruled_off = || {
                gap > WORD_GAP
                    && rules.part(last.origin.0 + last.width / 2.0, x + 0.5, y - 0.3 * em)
            };
            let is_other_line =
                drop > if glyph.size.min(last.size) < 0.85 * em { 0.62 } else { 0.5 };
            let parts_amounts = gap > AMOUNT_GAP
                && last.character.is_ascii_digit()
                && glyph.character.is_ascii_digit();
            if is_other_line || step < -0.5 || gap > WIDE_GAP || parts_amounts || is_ruled_off() {
                finish(&mut marks, &mut runs);
            }
        }
        marks.push(Mark { glyph, gap, after_space: std::mem::take(&mut after_space) });
    }
    finish(&mut marks, &mut runs);
    without_overprints(runs)
}

/// Ends a run. The dots that lead the eye along a row are a gap, not text.
fn finish(marks: &mut Vec<Mark>, runs: &mut Vec<Run>) {
    let is_dot = |mark: &Mark| matches!(mark.glyph.character, '.' | '·' | '…' | '⋯' | '．' | '_');
    let (mut start, mut at) = (0, 0);
    for same in marks.chunk_by(|a, b| is_dot(a) && is_dot(b)) {
        let trails = at + same.len() == marks.len()
            && same[0].gap > WORD_GAP
            && same.len() > 1
            && same.len() != 3;
        if trails || same.len() > 6 || same.len() > 3 && same[1].glyph.character != '.' {
            runs.extend(run(&marks[start..at], runs.len()));
            start = at + same.len();
        }
        at += same.len();
    }
    runs.extend(run(&marks[start..], runs.len()));
    marks.clear();
}

fn run(marks: &[Mark], order: usize) -> Option<Run> {
    let (first, last) = (marks.first()?.glyph, marks.last()?.glyph);
    let size = quantile(marks.iter().map(|mark| mark.glyph.size), 0.6)?;
    let baseline = marks.iter().find(|mark| mark.glyph.size == size)?.glyph.origin.1;
    let right = (last.origin.0 + last.width).max(first.origin.0);
    let rect = Rect {
        left: first.origin.0,
        top: baseline - 0.8 * size,
        right,
        bottom: baseline + 0.2 * size,
    };
    let mostly = |has: fn(Style) -> bool| {
        marks.iter().filter(|m| has(m.glyph.style)).count() * 10 > marks.len() * 8
    };
    let style =
        Style { bold: mostly(|style| style.bold), monospaced: mostly(|style| style.monospaced) };
    let text = text(marks, &shifts(marks, size, baseline));
    (!text.is_empty()).then_some(Run {
        text,
        rect,
        size,
        style,
        is_pale: first.pale && last.pale,
        order,
    })
}

/// Compares each glyph with the last one that stood on the line, or at first with most of the run.
fn shifts(marks: &[Mark], mut size: f32, mut baseline: f32) -> Vec<Shift> {
    let mut before = Shift::Level;
    let shift = |Mark { glyph, gap, .. }: &Mark| {
        let (scale, rise) = (glyph.size / size, (baseline - glyph.origin.1) / size);
        let is_small = (0.4..0.85).contains(&scale);
        // Digits may be raised and keep their size.
        let is_lifted = (0.85..1.01).contains(&scale)
            && glyph.character.is_ascii_digit()
            && (0.28..0.62).contains(&rise)
            && (gap.abs() < WORD_GAP || before == Shift::Raised);
        before = match rise {
            _ if glyph.invisible => Shift::Level,
            0.2.. if is_small || is_lifted => Shift::Raised,
            ..-0.08 if is_small => Shift::Lowered,
            _ => Shift::Level,
        };
        if before == Shift::Level && glyph.character.is_alphanumeric() {
            (size, baseline) = (glyph.size, glyph.origin.1);
        }
        before
    };
    marks.iter().map(shift).collect()
}

fn text(marks: &[Mark], shifts: &[Shift]) -> String {
    let tracking = letter_spacing(marks);
    let is_wide =
        |index: usize| index == 0 || marks.get(index).is_none_or(|mark| mark.gap > CHINESE_GAP);
    // The text before the last change of look, and since.
    let (mut done, mut text, mut look) =
        (Runs::default(), String::with_capacity(marks.len()), Look::default());
    for (index, mark) in marks.iter().enumerate() {
        let own = Look { is_struck: mark.glyph.struck, shift: shifts[index] };
        if let Some(before) = index.checked_sub(1).map(|before| marks[before].glyph) {
            let spaced = match (is_cjk(before.character), is_cjk(mark.glyph.character)) {
                _ if is_tick(before.character)
                    || is_tick(mark.glyph.character) && before.character.is_alphanumeric() =>
                {
                    true
                }
                // An index is set a little apart, which is no space.
                _ if own.shift != look.shift && own.shift != Shift::Level => {
                    mark.gap > 2.0 * WORD_GAP || mark.after_space
                }
                (false, false) => {
                    mark.gap > WORD_GAP + tracking || mark.after_space && mark.gap.abs() > 0.03
                }
                _ if mark.glyph.invisible
                    || is_wide_sign(before.character)
                    || is_wide_sign(mark.glyph.character) =>
                {
                    false
                }
                (true, true) if mark.after_space && index < 8 && after_label(&text) == Some("") => {
                    true
                }
                // A space parts words, whereas spaced-out characters each stand alone.
                (true, true) => {
                    mark.after_space && is_wide(index) && !is_wide(index - 1) && !is_wide(index + 1)
                }
                _ => mark.after_space && mark.gap > WORD_GAP || mark.gap > CHINESE_GAP + tracking,
            };
            if own != look {
                done.push(&std::mem::take(&mut text), look);
                // The spaces on both sides of what is struck out make one.
                if spaced && !done.so_far().ends_with(' ') {
                    done.push(" ", Look::default());
                }
            } else if spaced {
                text.push(' ');
            }
            // TeX draws an accent, then goes back to put the letter under it.
            if let Some(accent) =
                combining_form(before.character).filter(|_| mark.gap < -0.15 && own == look)
            {
                text.pop();
                let letter = if mark.glyph.character == 'ı' { 'i' } else { mark.glyph.character };
                text.extend([letter, accent].into_iter().nfc());
                continue;
            }
        }
        look = own;
        text.push(mark.glyph.character);
    }
    done.push(&text, look);
    in_logical_order(done.take().trim().into())
}

fn is_wide_sign(character: char) -> bool {
    is_cjk(character) && !character.is_alphanumeric()
}

/// The gap that spaced-out text leaves between all its letters, in ems.
fn letter_spacing(marks: &[Mark]) -> f32 {
    let between_letters = |pair: &&[Mark]| {
        pair.iter().all(|m| m.glyph.character.is_alphabetic()) && !pair[1].after_space
    };
    let gaps = || marks.windows(2).filter(between_letters).map(|pair| pair[1].gap);
    if gaps().all(|gap| gap > 0.04) && gaps().count() >= 4 {
        quantile(gaps(), 0.5).unwrap_or(0.0)
    } else {
        0.0
    }
}

fn combining_form(accent: char) -> Option<char> {
    Some(match accent {
        '`' => '\u{300}',
        '´' => '\u{301}',
        'ˆ' => '\u{302}',
        '˜' => '\u{303}',
        '˘' => '\u{306}',
        '¨' => '\u{308}',
        'ˇ' => '\u{30C}',
        '¸' => '\u{327}',
        _ => return None,
    })
}

/// Arabic and Hebrew are drawn from left to right like everything else, which is backwards.
fn in_logical_order(text: String) -> String {
    let Some(start) = text.find(is_right_to_left) else { return text };
    let end = text.trim_end_matches(|character| !is_right_to_left(character)).len();
    let mut characters: Vec<char> = text[start..end].chars().rev().collect();
    for embedded in
        characters.split_mut(|character| is_right_to_left(*character) || *character == ' ')
    {
        embedded.reverse();
    }
    text[..start].chars().chain(characters.into_iter().nfkc()).chain(text[end..].chars()).collect()
}

/// Keeps one of the copies that make a shadow or bold type.
fn without_overprints(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by(|a, b| a.text.cmp(&b.text).then(a.order.cmp(&b.order)));
    let mut kept: Vec<Run> = Vec::with_capacity(runs.len());
    for run in runs {
        let near = |a: f32, b: f32| (a - b).abs() < 0.2 * run.size;
        let mut twins = kept.iter().rev().take(32).take_while(|other| other.text == run.text);
        if !twins
            .any(|other| near(other.rect.left, run.rect.left) && near(other.rect.top, run.rect.top))
        {
            kept.push(run);
        }
    }
    kept.sort_by_key(|run| run.order);
    kept
}
