//! Turns items into blocks.

use std::collections::HashSet;

use lorebase_document::{
    Block, Content, Extracted, Failure, FailureCode, Host, Options, Place, Warning, script,
};

use super::figures::{self, Anchor, CellTexts, Picture};
use super::tables::{self, Row};
use super::{File, Flow, Item, Paragraph, Role, headings, margins};
use crate::budget::Budget;
use crate::table::Grid;
use crate::{block, faults, marked, picture};

pub(in crate::office) struct Composer<'a> {
    options: &'a Options,
    pub host: &'a mut dyn Host,
    pub budget: &'a mut Budget,
    pub warnings: Vec<Warning>,
    /// The pictures of each slide that has no text.
    mute_slides: Vec<(Option<u32>, Vec<Picture>)>,
}

#[derive(Default)]
struct Draft {
    blocks: Vec<Block>,
    captions: HashSet<usize>,
    pictures: Vec<Picture>,
    /// Notes wait for the end of a list or table, and comments for that of a table.
    due: Vec<String>,
    is_cell: bool,
}

impl<'a> Composer<'a> {
    pub fn new(options: &'a Options, host: &'a mut dyn Host, budget: &'a mut Budget) -> Self {
        Self { options, host, budget, warnings: Vec::new(), mute_slides: Vec::new() }
    }

    pub fn document(mut self, mut flow: Flow) -> Result<Extracted, Failure> {
        self.warnings.append(&mut flow.warnings);
        headings::mark(&mut flow.body);
        let draft = self.draft(flow.body)?;
        let mut blocks = if draft.blocks.is_empty() {
            self.scans(vec![(None, draft.pictures)])?
        } else {
            self.with_figures(draft)?
        };
        let title = block::leading_heading(&blocks);
        // They speak of the whole document, so they stand under its title and in no section.
        let lines =
            margins::lines(&flow.margins).into_iter().filter(|line| Some(line) != title.as_ref());
        let at = usize::from(title.is_some());
        blocks.splice(at..at, lines.map(|text| Content::Paragraph { text }.into()));
        Ok(Extracted { title, warnings: self.warnings, ..blocks.into() })
    }

    pub fn slide(&mut self, items: Vec<Item>, page: u32) -> Result<Vec<Block>, Failure> {
        let mut draft = self.draft(items)?;
        if draft.blocks.is_empty() {
            self.mute_slides.push((Some(page), std::mem::take(&mut draft.pictures)));
        }
        draft.blocks.iter_mut().for_each(|block| block.place.page = Some(page));
        self.with_figures(draft)
    }

    /// For a deck without any text.
    pub fn scanned_slides(&mut self) -> Result<Vec<Block>, Failure> {
        let pages = std::mem::take(&mut self.mute_slides);
        self.scans(pages)
    }

    fn draft(&mut self, items: Vec<Item>) -> Result<Draft, Failure> {
        let mut draft = Draft::default();
        self.write(items, &mut draft)?;
        draft.write_due();
        for block in &mut draft.blocks {
            if let Content::Code { text } = &mut block.content {
                text.truncate(text.trim_end().len());
            }
        }
        Ok(draft)
    }

    fn with_figures(&mut self, draft: Draft) -> Result<Vec<Block>, Failure> {
        let Draft { mut blocks, captions, pictures, .. } = draft;
        figures::keep(pictures, &mut blocks, &captions, self.host, &self.options.limits)?;
        Ok(blocks)
    }

    /// A document of nothing but pictures is a scan that was pasted in.
    fn scans(&mut self, pages: Vec<(Option<u32>, Vec<Picture>)>) -> Result<Vec<Block>, Failure> {
        let (mut blocks, mut last_failure) = (Vec::new(), None);
        let pictures = pages
            .iter()
            .flat_map(|(page, pictures)| pictures.iter().map(|own| (*page, &own.bytes)));
        let rasters = pictures.filter(|(_, bytes)| image::guess_format(bytes).is_ok());
        for (number, (page, bytes)) in (1..).zip(rasters) {
            // The boxes of its text would be on a page that cannot be drawn.
            let placed =
                |block: Block| Block { place: Place { page, ..Place::default() }, ..block };
            match picture::read(bytes, self.options, self.host) {
                Ok(scan) => blocks.extend(scan.blocks.into_iter().map(placed)),
                Err(failure) => {
                    self.warnings.push(faults::skipped(&format!("picture {number}"), &failure));
                    last_failure = Some(failure);
                }
            }
        }
        last_failure.filter(|_| blocks.is_empty()).map_or(Ok(blocks), Err)
    }

    fn write(&mut self, items: Vec<Item>, draft: &mut Draft) -> Result<(), Failure> {
        for item in items {
            match item {
                Item::Paragraph(paragraph) => draft.paragraph(paragraph),
                Item::Table(rows) => self.table(rows, draft)?,
                Item::Frame(items) => self.write(items, draft)?,
                Item::Note(number, items) => {
                    let text = self.aside(items)?;
                    draft.due.extend(text.map(|text| format!("[^{number}]: {text}")));
                }
                Item::Comment(author, items) => {
                    let text = self.aside(items)?;
                    draft.due.extend(text.map(|text| marked::comment(&author, &text)));
                    draft.write_due();
                }
                Item::Picture(bytes) => draft
                    .pictures
                    .push(Picture { bytes, anchor: Anchor::Before(draft.blocks.len()) }),
                Item::File(file) => self.file(&file, draft)?,
            }
        }
        Ok(())
    }

    /// The text of a cell or note, and what else is in it.
    fn inside(&mut self, items: Vec<Item>) -> Result<(String, Draft), Failure> {
        let mut draft = Draft { is_cell: true, ..Draft::default() };
        self.write(items, &mut draft)?;
        let contents: Vec<_> = draft.blocks.drain(..).map(|block| block.content).collect();
        Ok((block::in_one_cell(&contents), draft))
    }

    /// The text of a note or a title, if it has any.
    pub fn aside(&mut self, items: Vec<Item>) -> Result<Option<String>, Failure> {
        Ok(Some(self.inside(items)?.0).filter(|text| !text.is_empty()))
    }

    fn table(&mut self, rows: Vec<Row>, draft: &mut Draft) -> Result<(), Failure> {
        draft.write_due();
        let only_frames_text = rows.iter().all(|row| row.len() < 2);
        if only_frames_text {
            return rows.into_iter().flatten().try_for_each(|cell| self.write(cell.items, draft));
        }
        let mut grid = Grid::default();
        let (mut texts, mut pictures) = (CellTexts::default(), Vec::new());
        for cell in tables::place(rows) {
            let at = (cell.row, cell.column);
            let is_bold =
                cell.items.iter().find_map(Item::paragraph).is_some_and(|first| first.is_bold);
            let (text, mut inside) = self.inside(cell.items)?;
            let starts_row =
                !text.is_empty() && texts.0.last().is_none_or(|last| last.0.0 < cell.row);
            if starts_row && is_bold {
                grid.mark_bold(cell.row);
            }
            if starts_row && cell.is_header {
                grid.mark_header(cell.row);
            }
            grid.set(cell.row, cell.column, &text, self.budget)?;
            grid.merge(at, cell.rows, cell.columns);
            draft.due.append(&mut inside.due);
            pictures.extend(inside.pictures.into_iter().map(|picture| (at, picture.bytes)));
            texts.0.extend((!text.is_empty()).then_some((at, text)));
        }
        let first = draft.blocks.len();
        draft.blocks.extend(grid.into_table(self.budget)?.into_iter().map(Block::from));
        draft.pictures.extend(texts.anchor(pictures, &draft.blocks, first));
        draft.write_due();
        Ok(())
    }

    fn file(&mut self, file: &File, draft: &mut Draft) -> Result<(), Failure> {
        match file.read(self.options, self.host, self.budget) {
            Ok(mut file) => {
                draft.write_due();
                draft.blocks.append(&mut file.blocks);
                file.warnings.into_iter().for_each(|warning| self.warn(warning));
            }
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(failure) if failure.code == FailureCode::Empty => {}
            Err(failure) => self.warn(faults::skipped("an embedded object", &failure)),
        }
        Ok(())
    }

    fn warn(&mut self, warning: Warning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl Draft {
    fn paragraph(&mut self, paragraph: Paragraph) {
        let text = paragraph.labelled_text();
        if paragraph.layout.role == Role::Code
            && let Some(Content::Code { text: code }) =
                self.blocks.last_mut().map(|last| &mut last.content)
        {
            code.extend(["\n", &text]);
            return;
        }
        let content = match paragraph.layout.role {
            _ if text.is_empty() => return,
            Role::Heading(level) => Content::Heading { level, text: script::one_line(&text) },
            // A number alone counts the rows of a table, and elsewhere stands before nothing.
            _ if paragraph.text.is_empty() && !self.is_cell => return,
            Role::Code => Content::Code { text },
            _ if paragraph.label.is_some() => Content::ListItem { text },
            _ => Content::Paragraph { text },
        };
        let is_item = |content: &Content| matches!(content, Content::ListItem { .. });
        if !is_item(&content) || !self.blocks.last().is_some_and(|last| is_item(&last.content)) {
            self.write_due();
        }
        if paragraph.layout.role == Role::Caption {
            self.captions.insert(self.blocks.len());
        }
        self.blocks.push(content.into());
    }

    /// A note follows the block that cites it, so that it is found under the same headings.
    fn write_due(&mut self) {
        if !self.is_cell {
            self.blocks.extend(self.due.drain(..).map(|text| Content::Paragraph { text }.into()));
        }
    }
}
