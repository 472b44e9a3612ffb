//! PowerPoint's decks from 1997 to 2003, as Microsoft's [MS-PPT] describes them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Cursor;

use lorebase_document::Failure;
use office_oxide::cfb::CfbReader;

use super::order::Transform;
use super::{Rect, Shape, Slide, as_list, damaged, ppt_text};
use crate::faults;
use crate::office::art::{self, Pictures, Record, take_record};
use crate::office::binary::{size_at, u16_at, u32_at, utf16};
use crate::office::flow::{Cell, Item};
use crate::office::symbols::SymbolFont;

const SLIDE_HEADER: u16 = 0x03EF;
const SLIDE_ENTRY: u16 = 0x03F3;
const PLACEHOLDER: u16 = 0x0BC3;
const TEXT_IN_LIST: u16 = 0x0F9E;
const FONT: u16 = 0x0FB7;
const STRING: u16 = 0x0FBA;
const SLIDE_LIST: u16 = 0x0FF0;
const EXTENSION: u16 = 0x138B;
const COMMENT: u16 = 0x2EE0;
const GROUP_FRAME: u16 = 0xF009;
const TEXT_BOX: u16 = 0xF00D;
const PLACE_IN_GROUP: u16 = 0xF00F;
const PLACE_ON_SLIDE: u16 = 0xF010;
const IS_ENCRYPTED: u32 = 0xF3D1_C4DF;
/// The placeholders for the date, the slide's number, the footer and the header.
const FURNITURE: [u8; 4] = [7, 8, 9, 10];
const DEEPEST_GROUP: usize = 16;

struct Deck<'a> {
    /// The slides, notes and so on that have not been read, by number.
    objects: HashMap<u32, Record<'a>>,
    /// Objects that lie over one another would otherwise be read without end.
    bytes_left: usize,
    faces: Vec<Option<SymbolFont>>,
    pictures: Pictures<'a>,
}

/// A slide or a page of notes in the deck's list, which also has the text of its placeholders.
struct Entry<'a> {
    object: u32,
    id: u32,
    texts: Vec<Vec<Record<'a>>>,
}

pub(in crate::office) fn read(bytes: &[u8]) -> Result<Vec<Result<Slide, Failure>>, Failure> {
    let mut file = CfbReader::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    let [user, main, pictures] = ["Current User", "PowerPoint Document", "Pictures"]
        .map(|name| file.open_stream(name).unwrap_or_default());
    if u32_at(&user, 12) == Some(IS_ENCRYPTED) {
        return Err(faults::encrypted_office_file());
    }
    let (document, objects) =
        size_at(&user, 16).and_then(|last| objects(&main, last)).ok_or_else(damaged)?;
    let face = |font: Record| SymbolFont::named(utf16(font.body.get(..64)?).split('\0').next()?);
    let faces = document.all(FONT).into_iter().map(face).collect();
    let mut deck = Deck {
        objects,
        bytes_left: main.len(),
        faces,
        pictures: Pictures::new(document, &pictures),
    };
    let mut notes: HashMap<_, _> =
        entries(document, 2).into_iter().map(|entry| (entry.id, entry)).collect();
    let slide = |entry| {
        let (mut slide, notes_id) = deck.page(entry).ok_or_else(damaged)?;
        let page = notes.remove(&notes_id).and_then(|entry| deck.page(entry));
        slide.notes.splice(..0, page.into_iter().flat_map(|(page, _)| page.into_notes()));
        Ok(slide)
    };
    Ok(entries(document, 0).into_iter().map(slide).collect())
}

/// The document's record and all the others. Each save adds a list of those that it changed.
fn objects(main: &[u8], last_save: usize) -> Option<(Record<'_>, HashMap<u32, Record<'_>>)> {
    let record = |at: usize| take_record(&mut main.get(at..)?);
    let (mut objects, mut seen) = (HashMap::new(), HashSet::new());
    let (mut next, mut bytes_left) = (last_save, main.len());
    while next != 0 && seen.insert(next) {
        let save = record(next)?.body;
        let mut list = record(size_at(save, 12)?)?.body;
        bytes_left = bytes_left.checked_sub(list.len())?;
        while let Some(header) = list.split_off(..4).and_then(|header| u32_at(header, 0)) {
            for (number, at) in
                (header & 0xF_FFFF..).zip(list.split_off(..4 * (header >> 20) as usize)?.chunks(4))
            {
                if let Some(found) = size_at(at, 0).and_then(record) {
                    objects.entry(number).or_insert(found);
                }
            }
        }
        next = size_at(save, 8)?;
    }
    Some((objects.remove(&u32_at(record(last_save)?.body, 16)?)?, objects))
}

/// `list` is 0 for the slides and 2 for their notes.
fn entries(document: Record<'_>, list: u16) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let lists =
        document.children().filter(|found| found.kind == SLIDE_LIST && found.instance == list);
    for record in lists.flat_map(Record::children) {
        let number = |at| u32_at(record.body, at).unwrap_or_default();
        match (record.kind, entries.last_mut()) {
            (SLIDE_ENTRY, _) => {
                entries.push(Entry { object: number(0), id: number(12), texts: Vec::new() })
            }
            (ppt_text::HEADER, Some(entry)) => entry.texts.push(vec![record]),
            (_, Some(entry)) => {
                entry.texts.last_mut().into_iter().for_each(|text| text.push(record))
            }
            _ => {}
        }
    }
    entries
}

impl<'a> Deck<'a> {
    /// With the id of its notes.
    fn page(&mut self, mut entry: Entry<'a>) -> Option<(Slide, u32)> {
        let page = self.objects.remove(&entry.object)?;
        self.bytes_left = self.bytes_left.checked_sub(page.body.len())?;
        let mut slide = Slide { notes: comments(page), ..Slide::default() };
        for group in page.all(art::GROUP) {
            self.group(group, Transform::NONE, 0, &mut entry, &mut slide);
        }
        let notes = page.child(SLIDE_HEADER).and_then(|header| u32_at(header.body, 16));
        Some((slide, notes.unwrap_or_default()))
    }

    fn group(
        &mut self,
        group: Record<'a>,
        outer: Transform,
        depth: usize,
        entry: &mut Entry<'a>,
        slide: &mut Slide,
    ) {
        let Some(frame) = group.children().next().filter(|_| depth < DEEPEST_GROUP) else { return };
        let own = place(frame).zip(frame.child(GROUP_FRAME).and_then(|inner| rect(inner.body, 4)));
        let transform = own.and_then(|(place, inner)| outer.inside(place, inner)).unwrap_or(outer);
        let first = slide.shapes.len();
        for member in group.children().skip(1) {
            match member.kind {
                art::GROUP => self.group(member, transform, depth + 1, entry, slide),
                _ => self.shape(member, transform, entry, slide),
            }
        }
        if frame.is_table() {
            let table = table(slide.shapes.split_off(first));
            slide.shapes.push(Shape {
                rect: place(frame).map(|place| outer.apply(place)),
                items: vec![table],
            });
        }
    }

    fn shape(
        &mut self,
        shape: Record<'a>,
        transform: Transform,
        entry: &mut Entry<'a>,
        slide: &mut Slide,
    ) {
        let role = shape.all(PLACEHOLDER).first().and_then(|found| found.body.get(4).copied());
        if role.is_some_and(|role| FURNITURE.contains(&role)) {
            return;
        }
        let text_box = shape.child(TEXT_BOX);
        let listed = text_box
            .and_then(|found| entry.texts.get_mut(size_at(found.child(TEXT_IN_LIST)?.body, 0)?));
        let text = listed.map_or_else(
            || text_box.into_iter().flat_map(Record::children).collect(),
            std::mem::take,
        );
        let mut items = ppt_text::paragraphs(&text, &self.faces);
        if slide.title.is_empty() && ppt_text::is_title(&text) {
            slide.title = items;
            return;
        }
        items.extend(shape.word_art().as_deref().map(Item::plain));
        items.extend(self.pictures.take(shape).map(Item::Picture));
        slide.has_picture |= shape.picture_number().is_some();
        slide.shapes.push(Shape {
            rect: place(shape).map(|place| transform.apply(place)),
            items: as_list(items),
        });
    }
}

fn place(shape: Record) -> Option<Rect> {
    let on_slide = || {
        let body = shape.child(PLACE_ON_SLIDE)?.body;
        let [top, left, right, bottom] = rect(body, body.len() / 4)?;
        Some([left, top, right, bottom])
    };
    shape.child(PLACE_IN_GROUP).and_then(|found| rect(found.body, 4)).or_else(on_slide)
}

/// Four numbers of `width` bytes.
fn rect(body: &[u8], width: usize) -> Option<Rect> {
    let edge = |index: usize| match width {
        2 => u16_at(body, 2 * index).map(|edge| f64::from(edge.cast_signed())),
        _ => u32_at(body, 4 * index).map(|edge| f64::from(edge.cast_signed())),
    };
    Some([edge(0)?, edge(1)?, edge(2)?, edge(3)?])
}

/// A table is a group with a box for each cell.
fn table(shapes: Vec<Shape>) -> Item {
    let boxes = shapes
        .into_iter()
        .filter_map(|shape| Some((shape.rect?.map(|edge| edge as i32), shape.items)));
    let mut rows: BTreeMap<i32, Vec<(i32, Cell)>> = BTreeMap::new();
    for ([left, top, right, bottom], mut items) in boxes.filter(|(_, items)| !items.is_empty()) {
        items
            .iter_mut()
            .filter_map(Item::paragraph_mut)
            .for_each(|paragraph| paragraph.label = None);
        rows.entry(top).or_default().push((bottom, Cell { items, left, right, ..Cell::default() }));
    }
    let tops = Vec::from_iter(rows.keys().copied());
    let row = |(index, mut cells): (usize, Vec<(i32, Cell)>)| {
        cells.sort_by_key(|(_, cell)| cell.left);
        let below =
            |bottom| tops.partition_point(|top| *top < bottom).saturating_sub(index + 1) as u32;
        cells.into_iter().map(|(bottom, cell)| Cell { rows_below: below(bottom), ..cell }).collect()
    };
    Item::Table(rows.into_values().enumerate().map(row).collect())
}

fn comments(page: Record) -> Vec<Item> {
    let added = page.all(EXTENSION).into_iter().flat_map(|extension| art::records(extension.body));
    let comment = |comment: Record| {
        let strings = || comment.children().filter(|found| found.kind == STRING);
        let string = |instance| {
            strings().find(|found| found.instance == instance).map(|found| utf16(found.body))
        };
        Some(Item::Comment(string(0).unwrap_or_default(), vec![Item::plain(&string(1)?)]))
    };
    added.filter(|found| found.kind == COMMENT).filter_map(comment).collect()
}
