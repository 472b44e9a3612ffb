//! Joins the lines of a page into paragraphs.

use std::ops::Range;

use lorebase_document::TextBox;
use lorebase_document::script::is_cjk;

use super::boxes::{self, View};
use super::lines::Line;
use super::script::{Compounds, after_bullet, after_label, ends_clause, first_word_width};
use super::{BodyType, Draft, Part};
use crate::pdf::geometry::quantile;

#[derive(Default)]
pub(super) struct Paragraph {
    pub text: String,
    pub boxes: Vec<TextBox>,
    pub lines: usize,
    /// Its type size over that of the body.
    pub scale: f32,
    /// Bold where the body is not.
    pub bold: bool,
    /// Monospaced where the body is not.
    pub code: bool,
    /// Whether its last line is full and ends no sentence, so that it may go on in the next column.
    unfinished: bool,
}

impl Paragraph {
    fn append(&mut self, text: &str, boxes: &[TextBox], compounds: &Compounds) {
        let length = self.text.len() + text.len();
        compounds.append_line(&mut self.text, text);
        // A hyphen was dropped.
        if let Some(last) = self.boxes.last_mut().filter(|_| self.text.len() < length) {
            last.chars = last.chars.saturating_sub(1);
        }
        self.boxes.extend(boxes);
    }

    fn may_go_on_in(&self, next: &Self) -> bool {
        self.unfinished && (self.scale - next.scale).abs() < 0.04 && self.bold == next.bold
    }
}

/// The drafts of one page.
pub(super) struct Paragraphs<'a> {
    pub drafts: Vec<Draft>,
    body: BodyType,
    /// The usual distance from one line to the next, in ems.
    leading: f32,
    compounds: &'a Compounds,
}

impl<'a> Paragraphs<'a> {
    pub fn new(columns: &[(View, Vec<Part>)], body: BodyType, compounds: &'a Compounds) -> Self {
        let steps =
            columns.iter().flat_map(|(_, column)| column.windows(2)).filter_map(
                |pair| match pair {
                    [Part::Line(a), Part::Line(b)]
                        if is_same_type(a, b) && !ends_clause(last_text(a)) =>
                    {
                        Some(step(a, b))
                    }
                    _ => None,
                },
            );
        let leading =
            quantile(steps.filter(|step| (0.8..3.0).contains(step)), 0.5).unwrap_or(1.3).max(1.15);
        Self { drafts: Vec::new(), body, leading, compounds }
    }

    /// Takes a range of a column's lines that nothing interrupts.
    pub fn add_lines(&mut self, column: &[Line], range: Range<usize>, view: View) {
        let mut start = range.start;
        for end in range.start + 1..=range.end {
            if end == range.end || !self.goes_on(column, start, end) {
                self.add_paragraph(column, start..end, view);
                start = end;
            }
        }
    }

    /// Moves the rest of a word that the page break cut in two back to the page before, given from its end.
    pub fn complete_broken_word<'d>(&mut self, page_before: impl Iterator<Item = &'d mut Draft>) {
        let Some(before) =
            paragraphs(page_before).find(|before| before.unfinished && before.text.ends_with('-'))
        else {
            return;
        };
        let next = paragraphs(self.drafts.iter_mut())
            .filter(|next| before.may_go_on_in(next))
            .take(2)
            .find(|next| next.text.starts_with(char::is_lowercase));
        if let Some(next) = next
            && let Some((rest_of_word, rest)) = next.text.split_once(' ')
        {
            let moved = boxes::printed(rest_of_word);
            before.append(rest_of_word, &[], self.compounds);
            before.boxes.last_mut().into_iter().for_each(|last| last.chars += moved);
            boxes::drop_first(&mut next.boxes, moved);
            next.text = rest.into();
        }
    }

    fn is_code(&self, line: &Line) -> bool {
        line.style.monospaced
            && !self.body.style.monospaced
            && !line.pieces[0].text.starts_with('•')
    }

    /// Whether the line at `next` belongs to the paragraph that began at `start`.
    fn goes_on(&self, lines: &[Line], start: usize, next: usize) -> bool {
        let (above, line) = (&lines[next - 1], &lines[next]);
        let (ending, opening) = (last_text(above), line.pieces[0].text.as_str());
        let is_mid_sentence = !ends_clause(ending) && opening.starts_with(char::is_lowercase);
        let step = step(above, line);
        if step < 0.0 {
            // OCR gives the lines of all columns as one list.
            return is_mid_sentence && is_same_type(above, line);
        }
        if self.is_code(&lines[start]) && self.is_code(line) {
            return step < 2.5 * self.leading;
        }
        let is_full = is_full(lines, next - 1, first_word_width(opening));
        let is_large = above.size > 1.15 * self.body.size;
        let widest_step = if is_large { self.leading.max(1.5) } else { self.leading } * 1.2;
        // Small capitals make a line seem smaller than its paragraph.
        let is_in_step = is_full
            && !ends_clause(ending)
            && above.size.max(line.size) < 1.05 * self.body.size
            && (step / self.leading - 1.0).abs() < 0.05;
        if !(is_same_type(above, line) || is_in_step)
            || step > widest_step
            || line.rect.intersection(above.rect).width() < 0.0
        {
            return false;
        }
        if is_mid_sentence && (is_full || ending.ends_with('-')) && after_label(opening).is_none() {
            return true;
        }
        let ends_item = ends_clause(ending)
            || is_item(&lines[start]) && line.rect.left < lines[start].rect.left + 1.0;
        // A sentence may wrap just before a dash or a number.
        let may_be_prose = opening.starts_with(['-', '–']) || after_bullet(opening).is_none();
        if is_item(line) && (ends_item || !may_be_prose) {
            return false;
        }
        if self.is_code(line) != self.is_code(above) && !is_full
            || above.style.bold
                && !line.style.bold
                && lines[start].style.bold
                && !is_justified(lines, next - 1)
            || line.style.bold && !above.style.bold && ends_clause(ending)
        {
            return false;
        }
        let shift = (line.rect.left - above.rect.left) / line.size;
        let is_centred = (line.rect.centre().0 - above.rect.centre().0).abs() < 0.5 * line.size
            && shift.abs() > 0.5;
        // A title is broken wherever it reads well.
        if is_large && is_centred || above.size > 1.3 * self.body.size && step < 1.35 {
            return !is_item(line) && !ends_clause(ending);
        }
        // The second line may stand in or out from the first. Later, a change of margin starts a paragraph.
        let is_indented =
            if next - start > 1 { shift.abs() > 0.7 } else { shift > 0.7 && !is_item(above) };
        is_full && !(is_indented && ends_clause(ending))
    }

    fn join(&self, lines: &[Line], view: View) -> Paragraph {
        let mut paragraph = Paragraph {
            lines: lines.len(),
            scale: quantile(lines.iter().map(|line| line.size), 0.5).unwrap_or(0.0)
                / self.body.size,
            bold: lines.iter().all(|line| line.style.bold) && !self.body.style.bold,
            code: lines.iter().all(|line| self.is_code(line)),
            ..Paragraph::default()
        };
        let margin = lines.iter().map(|line| line.rect.left).fold(f32::INFINITY, f32::min);
        for line in lines {
            let text = line.text();
            let text_box = view.text_box(line.rect, std::slice::from_ref(&text));
            if paragraph.code {
                let indent =
                    ((line.rect.left - margin) / (0.6 * line.size)).round().min(80.0) as usize;
                paragraph.text.extend((!paragraph.text.is_empty()).then_some('\n'));
                paragraph.text.extend(std::iter::repeat_n(' ', indent).chain(text.chars()));
                paragraph.boxes.push(text_box);
            } else {
                paragraph.append(&text, &[text_box], self.compounds);
            }
        }
        paragraph
    }

    fn add_paragraph(&mut self, column: &[Line], Range { start, end }: Range<usize>, view: View) {
        let lines = &column[start..end];
        let mut paragraph = self.join(lines, view);
        let code = paragraph.code;
        paragraph.unfinished = !code
            && !ends_clause(&paragraph.text)
            && (lines.len() > 1 || paragraph.text.ends_with('-'))
            && is_full(column, end - 1, 3.0);
        let opens_mid_sentence = paragraph.text.starts_with(char::is_lowercase)
            || start == 0
                && paragraph.text.starts_with(is_cjk)
                && lines.get(1).is_none_or(|second| lines[0].rect.left < second.rect.left + 1.0);
        if opens_mid_sentence && !code && !is_item(&lines[0]) {
            // Footnotes, or a figure and its caption, may stand between the two parts of a paragraph.
            let (reach, captions) =
                if paragraph.text.starts_with(char::is_lowercase) { (100, 1) } else { (1, 0) };
            let earlier = paragraphs(self.drafts.iter_mut().rev().take(reach));
            let same_type = earlier.filter(|before| (before.scale - paragraph.scale).abs() < 0.04);
            if let Some(before) =
                same_type.take(1 + captions).find(|before| before.may_go_on_in(&paragraph))
            {
                before.append(&paragraph.text, &paragraph.boxes, self.compounds);
                before.lines += paragraph.lines;
                before.unfinished = paragraph.unfinished;
                return;
            }
        }
        self.drafts.push(Draft::Paragraph(paragraph));
    }
}

fn paragraphs<'d>(
    drafts: impl Iterator<Item = &'d mut Draft>,
) -> impl Iterator<Item = &'d mut Paragraph> {
    drafts.filter_map(
        |draft| if let Draft::Paragraph(paragraph) = draft { Some(paragraph) } else { None },
    )
}

fn last_text(line: &Line) -> &str {
    line.pieces.last().map_or("", |piece| &piece.text)
}

fn is_item(line: &Line) -> bool {
    let text = &line.pieces[0].text;
    after_bullet(text).or(after_label(text)).is_some() || text.starts_with(super::ticks::is_tick)
}

fn is_same_type(a: &Line, b: &Line) -> bool {
    a.size.max(b.size) < 1.13 * a.size.min(b.size)
}

/// The distance between two lines, in ems.
fn step(above: &Line, below: &Line) -> f32 {
    (below.rect.bottom - above.rect.bottom) / above.size.max(below.size)
}

/// The ems left over at the end of a line, judged by the lines around it.
fn room_after(lines: &[Line], index: usize) -> f32 {
    let line = &lines[index];
    let rooms = |reach: usize| {
        let around = lines[index.saturating_sub(reach)..].iter().take(reach.min(index) + reach + 1);
        let in_column =
            around.filter(|other| (other.rect.left - line.rect.left).abs() < 6.0 * line.size);
        in_column.map(|other| (other.rect.right - line.rect.right) / line.size)
    };
    // Lines that end together mark a margin of their own, as in an abstract or beside a picture.
    let together = |slack: f32| rooms(3).filter(|room| room.abs() < slack).count();
    if line.rect.width() > 12.0 * line.size && (together(0.1) >= 3 || together(2.0) >= 4) {
        return 0.0;
    }
    // The very longest may overhang.
    quantile(rooms(20), 0.92).unwrap_or(0.0)
}

/// Whether a line was broken because a word of the given width in ems would not fit.
fn is_full(lines: &[Line], index: usize, word: f32) -> bool {
    lines[index].rect.width() > 7.0 * lines[index].size && room_after(lines, index) < word
}

fn is_justified(lines: &[Line], index: usize) -> bool {
    lines[index].rect.width() > 15.0 * lines[index].size && room_after(lines, index) < 1.0
}
