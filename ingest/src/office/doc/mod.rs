//! Word's documents from 1997 to 2003, as Microsoft's [MS-DOC] describes them.

mod anchors;
mod changes;
mod file;
mod styles;
mod text;

use std::collections::HashSet;
use std::io::Cursor;
use std::ops::Range;

use lorebase_document::Failure;
use office_oxide::cfb::CfbReader;

use self::anchors::{Anchor, Anchors};
use self::file::{Part, Streams, Table};
use self::styles::Styles;
use self::text::Text;
use super::art::{Record, raster_in};
use super::binary::{size_at, slice, u16_at, u32_at};
use super::flow::{Flow, Font, Item, Story, object_in};
use super::numbering::Numbering;
use super::symbols;
use crate::faults;

const DEEPEST_STORY: usize = 4;
const PICTURE: u16 = 0x01;
const CELL_END: u16 = 0x07;
const LINE_BREAK: u16 = 0x0B;
const PAGE_BREAK: u16 = 0x0C;
const PARAGRAPH_END: u16 = 0x0D;
const COLUMN_BREAK: u16 = 0x0E;
const FIELD_START: u16 = 0x13;
const FIELD_RESULT: u16 = 0x14;
const FIELD_END: u16 = 0x15;
const FIXED_HYPHEN: u16 = 0x1E;

struct Reader<'a, 'f> {
    file: CfbReader<Cursor<&'f [u8]>>,
    streams: &'a Streams,
    text: Text<'a>,
    styles: Styles<'a>,
    numbering: Numbering,
    anchors: Anchors<'a>,
    section_ends: HashSet<usize>,
    objects_read: HashSet<u32>,
    /// Pictures that are stored over one another would otherwise be copied without end.
    data_left: usize,
    notes: usize,
    depth: usize,
}

pub(super) fn read(bytes: &[u8]) -> Result<Flow, Failure> {
    let damaged = || faults::damaged("document");
    let mut file = CfbReader::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    let streams = &Streams::open(&mut file)?;
    let styles = Styles::read(streams);
    let mut reader = Reader {
        file,
        streams,
        text: Text::read(streams).ok_or_else(damaged)?,
        numbering: styles::numbering(streams, &styles.faces),
        styles,
        anchors: Anchors::read(streams),
        section_ends: streams.entries(Table::Sections, 12).iter().map(|found| found.end).collect(),
        objects_read: HashSet::new(),
        data_left: streams.data.len(),
        notes: 0,
        depth: 0,
    };
    let body = reader.story(0..streams.start_of(Part::Footnotes), Story::default());
    let margins =
        anchors::margins(streams).into_iter().flat_map(|text| reader.story(text, Story::margin()));
    Ok(Flow { body, margins: margins.collect(), ..Flow::default() })
}

impl<'a> Reader<'a, '_> {
    fn story(&mut self, range: Range<usize>, mut story: Story) -> Vec<Item> {
        let (mut start, end) = (range.start, range.end.min(self.text.units.len()));
        self.depth += 1;
        while start < end && self.depth <= DEEPEST_STORY {
            let last = (start..end).find(|at| self.ends_paragraph(*at)).unwrap_or(end - 1);
            self.paragraph(start..last + 1, &mut story);
            start = last + 1;
        }
        self.depth -= 1;
        story.finish()
    }

    fn ends_paragraph(&self, at: usize) -> bool {
        match self.text.units[at] {
            PAGE_BREAK => self.section_ends.contains(&(at + 1)),
            unit => unit == PARAGRAPH_END || unit == CELL_END,
        }
    }

    fn paragraph(&mut self, range: Range<usize>, story: &mut Story) {
        let last = range.end - 1;
        let (format, base) =
            self.styles.paragraph(&self.text.paragraph_at(last), &self.streams.data);
        let ends_cell = self.text.units[last] == CELL_END || format.ends_inner_cell;
        story.set_table_depth(format.table_depth.max(ends_cell.into()));
        if format.ends_row {
            return story.end_row(&format.cells);
        }
        let (mut start, mut font) = (range.start, base);
        while start < range.end {
            let run = self.text.run_at(start);
            let end = run.end.min(range.end);
            font = self.styles.font(base, &run);
            self.run(start..end, run.changes, font, story);
            start = end;
        }
        let count = || self.numbering.next(format.list.into(), format.list_depth.into());
        story.end_paragraph(format.layout, font, count);
        if ends_cell {
            story.end_cell();
        }
    }

    fn run(&mut self, range: Range<usize>, changes: &[u8], font: Font, story: &mut Story) {
        let symbol = changes::find(changes, changes::SYMBOL).and_then(|value| self.symbol(value));
        let mut pending = Vec::new();
        for at in range {
            let (unit, anchor) = (self.text.units[at], self.anchors.at.remove(&at));
            if unit >= 0x20 && anchor.is_none() && symbol.is_none() {
                pending.push(unit);
                continue;
            }
            story.text(&String::from_utf16_lossy(&std::mem::take(&mut pending)), font);
            match (anchor, &symbol) {
                (Some(anchor), _) => self.anchored(anchor, font, story),
                (_, Some(symbol)) if unit >= 0x20 => {
                    story.text(symbol, Font { symbols: None, ..font })
                }
                _ => self.control(unit, changes, font, story),
            }
        }
        story.text(&String::from_utf16_lossy(&pending), font);
    }

    fn symbol(&self, value: &[u8]) -> Option<String> {
        let face = self.styles.faces.get(usize::from(u16_at(value, 0)?)).copied().flatten();
        Some(symbols::inserted(u16_at(value, 2)?.into(), face))
    }

    fn control(&mut self, unit: u16, changes: &[u8], font: Font, story: &mut Story) {
        let location = || u32_at(changes::find(changes, changes::DATA_OFFSET)?, 0);
        match unit {
            0x09 => story.sign("\t", font),
            LINE_BREAK | PAGE_BREAK | COLUMN_BREAK => story.sign("\n", font),
            FIXED_HYPHEN => story.text("-", Font { symbols: None, ..font }),
            FIELD_START => story.begin_field(),
            FIELD_END => story.end_field(font),
            FIELD_RESULT => {
                story.begin_result();
                let is_shown = changes::is_set(changes, changes::IS_OBJECT) && !font.is_left_out();
                if let Some(id) = location().filter(|id| is_shown && self.objects_read.insert(*id))
                {
                    story.attach(Item::File(object_in(
                        &mut self.file,
                        &format!("ObjectPool/_{id}/"),
                    )));
                }
            }
            PICTURE if let Some(record) = location().and_then(|at| self.data_record(at)) => {
                if changes::is_set(changes, changes::HOLDS_FORM) {
                    story.fill_field(anchors::form_value(record));
                } else if !font.is_hidden
                    && !font.is_deleted
                    && let Some(left) = self.data_left.checked_sub(record.len())
                {
                    self.data_left = left;
                    raster_in(record)
                        .into_iter()
                        .for_each(|bytes| story.attach(Item::Picture(bytes)));
                }
            }
            _ => {}
        }
    }

    fn anchored(&mut self, anchor: Anchor, font: Font, story: &mut Story) {
        match anchor {
            Anchor::Comment(author, text) => {
                story.attach(Item::Comment(author, self.story(text, Story::default())))
            }
            Anchor::Note(text) if !font.is_left_out() => {
                self.notes += 1;
                story.note(self.notes, self.story(text, Story::default()), font);
            }
            Anchor::Shapes(shapes) if !font.is_hidden && !font.is_deleted => {
                shapes.into_iter().for_each(|shape| self.shape(shape, story))
            }
            Anchor::Note(_) | Anchor::Shapes(_) => {}
        }
    }

    fn shape(&mut self, shape: Record, story: &mut Story) {
        let mut items = Vec::from_iter(self.anchors.pictures.take(shape).map(Item::Picture));
        items.extend(shape.word_art().as_deref().map(Item::plain));
        if let Some(text) = anchors::shape_id(shape).and_then(|id| self.anchors.boxes.remove(&id)) {
            items.extend(self.story(text, story.inner()));
        }
        story.attach(Item::Frame(items));
    }

    /// A picture or a form's field, which starts with its length.
    fn data_record(&self, at: u32) -> Option<&'a [u8]> {
        slice(&self.streams.data, at as usize, size_at(&self.streams.data, at as usize)?)
    }
}
