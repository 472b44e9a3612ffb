//! Turns Tesseract's table of words into the lines of a page.

use image::GrayImage;
use lorebase_document::script::is_cjk;
use pdf_oxide::content::Matrix;

use super::ink::Ink;
use crate::pdf::geometry::{Rect, quantile};
use crate::pdf::layout::{Page, Run, script};

/// Below this mean confidence, out of 100, a line is the grain of a photograph or a stain.
const NOISE: f32 = 30.0;
/// Below this confidence, a word is as likely wrong as right.
const DOUBTFUL: f32 = 60.0;
/// The share of a table's print that may be doubtful or unread.
const MOST_DOUBT: f32 = 0.1;
/// The layout measures in points, so a page is scaled until its usual words are this high.
const POINTS: f32 = 9.0;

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

    /// The height of most words, in pixels.
    pub fn em(&self) -> f32 {
        let lines = self.lines.iter().filter(|line| !is_noise(&line.1));
        quantile(lines.flat_map(|line| std::iter::repeat_n(height(line), line.1.len())), 0.5)
            .unwrap_or(1.0)
    }

    /// The characters of the words that are not in doubt.
    pub fn sure_characters(&self) -> usize {
        self.sure_words().map(|word| word.text.chars().count()).sum()
    }

    fn sure_words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flat_map(|(_, line)| line).filter(|word| word.confidence >= DOUBTFUL)
    }

    /// Takes the picture as it was read, after being turned clockwise by `turn`.
    pub fn into_page(mut self, picture: &GrayImage, turn: i16) -> Page {
        self.lines.retain(|(_, line)| !is_noise(line));
        let usual = self.em();
        let ink = Ink::of(picture);
        let rules = ink.rules(usual);
        let to_points = Matrix::scaling(POINTS / usual, POINTS / usual);
        let lines = self.lines.iter().map(|line| {
            // Heights vary with the letters in a line, so only a marked difference is one of type size.
            let size = if height(line) > 1.4 * usual { height(line) } else { usual };
            let scaled = |run: Run| Run {
                rect: run.rect.transformed(&to_points),
                size: size * to_points.a,
                ..run
            };
            runs(line.0, &line.1, size, &rules).into_iter().map(scaled).collect()
        });
        let scaled: Vec<Rect> = rules.iter().map(|rule| rule.transformed(&to_points)).collect();
        let mut page =
            Page::recognised(self.bounds.transformed(&to_points), turn, lines.collect(), &scaled);
        let to_pixels = Matrix::scaling(usual / POINTS, usual / POINTS);
        let tables = page
            .tables()
            .into_iter()
            .map(|(place, is_read)| (place.transformed(&to_pixels), is_read));
        page.has_garbled_table = self.garbles_any(tables.collect(), ink, &rules, usual);
        page
    }

    /// Whether a table has much print that no sure word accounts for, or has columns but was not read as one.
    fn garbles_any(
        &self,
        tables: Vec<(Rect, bool)>,
        mut ink: Ink,
        rules: &[Rect],
        em: f32,
    ) -> bool {
        rules.iter().for_each(|rule| ink.erase(rule.grown(0.1 * em, 0.1 * em)));
        let printed: Vec<usize> = tables.iter().map(|(place, _)| ink.amount(*place)).collect();
        for word in self.sure_words() {
            ink.erase(word.rect.grown(0.3 * em, 0.2 * em));
        }
        tables.into_iter().zip(printed).any(|((place, is_read), printed)| {
            let is_parted = |rule: &Rect| {
                rule.height() > 0.5 * place.height()
                    && place.grown(-em, 0.0).contains(rule.centre())
            };
            let is_blank = (printed as f32) < em * em;
            !is_blank
                && (ink.amount(place) as f32 > MOST_DOUBT * printed as f32
                    || !is_read && rules.iter().any(is_parted))
        })
    }
}

fn is_noise(line: &[Word]) -> bool {
    line.iter().map(|word| word.confidence).sum::<f32>() < NOISE * line.len() as f32
}

/// The box of a crooked line is too high, and those of single words are often wrong.
fn height((rect, line): &(Rect, Vec<Word>)) -> f32 {
    quantile(line.iter().map(|word| word.rect.height()), 0.75)
        .unwrap_or(0.0)
        .clamp(1.0, rect.height().max(1.0))
}

/// Joins a line's words, except across the rules and wide gaps that part a table's cells.
fn runs(line: Rect, words: &[Word], size: f32, rules: &[Rect]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let middle = line.centre().1;
    let down: Vec<f32> = rules
        .iter()
        .filter(|rule| rule.height() > rule.width() && rule.top < middle && middle < rule.bottom)
        .map(|rule| rule.centre().0)
        .collect();
    let is_ruled = |left: f32, right: f32| down.iter().any(|x| (left..right).contains(x));
    for word in words {
        let rect = Rect { top: middle - size / 2.0, bottom: middle + size / 2.0, ..word.rect };
        // A rule beside a word is often read as a sign.
        let text = match is_ruled(rect.left - 0.2 * size, rect.right + 0.2 * size) {
            true => word.text.trim_matches(['|', '[', ']', '{', '}', '_', '｜']),
            false => &word.text,
        };
        match runs.last_mut() {
            _ if text.is_empty() => {}
            Some(run)
                if rect.left - run.rect.right < 2.0 * size
                    && !is_ruled(run.rect.right - 0.2 * size, rect.centre().0) =>
            {
                script::append(&mut run.text, text);
                run.rect = run.rect.union(rect);
            }
            _ => runs.push(Run { text: text.into(), rect, size, ..Run::default() }),
        }
    }
    runs
}
