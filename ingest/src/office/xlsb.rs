//! XLSB workbooks, from the headings and tables that `anydoc` parses them into.

use anydoc::model::{Block, CellSlot, inlines_to_plain_text};
use anydoc::{ConvertError, Format};
use lorebase_document::Failure;

use super::flow::{Cell, Flow, Item};
use super::xml;
use crate::faults;

pub(super) fn read(bytes: &[u8]) -> Result<Flow, Failure> {
    let workbook = anydoc::to_document(bytes, Format::Excel).map_err(|error| match error {
        ConvertError::ResourceLimit { .. } => xml::too_complex(),
        _ => faults::damaged("workbook"),
    })?;
    Ok(Flow { body: items(&workbook.blocks), ..Flow::default() })
}

fn items(blocks: &[Block]) -> Vec<Item> {
    let item = |block: &Block| match block {
        Block::Heading { level, content, .. } => {
            Some(Item::heading(*level, inlines_to_plain_text(content)))
        }
        Block::Paragraph(inlines) => Some(Item::plain(&inlines_to_plain_text(inlines))),
        Block::Table(table) => {
            let row = |slots| (0..).zip(slots).filter_map(cell).collect();
            Some(Item::Table(table.grid.iter().map(row).collect()))
        }
        _ => None,
    };
    blocks.iter().filter_map(item).collect()
}

fn cell((column, slot): (i32, &CellSlot)) -> Option<Cell> {
    let CellSlot::Origin(cell) = slot else { return None };
    let rows_below = cell.row_span.saturating_sub(1);
    Some(Cell { rows_below, ..Cell::at(column, cell.col_span.cast_signed(), items(&cell.blocks)) })
}
