//! What a DOC file stores apart from its text: notes, comments, shapes, page headers and forms.

use std::collections::HashMap;
use std::ops::Range;

use super::changes;
use super::file::{Entry, Part, Streams, Table};
use crate::marked;
use crate::office::art::{self, Pictures, Record, take_record};
use crate::office::binary::{size_at, take_counted, take_string, u16_at, u32_at};

/// What hangs on a character of the text.
pub(super) enum Anchor<'a> {
    Note(Range<usize>),
    Comment(String, Range<usize>),
    /// A shape, or all those of a group.
    Shapes(Vec<Record<'a>>),
}

#[derive(Default)]
pub(super) struct Anchors<'a> {
    pub at: HashMap<usize, Anchor<'a>>,
    /// The text of each box, by its shape's id.
    pub boxes: HashMap<u32, Range<usize>>,
    pub pictures: Pictures<'a>,
}

impl<'a> Anchors<'a> {
    pub fn read(streams: &'a Streams) -> Self {
        let mut anchors = Self::default();
        let notes = [
            (Table::FootnoteMarks, Table::Footnotes, Part::Footnotes),
            (Table::EndnoteMarks, Table::Endnotes, Part::Endnotes),
        ];
        for (marks, texts, part) in notes {
            let notes = streams.entries(marks, 2).into_iter().zip(ranges(streams, texts, part));
            anchors.at.extend(notes.map(|(mark, text)| (mark.start, Anchor::Note(text))));
        }
        anchors.add_comments(streams);
        anchors.add_shapes(streams);
        for (table, part) in [(Table::Boxes, Part::Boxes), (Table::MarginBoxes, Part::MarginBoxes)]
        {
            let is_in_use = |entry: &Entry| u16_at(entry.data, 8) == Some(0);
            let text =
                |entry: Entry| Some((u32_at(entry.data, 14)?, within(streams, part, &entry)));
            // The last entry is spare.
            let entries = streams.entries(table, 22).into_iter().rev().skip(1);
            anchors.boxes.extend(entries.filter(is_in_use).filter_map(text));
        }
        anchors
    }

    fn add_comments(&mut self, streams: &Streams) {
        const LONGEST_NAME_CHARS: usize = 100;
        let mut table = streams.table(Table::CommentAuthors);
        let authors = Vec::from_iter(std::iter::from_fn(|| take_string(&mut table)));
        let marks = streams.entries(Table::CommentMarks, 30);
        for (mark, text) in marks.into_iter().zip(ranges(streams, Table::Comments, Part::Comments))
        {
            let author = u16_at(mark.data, 20).and_then(|index| authors.get(usize::from(index)));
            let author = author.into_iter().flat_map(|name| name.chars().take(LONGEST_NAME_CHARS));
            self.at.insert(mark.start, Anchor::Comment(author.collect(), text));
        }
    }

    /// The table has the store of pictures, and then the drawings of the body and of the margins.
    fn add_shapes(&mut self, streams: &'a Streams) {
        let mut table = streams.table(Table::Shapes);
        let Some(store) = take_record(&mut table) else { return };
        self.pictures = Pictures::new(store, &streams.main);
        let drawings =
            std::iter::from_fn(|| table.split_off_first().and_then(|_| take_record(&mut table)));
        let outermost =
            drawings.filter_map(|drawing| drawing.child(art::GROUP)).flat_map(Record::children);
        let groups = outermost.map(|record| record.all(art::SHAPE));
        let mut groups: HashMap<_, _> =
            groups.filter_map(|shapes| Some((shape_id(*shapes.first()?)?, shapes))).collect();
        for (table, part) in
            [(Table::ShapeMarks, Part::Body), (Table::MarginShapeMarks, Part::Margins)]
        {
            for mark in streams.entries(table, 26) {
                let shapes = u32_at(mark.data, 0).and_then(|id| groups.remove(&id));
                self.at
                    .extend(shapes.map(|shapes| {
                        (within(streams, part, &mark).start, Anchor::Shapes(shapes))
                    }));
            }
        }
    }
}

pub(super) fn shape_id(shape: Record) -> Option<u32> {
    u32_at(shape.child(0xF00A)?.body, 0)
}

fn within(streams: &Streams, part: Part, entry: &Entry) -> Range<usize> {
    let start = streams.start_of(part);
    start.saturating_add(entry.start)..start.saturating_add(entry.end)
}

fn ranges(streams: &Streams, table: Table, part: Part) -> Vec<Range<usize>> {
    streams.entries(table, 0).iter().map(|entry| within(streams, part, entry)).collect()
}

/// The headers and footers that some page shows.
pub(super) fn margins(streams: &Streams) -> Vec<Range<usize>> {
    const SEPARATORS_OF_NOTES: usize = 6;
    let has_even_pages = streams.table(Table::Settings).first().is_some_and(|flags| flags & 1 == 1);
    let texts = ranges(streams, Table::Margins, Part::Margins);
    let of_sections = texts.get(SEPARATORS_OF_NOTES..).unwrap_or_default().chunks_exact(6);
    let (mut shown, mut current) = (Vec::new(), [const { None }; 6]);
    for (section, own) in streams.entries(Table::Sections, 12).iter().zip(of_sections) {
        let mut format =
            size_at(section.data, 2).and_then(|at| streams.main.get(at..)).unwrap_or_default();
        let has_first_page = changes::is_set(
            take_counted(&mut format, 1).unwrap_or_default(),
            changes::HAS_FIRST_PAGE,
        );
        // Headers before footers. A section has those of the one before, unless it has its own.
        for (index, is_shown) in [
            (1, true),
            (0, has_even_pages),
            (4, has_first_page),
            (3, true),
            (2, has_even_pages),
            (5, has_first_page),
        ] {
            if !own[index].is_empty() {
                current[index] = Some(own[index].clone());
            }
            shown.extend(current[index].take_if(|_| is_shown));
        }
    }
    shown
}

/// The tick or choice in a form's field.
pub(super) fn form_value(record: &[u8]) -> Option<String> {
    const UNCHANGED: u16 = 25;
    let mut rest = record.get(usize::from(u16_at(record, 4)?)..)?;
    // A link keeps its address in a record of the same kind.
    let flags = u16_at(rest.split_off(..10)?.strip_prefix(&[0xFF; 4])?, 0)?;
    let skip_string =
        |rest: &mut &[u8]| take_counted(rest, 2).and_then(|_| rest.split_off(..2)).map(drop);
    skip_string(&mut rest)?;
    let default = u16_at(rest.split_off(..2)?, 0)?;
    let state = Some(flags >> 2 & 0x1F).filter(|state| *state != UNCHANGED).unwrap_or(default);
    match flags & 3 {
        1 => Some(marked::tick(state != 0).to_string()),
        2 => {
            // Its format, two texts of help and two macros come before the choices.
            (0..5).try_for_each(|_| skip_string(&mut rest))?;
            let count = u16_at(rest.split_off(..6)?, 2)?;
            std::iter::from_fn(|| take_string(&mut rest)).take(count.into()).nth(state.into())
        }
        _ => None,
    }
}
