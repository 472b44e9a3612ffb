//! Packs a run's pieces into chunks, choosing the cuts that cost least over the whole run.

use std::ops::Range;
use std::rc::Rc;

use super::piece::{Cut, Header, Piece, Run};
use super::{Chunk, Span, embedded_text};

pub(super) fn pack(run: &Run, heading: &[String], overlap: usize, chunks: &mut Vec<Chunk>) {
    let overlap = overlap.min(run.budget / 2);
    let mut packer = Packer { run, heading, chunks };
    let mut previous_start = 0;
    for range in cheapest_ranges(run, overlap) {
        let repeated = repeat(run, range.start, overlap).0.max(previous_start + 1).min(range.start);
        previous_start = range.start;
        packer.emit(repeated, range);
    }
}

/// A shortest path over the boundaries. An empty chunk costs 1, and a cut costs by what it breaks.
fn cheapest_ranges(run: &Run, overlap: usize) -> Vec<Range<usize>> {
    let pieces = &run.pieces;
    // For each boundary, the least cost of the chunks before it, and where the last of them starts.
    let mut best = vec![(f64::INFINITY, 0); pieces.len() + 1];
    best[0].0 = 0.0;
    let mut anchors = anchors(run).into_iter().peekable();
    for start in 0..pieces.len() {
        anchors.next_if_eq(&start);
        let before = best[start].0 + cut_cost(pieces[start].cut);
        let mut tokens = repeat(run, start, overlap).1;
        for index in start..anchors.peek().copied().unwrap_or(pieces.len()) {
            tokens += pieces[index].tokens
                + headers_at(pieces, start, index).map(|header| header.tokens).sum::<usize>();
            if tokens > run.budget && index > start {
                break;
            }
            let unused = run.budget.saturating_sub(tokens) as f64 / run.budget as f64;
            let cost = before + unused * unused * unused;
            if cost < best[index + 1].0 {
                best[index + 1] = (cost, start);
            }
        }
    }
    let mut ranges = Vec::new();
    let mut end = pieces.len();
    while end > 0 {
        ranges.push(best[end].1..end);
        end = best[end].1;
    }
    ranges.reverse();
    ranges
}

fn cut_cost(cut: Cut) -> f64 {
    match cut {
        Cut::Question => 0.0,
        Cut::Block => 0.1,
        Cut::Item | Cut::Line => 0.25,
        Cut::Sentence => 0.5,
        Cut::Clause => 1.0,
        Cut::Word => 2.0,
    }
}

/// The boundaries that are always cut: each is the best for a chunk's length on either side, and a
/// hash of the text settles ties. So an edit moves no cut beyond the next anchors, and the chunks
/// there keep their vectors.
fn anchors(run: &Run) -> Vec<usize> {
    let rank = |piece: &Piece| {
        let mix = |hash: u64, byte| {
            (hash ^ (hash >> 29) ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        (piece.cut, piece.text.bytes().fold(0, mix))
    };
    let ranks: Vec<_> = run.pieces.iter().map(rank).collect();
    let outranks = |index: usize, neighbours: &mut dyn Iterator<Item = usize>| {
        let mut distance = 0;
        for other in neighbours {
            if ranks[other] <= ranks[index] {
                return false;
            }
            distance += run.pieces[other].tokens;
            if distance >= run.budget {
                return true;
            }
        }
        false
    };
    let is_anchor = |&index: &usize| {
        run.pieces[index].cut == Cut::Question
            || outranks(index, &mut (1..index).rev())
                && outranks(index, &mut (index + 1..ranks.len()))
    };
    (1..ranks.len()).filter(is_anchor).collect()
}

/// The first piece that a chunk repeats before `start`, and the tokens that this takes. Rows are
/// not repeated.
fn repeat(run: &Run, start: usize, overlap: usize) -> (usize, usize) {
    let room = overlap.min(run.budget.saturating_sub(run.pieces[start].tokens));
    let (mut first, mut tokens) = (start, 0);
    while first > 0 && run.pieces[first].header.is_none() && run.pieces[first].cut != Cut::Question
    {
        let before = &run.pieces[first - 1];
        if before.header.is_some() || tokens + before.tokens > room {
            break;
        }
        (first, tokens) = (first - 1, tokens + before.tokens);
    }
    (first, tokens)
}

/// What is written before piece `index` in a chunk that begins at `start`.
fn headers_at<'p>(
    pieces: &'p [Piece],
    start: usize,
    index: usize,
) -> impl Iterator<Item = &'p Header> {
    let address = |header: &Option<Rc<Header>>| header.as_ref().map(Rc::as_ptr);
    let (piece, before) = (&pieces[index], pieces[start..index].last());
    let in_table = before.filter(|before| address(&before.header) == address(&piece.header));
    let in_group = in_table.filter(|before| address(&before.group) == address(&piece.group));
    let header = piece.header.as_deref().filter(|_| in_table.is_none());
    header.into_iter().chain(piece.group.as_deref().filter(|_| in_group.is_none()))
}

struct Packer<'p, 'a> {
    run: &'p Run<'a>,
    heading: &'p [String],
    chunks: &'p mut Vec<Chunk>,
}

impl Packer<'_, '_> {
    /// Writes the pieces from `repeated` to the end of `range`. Where the sum of their costs was
    /// too low, it cuts again.
    fn emit(&mut self, repeated: usize, range: Range<usize>) {
        let pieces = &self.run.pieces;
        let (mut text, mut span) = (String::new(), Span::default());
        for (index, piece) in pieces.iter().enumerate().take(range.end).skip(repeated) {
            text.push_str(if index > repeated { piece.joiner } else { "" });
            text.extend(headers_at(pieces, repeated, index).map(|header| &*header.text));
            text.push_str(&piece.text);
            span.extend(piece.place);
        }
        if self.accept(&self.run.context, &text, &span) {
            return;
        }
        if repeated < range.start {
            self.emit(range.start, range);
        } else if range.len() > 1 {
            let middle = range.start.midpoint(range.end);
            self.emit(range.start, range.start..middle);
            self.emit(middle, middle..range.end);
        } else {
            self.halve(&text, &span);
        }
    }

    fn halve(&mut self, text: &str, span: &Span) {
        let middle = text.floor_char_boundary(text.len() / 2).max(text.ceil_char_boundary(1));
        if middle == text.len() {
            return self.push("", text, span);
        }
        for half in [&text[..middle], &text[middle..]] {
            if !self.accept(&self.run.context, half, span) {
                self.halve(half, span);
            }
        }
    }

    fn accept(&mut self, context: &str, text: &str, span: &Span) -> bool {
        let text = text.trim_end();
        let fits = self.run.meter.fits(&embedded_text(context, text));
        if fits {
            self.push(context, text, span);
        }
        fits
    }

    fn push(&mut self, context: &str, text: &str, span: &Span) {
        if !text.trim().is_empty() {
            let (text, context) = (text.to_owned(), context.to_owned());
            self.chunks.push(Chunk {
                text,
                heading: self.heading.to_vec(),
                context,
                span: span.clone(),
            });
        }
    }
}
