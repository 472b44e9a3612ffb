//! Turns Tesseract's table of words into the lines of a page.

use lorebase_document::script::is_cjk;

use crate::pdf::geometry::{Rect, quantile};
use crate::pdf::layout::{Page, Run, script};

/// Below this mean confidence, out of 100, a line is the grain of a photograph or a stain.
const NOISE: f32 = 30.0;

#[derive(Default)]
pub(super) struct Words {
    bounds: Rect,
    lines: Vec<(Rect, Vec<Word>)>,
}

struct Word {
    text: String,
    rect: Rect,
    confidence: f32,
}

impl Words {
    pub fn parse(table: &str) -> Self {
        let mut words = Self::default();
        for row in table.lines() {
            let fields: Vec<&str> = row.split('\t').collect();
            let [level, _, _, _, _, _, left, top, width, height, confidence, text] = fields[..]
            else {
                continue;
            };
            let [left, top, width, height, confidence] =
                [left, top, width, height, confidence].map(|field| field.parse().unwrap_or(0.0));
            let rect = Rect { left, top, right: left + width, bottom: top + height };
            match (level, words.lines.last_mut()) {
                ("1", _) => words.bounds = rect,
                ("4", _) => words.lines.push((rect, Vec::new())),
                ("5", Some((_, line))) if !text.trim().is_empty() => {
                    line.push(Word { text: text.trim().into(), rect, confidence });
                }
                _ => {}
            }
        }
        words.lines.retain(|(_, line)| !line.is_empty());
        words
    }

    /// The mean over all words. Those in lines that run down the page count as nothing, since the page is turned.
    pub fn confidence(&self) -> f32 {
        let level = self.lines.iter().filter(|(rect, _)| rect.width() >= rect.height());
        let count: usize = self.lines.iter().map(|(_, line)| line.len()).sum();
        level.flat_map(|(_, line)| line).map(|word| word.confidence).sum::<f32>()
            / count.max(1) as f32
    }

    pub fn chinese_characters(&self) -> usize {
        let words = self.lines.iter().flat_map(|(_, line)| line);
        words.flat_map(|word| word.text.chars()).filter(|c| is_cjk(*c) && c.is_alphabetic()).count()
    }

    /// `turn` is how far the picture was turned clockwise to be read.
    pub fn into_page(mut self, turn: i16) -> Page {
        self.lines.retain(|(_, line)| {
            line.iter().map(|word| word.confidence).sum::<f32>() >= NOISE * line.len() as f32
        });
        // The box of a crooked line is too high, and those of single words are often wrong.
        let height = |(rect, line): &(Rect, Vec<Word>)| {
            quantile(line.iter().map(|word| word.rect.height()), 0.75)
                .unwrap_or(0.0)
                .clamp(1.0, rect.height().max(1.0))
        };
        let usual = quantile(
            self.lines.iter().flat_map(|line| std::iter::repeat_n(height(line), line.1.len())),
            0.5,
        );
        let usual = usual.unwrap_or(1.0);
        let lines = self.lines.iter().map(|line| {
            // Heights vary with the letters in a line, so only a marked difference is one of type size.
            let size = if height(line) > 1.4 * usual { height(line) } else { usual };
            runs(line.0, &line.1, size)
        });
        Page::recognised(self.bounds, turn, lines.collect())
    }
}

/// Joins a line's words, except across the wide gaps that part a table's cells.
fn runs(line: Rect, words: &[Word], size: f32) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let middle = line.centre().1;
    for word in words {
        let rect = Rect { top: middle - size / 2.0, bottom: middle + size / 2.0, ..word.rect };
        match runs.last_mut() {
            Some(run) if rect.left - run.rect.right < 2.0 * size => {
                script::append(&mut run.text, &word.text);
                run.rect = run.rect.union(rect);
            }
            _ => runs.push(Run { text: word.text.clone(), rect, size, ..Run::default() }),
        }
    }
    runs
}
