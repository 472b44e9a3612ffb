//! Goes through the parts of each page in reading order, and drafts blocks from them.

use lorebase_document::{Block, Content, Place};

use super::paragraphs::{Paragraph, Paragraphs};
use super::script::{Compounds, ends_clause, is_caption};
use super::tables::{Sequence, Table, is_row};
use super::{BodyType, Page, Part, View};

/// A block in the making. Whether a paragraph is a heading depends on the rest of the document.
pub(super) enum Draft {
    Paragraph(Paragraph),
    Done(Block),
}

impl Draft {
    fn is_row(&self) -> bool {
        matches!(self, Self::Done(block) if is_row(block))
    }
}

#[derive(Default)]
pub(super) struct Drafts {
    /// Each with its page.
    pub all: Vec<(Option<u32>, Draft)>,
    tables: Sequence,
}

impl Drafts {
    pub fn add_page(&mut self, page: Page, body: BodyType, compounds: &Compounds) {
        let number = page.number;
        let columns = page.into_columns(body);
        let mut on_page = Paragraphs::new(&columns, body, compounds);
        for (view, column) in columns {
            let (mut lines, mut interruptions) = (Vec::new(), Vec::new());
            for part in column {
                match part {
                    Part::Line(line) => lines.push(line),
                    other => interruptions.push((lines.len(), other)),
                }
            }
            let mut start = 0;
            for (end, part) in interruptions {
                on_page.add_lines(&lines, start..end, view);
                start = end;
                if let Part::Table(table) = part {
                    self.add_table(table, view, &mut on_page.drafts);
                } else if let Part::Blocks(blocks) = part {
                    on_page.drafts.extend(blocks.into_iter().map(Draft::Done));
                }
            }
            on_page.add_lines(&lines, start..lines.len(), view);
        }
        let last_page = self.all.last().map(|(page, _)| *page);
        let before = self.all.iter_mut().rev().take_while(|(page, _)| Some(*page) == last_page);
        on_page.complete_broken_word(before.map(|(_, draft)| draft));
        self.all.extend(on_page.drafts.into_iter().map(|draft| (number, draft)));
    }

    fn add_table(&mut self, table: Table, view: View, on_page: &mut Vec<Draft>) {
        let ended_in_table = self.all.last().is_some_and(|(_, draft)| draft.is_row());
        let may_go_on = ended_in_table && self.tables.goes_on_in(&table);
        let goes_on = match &mut on_page[..] {
            [] => may_go_on,
            // The page opens with the name of a group of rows.
            [Draft::Paragraph(name)] if may_go_on && table.opens_with_values() && is_name(name) => {
                let width = self.tables.width();
                let content =
                    Content::TableRow { cells: vec![std::mem::take(&mut name.text); width] };
                name.boxes.iter_mut().for_each(|line| line.chars *= width as u32);
                let place = Place { boxes: std::mem::take(&mut name.boxes), ..Place::default() };
                on_page[0] = Draft::Done(Block { content, place });
                true
            }
            _ => false,
        };
        let follows_table = on_page.last().map_or(ended_in_table, Draft::is_row);
        on_page.extend(
            self.tables.blocks(table, view, follows_table, goes_on).into_iter().map(Draft::Done),
        );
    }
}

fn is_name(paragraph: &Paragraph) -> bool {
    let text = paragraph.text.trim_end_matches([':', '：']);
    paragraph.lines == 1 && paragraph.scale < 1.1 && !ends_clause(text) && !is_caption(text)
}
