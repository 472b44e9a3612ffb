//! The lists of changes in which a DOC file stores every format.

use crate::marked::Shift;
use crate::office::binary::{size_at, take_counted, u16_at};
use crate::office::flow::{Cell, Font, Layout};
use crate::office::symbols::SymbolFont;

const DELETED: u16 = 0x0800;
const BOLD: u16 = 0x0835;
const STRUCK: u16 = 0x0837;
const HIDDEN: u16 = 0x083C;
const SHIFT: u16 = 0x2A48;
const DOUBLY_STRUCK: u16 = 0x2A53;
const RISE: u16 = 0x4845;
const SIZE: u16 = 0x4A43;
const FACE: u16 = 0x4A4F;
pub(super) const HOLDS_FORM: u16 = 0x0806;
pub(super) const IS_OBJECT: u16 = 0x080A;
pub(super) const RUN_STYLE: u16 = 0x4A30;
pub(super) const DATA_OFFSET: u16 = 0x6A03;
pub(super) const SYMBOL: u16 = 0x6A09;

const OLD_ALIGNMENT: u16 = 0x2403;
const IN_TABLE: u16 = 0x2416;
const ENDS_ROW: u16 = 0x2417;
const ENDS_INNER_CELL: u16 = 0x244B;
const ENDS_INNER_ROW: u16 = 0x244C;
const ALIGNMENT: u16 = 0x2461;
const LIST_DEPTH: u16 = 0x260A;
const OUTLINE_LEVEL: u16 = 0x2640;
const LIST: u16 = 0x460B;
const MORE_IN_DATA: u16 = 0x6646;
const TABLE_DEPTH: u16 = 0x6649;
const HEADER_ROW: u16 = 0x3404;
const TABS: u16 = 0xC615;
const CELLS: u16 = 0xD608;
const VERTICAL_MERGE: u16 = 0xD62B;
pub(super) const HAS_FIRST_PAGE: u16 = 0x300A;

pub(super) fn in_full(short: u8) -> Option<u16> {
    let known = [
        (0x0C, LIST_DEPTH),
        (0x18, IN_TABLE),
        (0x19, ENDS_ROW),
        (0x41, DELETED),
        (0x55, BOLD),
        (0x57, STRUCK),
        (0x5C, HIDDEN),
        (0x68, SHIFT),
        (0x73, DOUBLY_STRUCK),
        (0x78, OUTLINE_LEVEL),
    ];
    known.into_iter().find(|known| known.0 == short).map(|known| known.1)
}

/// Each code with its value, whose length the code tells.
pub(super) fn each(mut changes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let code = u16_at(changes.split_off(..2)?, 0)?;
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ if code == CELLS => {
                usize::from(u16_at(changes.split_off(..2)?, 0)?).checked_sub(1)?
            }
            _ => match *changes.split_off_first()? {
                255 if code == TABS => {
                    let removed = 1 + 4 * usize::from(*changes.first()?);
                    removed + 1 + 3 * usize::from(*changes.get(removed)?)
                }
                length => length.into(),
            },
        };
        Some((code, changes.split_off(..length)?))
    })
}

pub(super) fn find(changes: &[u8], code: u16) -> Option<&[u8]> {
    each(changes).filter(|change| change.0 == code).last().map(|change| change.1)
}

pub(super) fn is_set(changes: &[u8], code: u16) -> bool {
    find(changes, code).is_some_and(|value| value[0] & 1 == 1)
}

/// `faces` has what each font's number stands for.
pub(super) fn apply_to_font(font: &mut Font, changes: &[u8], faces: &[Option<SymbolFont>]) {
    let style = *font;
    for (code, value) in each(changes) {
        // The high bit says "as the style has it", or with the low one "the opposite".
        let toggled = |in_style: bool| (value[0] & 1 == 1) != (value[0] & 0x80 != 0 && in_style);
        let number = u16_at(value, 0).unwrap_or_default();
        match code {
            DELETED => font.is_deleted = toggled(style.is_deleted),
            BOLD => font.is_bold = toggled(style.is_bold),
            STRUCK => font.is_struck = toggled(style.is_struck),
            DOUBLY_STRUCK => font.is_doubly_struck = toggled(style.is_doubly_struck),
            HIDDEN => font.is_hidden = toggled(style.is_hidden),
            SHIFT => {
                font.shift =
                    [Shift::Level, Shift::Raised, Shift::Lowered][usize::from(value[0] % 3)]
            }
            RISE => font.rise = number.cast_signed(),
            SIZE => font.size = number,
            FACE => font.symbols = faces.get(usize::from(number)).copied().flatten(),
            _ => {}
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct ParagraphFormat {
    pub layout: Layout,
    pub list: u16,
    pub list_depth: u8,
    pub table_depth: usize,
    pub ends_inner_cell: bool,
    pub ends_row: bool,
    is_header: bool,
    /// Those of the row that it ends.
    pub cells: Vec<Cell>,
}

impl ParagraphFormat {
    /// `data` is the stream that holds lists too long for their page.
    pub fn apply(&mut self, changes: &[u8], data: &[u8]) {
        for (index, (code, value)) in each(changes).enumerate() {
            let byte = value.first().copied().unwrap_or_default();
            match code {
                OLD_ALIGNMENT | ALIGNMENT => self.layout.is_centred = byte == 1,
                OUTLINE_LEVEL => self.layout.role.set_outline_level(byte),
                LIST => self.list = u16_at(value, 0).unwrap_or_default(),
                LIST_DEPTH => self.list_depth = byte,
                IN_TABLE => self.table_depth = if byte == 0 { 0 } else { self.table_depth.max(1) },
                TABLE_DEPTH => self.table_depth = byte.into(),
                ENDS_INNER_CELL => self.ends_inner_cell = byte != 0,
                ENDS_ROW | ENDS_INNER_ROW => self.ends_row |= byte != 0,
                CELLS => self.cells = cells(value),
                HEADER_ROW => self.is_header = byte != 0,
                VERTICAL_MERGE
                    if let [index, flag] = *value
                        && let Some(cell) = self.cells.get_mut(usize::from(index)) =>
                {
                    cell.joins_above = flag == 1
                }
                MORE_IN_DATA if index == 0 => {
                    let mut rest =
                        size_at(value, 0).and_then(|at| data.get(at..)).unwrap_or_default();
                    self.apply(take_counted(&mut rest, 1).unwrap_or_default(), &[]);
                }
                _ => {}
            }
        }
        self.cells.iter_mut().for_each(|cell| cell.is_header = self.is_header);
    }
}

/// A count, the edges, and 20 bytes for each cell that start with how it is merged.
fn cells(definition: &[u8]) -> Vec<Cell> {
    let count = usize::from(definition.first().copied().unwrap_or_default());
    let flags = |index: usize| u16_at(definition, 3 + 2 * count + 20 * index).unwrap_or_default();
    let cell = |index: usize| {
        Some(Cell {
            right: u16_at(definition, 3 + 2 * index)?.cast_signed().into(),
            joins_above: flags(index) >> 5 & 3 == 1,
            joins_left: index > 0 && flags(index) & 3 != 0 && flags(index - 1) & 3 != 0,
            ..Cell::default()
        })
    };
    (0..count).map_while(cell).collect()
}
