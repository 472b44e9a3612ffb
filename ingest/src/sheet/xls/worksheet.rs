//! The cells and notes of one sheet in a binary workbook.

use std::collections::HashMap;

use lorebase_document::Failure;

use super::globals::Globals;
use super::records::{Record, records};
use super::{BOF, EOF};
use crate::budget::Budget;
use crate::sheet::cells::{Sheet, Style, Text, Value};
use crate::table::Grid;

const FORMULA: u16 = 0x06;
const NOTE: u16 = 0x1C;
const OBJ: u16 = 0x5D;
const MUL_RK: u16 = 0xBD;
const R_STRING: u16 = 0xD6;
const MERGE_CELLS: u16 = 0xE5;
const LABEL_SST: u16 = 0xFD;
const TXO: u16 = 0x1B6;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOL_ERR: u16 = 0x205;
const STRING: u16 = 0x207;
const RK: u16 = 0x27E;

/// The cells, and whether all of them could be read.
pub(super) fn read(
    stream: &[u8],
    globals: &Globals,
    budget: &mut Budget,
) -> Result<(Grid, bool), Failure> {
    let mut reader = Reader {
        globals,
        budget,
        sheet: Sheet::default(),
        formula: None,
        shape: 0,
        shape_texts: HashMap::new(),
        failure: None,
    };
    let (mut depth, mut is_sound, mut left) = (0, true, stream.len());
    for record in records(stream) {
        // Any number of sheets may claim the same records.
        reader.budget.spend_bytes((left - record.bytes_after()) as u64)?;
        left = record.bytes_after();
        match (record.kind, depth) {
            (BOF, _) => depth += 1,
            (_, 0) => break,
            (EOF, 1) => return Ok((reader.sheet.grid, is_sound)),
            (EOF, _) => depth -= 1,
            (_, 1) => is_sound &= reader.take(record).is_some(),
            _ => {}
        }
        reader.failure.take().map_or(Ok(()), Err)?;
    }
    Ok((reader.sheet.grid, false))
}

struct Reader<'a> {
    globals: &'a Globals,
    budget: &'a mut Budget,
    sheet: Sheet,
    /// The formula whose text comes in a later record.
    formula: Option<Cell>,
    /// The id of the last shape. A note is one.
    shape: u16,
    shape_texts: HashMap<u16, Text>,
    failure: Option<Failure>,
}

#[derive(Clone, Copy)]
struct Cell {
    at: (u32, u32),
    style: u16,
}

impl Reader<'_> {
    /// `None` if the record is damaged.
    fn take(&mut self, mut record: Record) -> Option<()> {
        match record.kind {
            FORMULA | MUL_RK | R_STRING | LABEL_SST | NUMBER | LABEL | BOOL_ERR | RK => {
                let cell = Cell { at: position(&mut record)?, style: record.short()? };
                self.take_cell(cell, record)?;
            }
            STRING => {
                if let Some(cell) = self.formula.take() {
                    let text = self.text(&mut record)?;
                    self.set(cell, Value::Text(&text));
                }
            }
            MERGE_CELLS => {
                for _ in 0..record.short()? {
                    let (rows, columns) = (position(&mut record)?, position(&mut record)?);
                    self.sheet.merge((rows.0, columns.0), (rows.1, columns.1));
                }
            }
            // Excel 95 writes shapes otherwise, and so may other programs.
            OBJ | TXO | NOTE => drop(self.take_note(record)),
            _ => {}
        }
        Some(())
    }

    fn take_cell(&mut self, mut cell: Cell, mut record: Record) -> Option<()> {
        match record.kind {
            NUMBER => self.set(cell, Value::Number(f64::from_le_bytes(record.bytes()?))),
            LABEL_SST => {
                self.set(cell, Value::Text(self.globals.strings.get(record.long()? as usize)?));
            }
            LABEL | R_STRING => {
                let text = self.text(&mut record)?;
                self.set(cell, Value::Text(&text));
            }
            BOOL_ERR => match record.bytes()? {
                [flag, 0] => self.set(cell, Value::Flag(flag != 0)),
                [code, _] => self.set(cell, error(code)),
            },
            FORMULA => match record.bytes::<8>()? {
                [0, .., 0xFF, 0xFF] => self.formula = Some(cell),
                [1, _, flag, .., 0xFF, 0xFF] => self.set(cell, Value::Flag(flag != 0)),
                [2, _, code, .., 0xFF, 0xFF] => self.set(cell, error(code)),
                [.., 0xFF, 0xFF] => {}
                number => self.set(cell, Value::Number(f64::from_le_bytes(number))),
            },
            _ => {
                while let Some(packed) = record.long() {
                    self.set(cell, Value::Number(unpack(packed)));
                    let Some(style) = record.short() else { break };
                    cell = Cell { at: (cell.at.0, cell.at.1 + 1), style };
                }
            }
        }
        Some(())
    }

    fn take_note(&mut self, mut record: Record) -> Option<()> {
        match record.kind {
            OBJ => self.shape = record.bytes::<6>().and_then(|_| record.short())?,
            TXO => {
                let length = record.bytes::<10>().and_then(|_| record.short())?;
                record.go_on()?;
                self.shape_texts.insert(self.shape, self.globals.text(&mut record, length)?);
            }
            _ => {
                let at = position(&mut record)?;
                let (text, author) = if self.globals.old_encoding.is_some() {
                    (self.text(&mut record)?, Text::default())
                } else {
                    let shape = record.short().and_then(|_| record.short())?;
                    (self.shape_texts.remove(&shape)?, self.text(&mut record).unwrap_or_default())
                };
                let outcome = self.sheet.grid.comment(at, &author.plain, &text.plain, self.budget);
                self.failure = outcome.err();
            }
        }
        Some(())
    }

    fn text(&self, record: &mut Record) -> Option<Text> {
        match record.short()? {
            0 => Some(Text::default()),
            length => self.globals.text(record, length),
        }
    }

    fn set(&mut self, Cell { at, style }: Cell, value: Value) {
        let own = self.globals.styles.get(usize::from(style));
        let style = own.cloned().unwrap_or_else(Style::default);
        if let Err(failure) = self.sheet.set(at, value, &style, self.budget) {
            self.failure = Some(failure);
        }
    }
}

fn position(record: &mut Record) -> Option<(u32, u32)> {
    Some((record.short()?.into(), record.short()?.into()))
}

/// Thirty bits of an integer or of the top of a float, and two that say which, and whether it
/// counts hundredths.
fn unpack(packed: u32) -> f64 {
    let number = match packed & 2 {
        0 => f64::from_bits(u64::from(packed & !3) << 32),
        _ => f64::from(packed.cast_signed() >> 2),
    };
    if packed & 1 == 0 { number } else { number / 100.0 }
}

fn error(code: u8) -> Value<'static> {
    Value::Plain(match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    })
}
