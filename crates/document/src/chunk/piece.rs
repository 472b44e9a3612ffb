//! Cuts blocks into pieces: the largest parts that follow their structure and fit a chunk.

use std::borrow::Cow;
use std::rc::Rc;

use super::boundary;
use super::meter::Meter;
use crate::script::{ends_sentence, is_cjk, leading_question, line_joiner};
use crate::{Block, Content, Place};

/// Text that is never split between chunks.
pub(super) struct Piece<'a> {
    pub text: Cow<'a, str>,
    /// What separates it from the piece before, within a chunk.
    pub joiner: &'static str,
    /// The cost of the text and the joiner.
    pub tokens: usize,
    /// What a cut before it would break.
    pub cut: Cut,
    /// Stands once in each chunk, before the first of the pieces that share it.
    pub header: Option<Rc<Header>>,
    /// The line that names a row's group, which stands under the header in the same way.
    pub group: Option<Rc<Header>>,
    pub place: &'a Place,
}

/// A table's header, a group's name, or the first cell of a row that is split.
#[derive(Clone)]
pub(super) struct Header {
    /// Includes what separates it from the first piece.
    pub text: String,
    pub tokens: usize,
}

/// The kinds of boundary, from the best place for a cut to the worst.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Cut {
    /// Before a question of a FAQ. It is always cut, so that each question is a chunk with its answer.
    Question,
    Block,
    Item,
    Line,
    Sentence,
    Clause,
    Word,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// May be cut between sentences.
    Prose,
    /// Whole if it fits, or else as prose.
    Item,
    /// Whole if it fits, or else cut between lines.
    Code,
}

/// The pieces under one heading on one page.
pub(super) struct Run<'a> {
    pub context: String,
    pub meter: Meter<'a>,
    /// The tokens that a chunk has left after its context.
    pub budget: usize,
    pub pieces: Vec<Piece<'a>>,
    line_break: usize,
}

impl<'a> Run<'a> {
    pub fn new(context: String, meter: Meter<'a>) -> Self {
        let used = meter.cost(&super::embedded_text(&context, ""));
        let budget = meter.capacity().saturating_sub(used).max(1);
        Self { context, meter, budget, pieces: Vec::new(), line_break: meter.gap("\n") }
    }

    pub fn push(&mut self, text: &'a str, shape: Shape, place: &'a Place) {
        let text = if shape == Shape::Code { text.trim_end() } else { text.trim() };
        let (mut cut, joiner) = match shape {
            _ if place.time_s.is_some() => (Cut::Item, "\n"),
            Shape::Item => (Cut::Item, "\n"),
            Shape::Prose | Shape::Code => (Cut::Block, "\n\n"),
        };
        // A colon announces what follows.
        if self.pieces.last().is_some_and(|piece| piece.text.ends_with([':', '：'])) {
            cut = Cut::Sentence;
        }
        let (may_ask, mut start) = (shape != Shape::Code && place.time_s.is_none(), 0);
        for (index, part) in self.parts(text, shape, self.budget).into_iter().enumerate() {
            let (mut cut, joiner) = if index == 0 { (cut, joiner) } else { (part.cut, "") };
            let starts_line = index == 0 || text[..start].ends_with('\n');
            if may_ask
                && starts_line
                && leading_question(&text[start..]).is_some()
                && self.has_answer()
            {
                cut = Cut::Question;
            }
            start += part.text.len();
            self.push_piece(Piece {
                text: part.text.into(),
                joiner,
                tokens: part.tokens,
                cut,
                header: None,
                group: None,
                place,
            });
        }
    }

    /// Whether what came before is complete: a list of questions stays together, and so does its lead-in.
    fn has_answer(&self) -> bool {
        self.pieces
            .last()
            .is_some_and(|piece| !piece.text.trim_end().ends_with(['?', '？', ':', '：']))
    }

    /// Adds a piece whose `tokens` do not count its joiner yet.
    pub fn push_piece(&mut self, mut piece: Piece<'a>) {
        piece.tokens += self.line_break * piece.joiner.len();
        self.pieces.push(piece);
    }

    /// Repeats the start of the next page, if it plainly ends this page's last sentence.
    pub fn complete_sentence(&mut self, last: &Block, next: &'a Block) {
        let (Content::Paragraph { text: before }, Content::Paragraph { text: after }) =
            (&last.content, &next.content)
        else {
            return;
        };
        let (before, after) = (before.trim(), after.trim());
        let next_page = last.place.page.and_then(|page| page.checked_add(1));
        let goes_on = after.starts_with(char::is_lowercase)
            || after.starts_with(is_cjk)
                && before.ends_with(is_cjk)
                && before.contains(['，', '。']);
        if next_page.is_none() || next_page != next.place.page || !goes_on || ends_sentence(before)
        {
            return;
        }
        let Some(rest) =
            boundary::sentences(after).into_iter().next().filter(|rest| ends_sentence(rest))
        else {
            return;
        };
        let tokens = self.meter.cost(rest);
        if !before.is_empty()
            && self.pieces.last().is_some_and(|start| start.tokens + tokens <= self.budget / 2)
        {
            let joiner = line_joiner(before, rest);
            self.push_piece(Piece {
                text: rest.into(),
                joiner,
                tokens,
                cut: Cut::Word,
                header: None,
                group: None,
                place: &next.place,
            });
        }
    }

    /// Parts of `text` that add up to it and cost at most `budget` each.
    pub fn parts<'t>(&self, text: &'t str, shape: Shape, budget: usize) -> Vec<Part<'t>> {
        let levels: &[Level] = match shape {
            Shape::Prose => &[Level::Sentences, Level::Lines, Level::Clauses],
            Shape::Item => &[Level::Whole, Level::Sentences, Level::Lines, Level::Clauses],
            Shape::Code => &[Level::Whole, Level::Lines, Level::Sentences, Level::Clauses],
        };
        let mut parts = Vec::new();
        if !text.is_empty() {
            self.split(Part { text, tokens: 0, cut: Cut::Block }, levels, budget, &mut parts);
        }
        parts
    }

    /// `whole.tokens` is 0 until it has been counted.
    fn split<'t>(
        &self,
        whole: Part<'t>,
        levels: &[Level],
        budget: usize,
        parts: &mut Vec<Part<'t>>,
    ) {
        let (texts, inner_cut) = match levels.first() {
            Some(Level::Whole) => (vec![whole.text], whole.cut),
            Some(Level::Sentences) => (boundary::sentences(whole.text), Cut::Sentence),
            Some(Level::Lines) => (boundary::lines(whole.text), Cut::Sentence),
            Some(Level::Clauses) => (boundary::clauses(whole.text), Cut::Clause),
            // Small parts leave the packer room to make even chunks.
            None => (
                boundary::words(whole.text, whole.text.len() * budget / whole.tokens.max(1) / 6),
                Cut::Word,
            ),
        };
        let mut cut = whole.cut;
        for text in texts {
            let is_whole = text.len() == whole.text.len();
            let tokens =
                if is_whole && whole.tokens > 0 { whole.tokens } else { self.meter.cost(text) };
            let part = Part { text, tokens, cut };
            if tokens <= budget || is_whole && levels.is_empty() {
                parts.push(part);
            } else {
                self.split(part, levels.get(1..).unwrap_or_default(), budget, parts);
            }
            let ends_paragraph =
                text.ends_with("\n\n") || text.ends_with('\n') && ends_sentence(text);
            cut = if ends_paragraph { Cut::Line } else { inner_cut };
        }
    }
}

pub(super) struct Part<'t> {
    pub text: &'t str,
    pub tokens: usize,
    pub cut: Cut,
}

enum Level {
    Whole,
    Sentences,
    Lines,
    Clauses,
}
