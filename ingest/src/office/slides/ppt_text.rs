//! The text of one shape in a PPT file.

use crate::marked::Shift;
use crate::office::art::Record;
use crate::office::binary::{size_at, take_counted, u16_at, u32_at};
use crate::office::flow::{Font, Item, Story};
use crate::office::symbols::SymbolFont;

pub(super) const HEADER: u16 = 0x0F9F;
const WIDE_TEXT: u16 = 0x0FA0;
const FORMATS: u16 = 0x0FA1;
const NARROW_TEXT: u16 = 0x0FA8;

/// The fields of a format in their order: the bits that announce each, and its bytes.
const PARAGRAPH_FIELDS: [(u32, usize); 16] = [
    (0xF, 2),
    (0x80, 2),
    (0x10, 2),
    (0x40, 2),
    (0x20, 4),
    (0x800, 2),
    (0x1000, 2),
    (0x2000, 2),
    (0x4000, 2),
    (0x100, 2),
    (0x400, 2),
    (0x8000, 2),
    (TAB_STOPS, 0),
    (0x1_0000, 2),
    (0xE_0000, 2),
    (0x20_0000, 2),
];
const RUN_FIELDS: [(u32, usize); 8] = [
    (STYLE, 2),
    (FACE, 2),
    (0x20_0000, 2),
    (0x40_0000, 2),
    (SYMBOL_FACE, 2),
    (SIZE, 2),
    (0x4_0000, 4),
    (POSITION, 2),
];
const TAB_STOPS: u32 = 0x10_0000;
const STYLE: u32 = 0xFFFF;
const FACE: u32 = 0x1_0000;
const SIZE: u32 = 0x2_0000;
const POSITION: u32 = 0x8_0000;
const SYMBOL_FACE: u32 = 0x80_0000;

struct Run {
    length: usize,
    font: Font,
    symbols: Option<SymbolFont>,
}

pub(super) fn is_title(records: &[Record]) -> bool {
    let header = records.iter().find(|record| record.kind == HEADER);
    matches!(header.and_then(|header| u32_at(header.body, 0)), Some(0 | 6))
}

/// `faces` has what each font's number stands for.
pub(super) fn paragraphs(records: &[Record], faces: &[Option<SymbolFont>]) -> Vec<Item> {
    let units = records.iter().find_map(|record| match record.kind {
        WIDE_TEXT => {
            Some(record.body.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).collect())
        }
        NARROW_TEXT => Some(record.body.iter().map(|byte| u16::from(*byte)).collect()),
        _ => None,
    });
    let units: Vec<u16> = units.unwrap_or_default();
    let formats = records.iter().find(|record| record.kind == FORMATS).map(|record| record.body);
    let mut formats =
        formats.and_then(|formats| after_paragraphs(formats, units.len())).unwrap_or_default();
    let (mut story, mut rest) = (Story::default(), &units[..]);
    while !rest.is_empty() {
        let plain = Run { length: usize::MAX, font: Font::default(), symbols: None };
        let run = take_run(&mut formats, faces).unwrap_or(plain);
        let text = String::from_utf16_lossy(
            rest.split_off(..run.length.min(rest.len())).unwrap_or_default(),
        );
        for (index, piece) in text.replace('\u{B}', "\n").split('\r').enumerate() {
            if index > 0 {
                story.end_open_paragraph();
            }
            story.text_with_symbols(piece, run.font, run.symbols);
        }
    }
    story.finish()
}

/// The formats of paragraphs come first, and cover one character more than there is.
fn after_paragraphs(mut formats: &[u8], length: usize) -> Option<&[u8]> {
    let mut covered = 0usize;
    while covered <= length {
        let header = formats.split_off(..10)?;
        covered = covered.saturating_add(size_at(header, 0)?);
        let present = u32_at(header, 6)?;
        for (bits, bytes) in PARAGRAPH_FIELDS.into_iter().filter(|field| present & field.0 != 0) {
            if bits == TAB_STOPS {
                take_counted(&mut formats, 4)
            } else {
                formats.split_off(..bytes)
            }?;
        }
    }
    Some(formats)
}

fn take_run(formats: &mut &[u8], faces: &[Option<SymbolFont>]) -> Option<Run> {
    let header = formats.split_off(..8)?;
    let (length, present) = (size_at(header, 0)?, u32_at(header, 4)?);
    let mut run = Run { length, font: Font::default(), symbols: None };
    for (bits, bytes) in RUN_FIELDS.into_iter().filter(|field| present & field.0 != 0) {
        let value = u16_at(formats.split_off(..bytes)?, 0)?;
        let face = faces.get(usize::from(value)).copied().flatten();
        match bits {
            STYLE => run.font.is_bold = value & 1 == 1,
            FACE => run.font.symbols = face,
            SYMBOL_FACE => run.symbols = face,
            SIZE => run.font.size = value.saturating_mul(2),
            POSITION if value.cast_signed() > 0 => run.font.shift = Shift::Raised,
            POSITION if value.cast_signed() < 0 => run.font.shift = Shift::Lowered,
            _ => {}
        }
    }
    Some(run)
}
