//! The nested records in which DOC and PPT files store their drawings.

use super::binary::{size_at, u16_at, u32_at, utf16};

pub(super) const GROUP: u16 = 0xF003;
pub(super) const SHAPE: u16 = 0xF004;
const PICTURE_ENTRY: u16 = 0xF007;
const OPTIONS: u16 = 0xF00B;
const LATER_OPTIONS: u16 = 0xF122;
const DEEPEST: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub kind: u16,
    pub instance: u16,
    is_container: bool,
    pub body: &'a [u8],
}

/// Takes a record from the front of `bytes`.
pub(super) fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<Record<'a>> {
    let header = bytes.split_off(..8)?;
    let (options, kind) = (u16_at(header, 0)?, u16_at(header, 2)?);
    let body = bytes.split_off(..size_at(header, 4)?.min(bytes.len()))?;
    Some(Record { kind, instance: options >> 4, is_container: options & 0xF == 0xF, body })
}

pub(super) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || take_record(&mut bytes))
}

impl<'a> Record<'a> {
    pub fn children(self) -> impl Iterator<Item = Self> {
        records(if self.is_container { self.body } else { &[] })
    }

    pub fn child(self, kind: u16) -> Option<Self> {
        self.children().find(|child| child.kind == kind)
    }

    /// The outermost records of a kind, this one included.
    pub fn all(self, kind: u16) -> Vec<Self> {
        let mut found = Vec::new();
        self.gather(kind, 0, &mut found);
        found
    }

    fn gather(self, kind: u16, depth: usize, found: &mut Vec<Self>) {
        if self.kind == kind {
            found.push(self);
        } else if depth < DEEPEST {
            self.children().for_each(|child| child.gather(kind, depth + 1, found));
        }
    }

    /// An option of a shape: its number, and the bytes of one that is longer.
    fn option(self, list: u16, wanted: u16) -> Option<(u32, &'a [u8])> {
        const HAS_BYTES: u16 = 0x8000;
        let options = self.child(list)?;
        let (entries, mut long) =
            options.body.split_at_checked(6 * usize::from(options.instance))?;
        entries.chunks(6).find_map(|entry| {
            let (id, number) = (u16_at(entry, 0)?, u32_at(entry, 2)?);
            let bytes = long.split_off(..if id & HAS_BYTES == 0 { 0 } else { number as usize });
            (id & 0x3FFF == wanted).then(|| (number, bytes.unwrap_or_default()))
        })
    }

    pub fn picture_number(self) -> Option<usize> {
        Some(self.option(OPTIONS, 0x104)?.0 as usize)
    }

    pub fn is_table(self) -> bool {
        self.option(LATER_OPTIONS, 0x39F).is_some_and(|(flags, _)| flags & 1 == 1)
    }

    /// The text of WordArt, which is also what a watermark is.
    pub fn word_art(self) -> Option<String> {
        Some(utf16(self.option(OPTIONS, 0xC0)?.1).replace('\0', ""))
    }
}

/// The pictures that shapes refer to by number. Each is given once.
#[derive(Default)]
pub(super) struct Pictures<'a> {
    records: Vec<&'a [u8]>,
    bytes_left: usize,
}

impl<'a> Pictures<'a> {
    /// An entry of `store` holds its picture, or says where in `stream` it is.
    pub fn new(store: Record<'a>, stream: &'a [u8]) -> Self {
        let stored = |entry: Record<'a>| match entry.body.get(36..)? {
            [] => take_record(&mut stream.get(size_at(entry.body, 28)?..)?).map(|found| found.body),
            own => Some(own),
        };
        let records =
            store.all(PICTURE_ENTRY).into_iter().map(|entry| stored(entry).unwrap_or_default());
        Self { records: records.collect(), bytes_left: stream.len() + store.body.len() }
    }

    pub fn take(&mut self, shape: Record) -> Option<Vec<u8>> {
        let index = shape.picture_number()?.checked_sub(1)?;
        let record = std::mem::take(self.records.get_mut(index)?);
        // Many entries could point at the same bytes.
        self.bytes_left = self.bytes_left.checked_sub(record.len())?;
        raster_in(record)
    }
}

/// The PNG or JPEG among records, with whatever follows it.
pub(super) fn raster_in(records: &[u8]) -> Option<Vec<u8>> {
    const LONGEST_PREAMBLE: usize = 4_096;
    let starts = |bytes: &[u8]| matches!(bytes, b"\x89PNG" | [0xFF, 0xD8, 0xFF, 0xDB | 0xE0..]);
    Some(records[records.windows(4).take(LONGEST_PREAMBLE).position(starts)?..].to_vec())
}
