//! Spreadsheets, with values as they are displayed.

mod cells;
mod display;
pub(crate) mod ods;
pub(crate) mod separated;
pub(crate) mod xls;
pub(crate) mod xlsx;
mod xml;
pub(crate) mod xml2003;

use lorebase_document::{Block, Content, Extracted, Failure};

use crate::budget::Budget;
use crate::faults;
use crate::table::Grid;

/// Collects sheets, each under its name as a heading.
#[derive(Default)]
struct Workbook {
    extracted: Extracted,
    sheets: usize,
}

impl Workbook {
    fn add(&mut self, name: &str, grid: Grid, budget: &mut Budget) -> Result<(), Failure> {
        // Every row carries the name, which Excel holds to 31 characters.
        let name = &name[..name.floor_char_boundary(124)];
        let blocks = grid.into_sheet(Some(name), budget)?;
        if let Some(first) = blocks.first() {
            let content = Content::Heading { level: 1, text: name.to_owned() };
            self.extracted.blocks.push(Block { content, place: first.place.clone() });
            self.extracted.blocks.extend(blocks);
            self.sheets += 1;
        }
        Ok(())
    }

    /// An only sheet needs no heading that says `Sheet1`.
    fn finish(mut self) -> Extracted {
        let is_default = |name: &String| {
            ["sheet", "工作表", ""].contains(
                &name
                    .trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ')
                    .to_lowercase()
                    .as_str(),
            )
        };
        if self.sheets == 1 && self.extracted.blocks[0].content.texts().iter().all(is_default) {
            self.extracted.blocks.remove(0);
        }
        self.extracted
    }
}

fn damaged() -> Failure {
    faults::damaged("workbook")
}
