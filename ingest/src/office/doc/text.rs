//! A DOC file's characters, and the changes of format that apply to each.

use super::file::{self, Entry, Part, Streams, Table};
use crate::office::binary::{size_at, slice, take_counted, u16_at};

const PAGE_BYTES: usize = 512;
const IS_ONE_BYTE: usize = 0x4000_0000;

pub(super) struct Text<'a> {
    pub units: Vec<u16>,
    pieces: Vec<Piece>,
    /// By the bytes of the main stream that they cover.
    runs: Vec<Entry<'a>>,
    paragraphs: Vec<Entry<'a>>,
    /// What a fast save adds to the formats of a piece.
    late_changes: Vec<&'a [u8]>,
}

/// Characters that are stored together.
struct Piece {
    start: usize,
    end: usize,
    offset: usize,
    width: usize,
    late_change: u16,
}

pub(super) struct Format<'a> {
    /// For a paragraph they follow the number of its style.
    pub changes: &'a [u8],
    pub late_changes: Vec<u8>,
    /// The position up to which it holds.
    pub end: usize,
}

impl<'a> Text<'a> {
    pub fn read(streams: &'a Streams) -> Option<Self> {
        let mut text = Self {
            units: Vec::new(),
            pieces: Vec::new(),
            runs: formats(streams, Table::RunPages, 1),
            paragraphs: formats(streams, Table::ParagraphPages, 13),
            late_changes: Vec::new(),
        };
        let mut table = streams.table(Table::Pieces);
        if table.is_empty() {
            text.add(streams, streams.start_of(Part::End), size_at(&streams.main, 0x18)?, 1, 0)?;
            return Some(text);
        }
        while table.split_off_first()? == &1 {
            text.late_changes.push(take_counted(&mut table, 1)?);
        }
        for piece in file::entries(slice(table, 4, size_at(table, 0)?)?, 8) {
            let stored = size_at(piece.data, 2)?;
            let (offset, width) = match stored & IS_ONE_BYTE {
                0 => (stored, 2),
                _ => ((stored - IS_ONE_BYTE) / 2, 1),
            };
            text.add(streams, piece.end - piece.start, offset, width, u16_at(piece.data, 6)?)?;
        }
        Some(text)
    }

    fn add(
        &mut self,
        streams: &Streams,
        length: usize,
        offset: usize,
        width: usize,
        late_change: u16,
    ) -> Option<()> {
        let bytes = slice(&streams.main, offset, length.checked_mul(width)?)?;
        let start = self.units.len();
        match width {
            1 => self.units.extend(
                encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0.encode_utf16(),
            ),
            _ => {
                self.units.extend(bytes.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)))
            }
        }
        self.pieces.push(Piece { start, end: self.units.len(), offset, width, late_change });
        // Pieces that repeat the same bytes could make a text of any length.
        (self.units.len() <= streams.main.len()).then_some(())
    }

    pub fn run_at(&self, position: usize) -> Format<'a> {
        self.format(&self.runs, position)
    }

    /// `position` is that of the paragraph's end.
    pub fn paragraph_at(&self, position: usize) -> Format<'a> {
        self.format(&self.paragraphs, position)
    }

    fn format(&self, formats: &[Entry<'a>], position: usize) -> Format<'a> {
        let Some(piece) =
            self.pieces.get(self.pieces.partition_point(|piece| piece.end <= position))
        else {
            return Format { changes: &[], late_changes: Vec::new(), end: usize::MAX };
        };
        let offset = piece.offset + (position - piece.start) * piece.width;
        let (changes, end) =
            match formats.get(formats.partition_point(|format| format.end <= offset)) {
                Some(format) if format.start <= offset => (format.data, format.end),
                next => (&[][..], next.map_or(usize::MAX, |next| next.start)),
            };
        let length =
            end.saturating_sub(offset).div_ceil(piece.width).clamp(1, piece.end - position);
        Format { changes, late_changes: self.late(piece.late_change), end: position + length }
    }

    /// A piece names a list of changes, or holds one in a short form.
    fn late(&self, packed: u16) -> Vec<u8> {
        const MOST_BYTES: usize = 2 * PAGE_BYTES;
        if packed & 1 == 1 {
            let changes =
                self.late_changes.get(usize::from(packed >> 1)).copied().unwrap_or_default();
            return changes[..changes.len().min(MOST_BYTES)].to_vec();
        }
        let [short, value] = packed.to_le_bytes();
        let code = super::changes::in_full(short >> 1);
        code.map(|code| [&code.to_le_bytes()[..], &[value]].concat()).unwrap_or_default()
    }
}

/// Each page has positions, then for each an entry of `entry_bytes` that points into the page.
fn formats(streams: &Streams, table: Table, entry_bytes: usize) -> Vec<Entry<'_>> {
    let mut formats: Vec<Entry> = Vec::new();
    for page in streams.entries(table, 4).into_iter().take(streams.main.len() / PAGE_BYTES) {
        let number = size_at(page.data, 0).unwrap_or_default() & 0x3F_FFFF;
        let Some(page) = slice(&streams.main, number * PAGE_BYTES, PAGE_BYTES) else { continue };
        let length = 4 + usize::from(page[PAGE_BYTES - 1]) * (4 + entry_bytes);
        for entry in file::entries(page.get(..length).unwrap_or_default(), entry_bytes) {
            let data = match (entry_bytes, &page[2 * usize::from(entry.data[0])..]) {
                _ if entry.data[0] == 0 => None,
                (1, [bytes, rest @ ..]) => rest.get(..usize::from(*bytes)),
                (_, [0, words, rest @ ..]) => rest.get(..2 * usize::from(*words)),
                (_, [words, rest @ ..]) => rest.get(..(2 * usize::from(*words)).saturating_sub(1)),
                _ => None,
            };
            formats.push(Entry { data: data.unwrap_or_default(), ..entry });
        }
    }
    formats.sort_by_key(|format| format.end);
    formats
}
