//! Gathers the runs that stand side by side into lines.

use lorebase_document::script::is_cjk;

use super::runs::{AMOUNT_GAP, CHINESE_GAP, WIDE_GAP, WORD_GAP};
use super::script::meet_in_amounts;
use super::{BodyType, Run};
use crate::marked;
use crate::pdf::drawing::Style;
use crate::pdf::geometry::Rect;

#[derive(Debug)]
pub(super) struct Line {
    /// From left to right, with a wide gap between each and the next.
    pub pieces: Vec<Run>,
    pub rect: Rect,
    pub size: f32,
    pub style: Style,
}

impl Line {
    /// Takes at least one run, from left to right.
    pub fn new(runs: Vec<Run>) -> Self {
        let longest =
            runs.iter().max_by_key(|run| run.text.len()).map(|run| run.rect).unwrap_or_default();
        let size = if let [only] = &runs[..] { only.size } else { BodyType::of(&runs).size };
        let mut worded =
            runs.iter().filter(|run| run.text.contains(char::is_alphabetic)).peekable();
        let mut style = worded.peek().map_or(runs[0].style, |run| run.style);
        for run in worded {
            style = Style {
                bold: style.bold && run.style.bold,
                monospaced: style.monospaced && run.style.monospaced,
            };
        }
        let whole = runs.iter().fold(longest, |whole, run| whole.union(run.rect));
        let mut pieces: Vec<Run> = Vec::with_capacity(runs.len());
        for run in runs {
            match pieces.last_mut() {
                Some(piece) if !are_apart(piece, &run, size) => {
                    let gap = (run.rect.left - piece.rect.right) / size;
                    let chinese = [piece.text.ends_with(is_cjk), run.text.starts_with(is_cjk)];
                    let least = if chinese.contains(&true) { CHINESE_GAP } else { WORD_GAP };
                    if chinese != [true; 2] && !(-1.0..least).contains(&gap) {
                        piece.text.push(' ');
                    }
                    piece.text.push_str(&shifted(&run, piece, gap));
                    piece.rect = piece.rect.union(run.rect);
                }
                _ => pieces.push(run),
            }
        }
        Self {
            pieces,
            rect: Rect { top: longest.top, bottom: longest.bottom, ..whole },
            size,
            style,
        }
    }

    /// In ems.
    pub fn gap_to(&self, lower: &Self) -> f32 {
        (lower.rect.top - self.rect.bottom) / lower.size
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let mut before: Option<&str> = None;
        for piece in &self.pieces {
            if let Some(before) = before {
                // Short Chinese titles and labels are spread out, as in "目    录".
                let chinese = before.ends_with(is_cjk) && piece.text.starts_with(is_cjk);
                let spread = before.chars().count() == 1 || piece.text.chars().count() == 1;
                let after_sign = !before.ends_with(char::is_alphanumeric);
                if !(chinese
                    && (spread && super::script::after_label(before) != Some("") || after_sign))
                {
                    text.push(' ');
                }
            }
            text.push_str(&piece.text);
            before = Some(&piece.text);
        }
        text
    }
}

fn are_apart(piece: &Run, run: &Run, em: f32) -> bool {
    let gap = (run.rect.left - piece.rect.right) / em;
    gap >= WIDE_GAP || gap > AMOUNT_GAP && meet_in_amounts(&piece.text, &run.text)
}

/// The text of a run that follows a piece. Some programs draw what is raised or lowered by itself.
fn shifted(run: &Run, piece: &Run, gap: f32) -> String {
    let rise =
        (piece.rect.bottom - 0.2 * piece.size - (run.rect.bottom - 0.2 * run.size)) / piece.size;
    let is_attached =
        (-0.2..WORD_GAP).contains(&gap) && run.size < 0.85 * piece.size && run.text.len() < 8;
    match rise {
        0.2.. if is_attached => marked::raised(&run.text),
        ..-0.08 if is_attached => marked::lowered(&run.text),
        _ => run.text.clone(),
    }
}

/// The lines from top to bottom.
pub(super) fn gather(runs: Vec<Run>) -> Vec<Line> {
    rows(runs, |run| run.rect).into_iter().map(Line::new).collect()
}

/// Sorts things into rows from top to bottom, each from left to right.
pub(super) fn rows<T>(mut things: Vec<T>, rect_of: impl Fn(&T) -> Rect) -> Vec<Vec<T>> {
    things.sort_by(|a, b| rect_of(a).centre().1.total_cmp(&rect_of(b).centre().1));
    let mut rows: Vec<Vec<T>> = Vec::new();
    // The widest member stands for a row, so that a raised or lowered one cannot draw in the next row.
    let mut widest = Rect::default();
    for thing in things {
        let rect = rect_of(&thing);
        // A line that is centred beside two others must not make one line of them.
        let is_under = |other: &T| {
            let (other, least) = (rect_of(other), 0.8 * rect.height());
            rect.top - other.top > least
                && other.height() > least
                && rect.intersection(other).width() > rect.height()
        };
        match rows.last_mut() {
            Some(row)
                if !row.iter().take(64).any(is_under)
                    && rect.intersection(widest).height()
                        > 0.45 * rect.height().min(widest.height()) =>
            {
                row.push(thing);
                if rect.width() > widest.width() {
                    widest = rect;
                }
            }
            _ => {
                rows.push(vec![thing]);
                widest = rect;
            }
        }
    }
    for row in &mut rows {
        row.sort_by(|a, b| rect_of(a).left.total_cmp(&rect_of(b).left));
    }
    rows
}
