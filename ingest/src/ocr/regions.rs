//! Hands a page to a layout server, and makes blocks of the regions that it finds.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::Cursor;

use image::{DynamicImage, ImageFormat};
use lorebase_document::{
    Block, Content, Failure, FailureCode, Figure, Host, Limits, Region, RegionCell, RegionContent,
    TextBox,
};

use crate::budget::Budget;
use crate::pdf::{geometry, render};
use crate::table::Grid;
use crate::{html, picture};

type Rect = [f32; 4];

/// Reads the pages of one file.
#[derive(Default)]
pub(super) struct LayoutServer {
    /// The letters of the headers and footers so far. Each is kept once, whatever page number it holds.
    margins: RefCell<HashSet<String>>,
}

impl LayoutServer {
    /// The blocks of the page with this number, with their boxes and figures.
    pub fn read(
        &self,
        picture: &DynamicImage,
        page: u32,
        host: &mut dyn Host,
    ) -> Result<Vec<Block>, Failure> {
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, ImageFormat::Png).map_err(|_| {
            let message = "a page could not be prepared for the OCR server; save it as PNG";
            Failure::new(FailureCode::Unreadable, message)
        })?;
        let (mut blocks, mut figures) = (Vec::new(), Vec::new());
        let budget = &mut Budget::new(Limits::default());
        for Region { content, rect } in host.read_layout(png.get_ref())? {
            let mut contents = Vec::new();
            match content {
                RegionContent::Text(content) => contents.push((content, rect)),
                RegionContent::Margin(text) => {
                    if self.is_new_margin(&text) {
                        contents.push((Content::Paragraph { text }, rect));
                    }
                }
                RegionContent::Cells(cells) => contents = table(&cells, rect, budget)?,
                RegionContent::Html(table) => {
                    let rows = html::blocks(&table, budget)?;
                    contents.extend(rows.into_iter().map(|row| (row.content, rect)));
                }
                RegionContent::Figure(caption) => {
                    let Some(cut) = rect.and_then(|rect| cut_out(picture, rect)) else { continue };
                    // A caption is a region of its own, and follows its figure.
                    let owner = blocks.len().saturating_sub(usize::from(caption.is_none()));
                    let figure = Figure { caption, page: Some(page) };
                    figures.extend(picture::keep_figure(host, &cut, &figure)?.map(|n| (owner, n)));
                }
            }
            contents.retain(|(content, _)| !content.is_blank());
            blocks.extend(contents.into_iter().map(|(content, rect)| boxed(content, page, rect)));
        }
        let last = blocks.len().saturating_sub(1);
        for (owner, number) in figures {
            if let Some(block) = blocks.get_mut(owner.min(last)) {
                block.place.figures.push(number);
            }
        }
        Ok(blocks)
    }

    fn is_new_margin(&self, text: &str) -> bool {
        let letters: String = text.matches(char::is_alphabetic).collect();
        !letters.is_empty() && self.margins.borrow_mut().insert(letters)
    }
}

fn boxed(content: Content, page: u32, rect: Option<Rect>) -> Block {
    let letters = content.texts().iter().flat_map(|text| text.chars());
    let chars = letters.filter(|letter| !letter.is_whitespace()).count() as u32;
    let mut block = Block::from(content);
    block.place.boxes.extend(rect.map(|rect| TextBox { page, rect, chars }));
    block
}

/// Each row has the box around the cells that it shares with no other, or else the table's.
fn table(
    cells: &[RegionCell],
    whole: Option<Rect>,
    budget: &mut Budget,
) -> Result<Vec<(Content, Option<Rect>)>, Failure> {
    let mut grid = Grid::default();
    for RegionCell { text, rows, columns, .. } in cells {
        grid.set(rows.start, columns.start, text, budget)?;
        grid.merge((rows.start, columns.start), rows.len() as u32, columns.len() as u32);
    }
    let placed = |Block { content, place }| {
        let own =
            cells.iter().filter(|cell| cell.rows.len() == 1 && Some(cell.rows.end) == place.row);
        let rect = own.filter_map(|cell| cell.rect).reduce(Region::around);
        match content {
            // A table's title must not claim the text that follows the table.
            Content::Heading { text, .. } => (Content::Paragraph { text }, rect.or(whole)),
            content => (content, rect.or(whole)),
        }
    };
    Ok(grid.into_sheet(None, budget)?.into_iter().map(placed).collect())
}

fn cut_out(picture: &DynamicImage, [left, top, right, bottom]: Rect) -> Option<DynamicImage> {
    render::cut_out(picture, geometry::Rect { left, top, right, bottom })
}
