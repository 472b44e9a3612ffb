//! Word, OpenDocument, RTF and EPUB documents, from the model that `anydoc` parses them into.

use std::collections::HashMap;

use anydoc::model::{self, CellSlot, Inline, Note};
use anydoc::{ConvertError, Format};
use lorebase_document::{Block, Content, Extracted, Failure, FailureCode, Host, Options, script};

use crate::budget::Budget;
use crate::table::Grid;
use crate::{block, faults, picture};

pub(crate) fn read(
    bytes: &[u8],
    format: Format,
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let document = anydoc::to_document(bytes.trim_ascii_start(), format).map_err(failure)?;
    let notes = document.notes.iter().map(|note| (note.id.as_str(), note)).collect();
    let mut reader = Reader { notes, numbers: HashMap::new(), due: Vec::new(), budget };
    let mut contents = Vec::new();
    for block in &document.blocks {
        reader.block(block, &mut contents)?;
        reader.due_notes(&mut contents)?;
    }
    for note in document.notes.iter().filter(|note| !note.blocks.is_empty()) {
        reader.cite(&note.id);
    }
    reader.due_notes(&mut contents)?;

    let blocks: Vec<_> =
        contents.into_iter().filter(|content| !content.is_blank()).map(Block::from).collect();
    if blocks.is_empty() {
        return read_scans(&document.assets, options, host);
    }
    // The parser starts a book with its title.
    let title = block::leading_heading(if format == Format::Epub { &blocks[..1] } else { &blocks });
    let mut extracted = Extracted { title, ..blocks.into() };
    if format == Format::Epub {
        extracted.warnings = super::book::unread_chapters(bytes, &document.blocks);
    }
    if format == Format::Rtf && bytes.iter().rfind(|byte| byte.is_ascii_graphic()) != Some(&b'}') {
        extracted
            .warnings
            .push(faults::skipped("the end of the document", &faults::damaged("document")));
    }
    Ok(extracted)
}

/// A document of nothing but pictures is a scan that was pasted in.
fn read_scans(
    assets: &[model::Asset],
    options: &Options,
    host: &mut dyn Host,
) -> Result<Extracted, Failure> {
    let mut scans = Extracted::default();
    let mut last_failure = faults::empty();
    for (number, asset) in
        (1..).zip(assets.iter().filter(|asset| image::guess_format(&asset.bytes).is_ok()))
    {
        match picture::read(&asset.bytes, options, host) {
            Ok(scan) => scans.blocks.extend(scan.blocks),
            Err(failure) => {
                scans.warnings.push(faults::skipped(&format!("picture {number}"), &failure));
                last_failure = failure;
            }
        }
    }
    if scans.blocks.is_empty() { Err(last_failure) } else { Ok(scans) }
}

fn failure(error: ConvertError) -> Failure {
    match error {
        ConvertError::Encrypted => faults::encrypted_office_file(),
        ConvertError::ResourceLimit { .. } => Failure::new(
            FailureCode::TooLarge,
            "the document is too large or too deeply nested to parse; split it",
        ),
        ConvertError::Unsupported(_) => Failure::new(
            FailureCode::UnsupportedFormat,
            "this version of the format cannot be read; save the document as DOCX or PDF",
        ),
        _ => faults::damaged("document"),
    }
}

struct Reader<'a> {
    notes: HashMap<&'a str, &'a Note>,
    numbers: HashMap<&'a str, usize>,
    /// The notes that were cited and are not yet written.
    due: Vec<(usize, &'a Note)>,
    budget: &'a mut Budget,
}

impl Reader<'_> {
    fn blocks(&mut self, blocks: &[model::Block]) -> Result<Vec<Content>, Failure> {
        let mut contents = Vec::new();
        blocks.iter().try_for_each(|block| self.block(block, &mut contents))?;
        contents.retain(|content| !content.is_blank());
        Ok(contents)
    }

    fn block(&mut self, block: &model::Block, contents: &mut Vec<Content>) -> Result<(), Failure> {
        match block {
            model::Block::Heading { level, content, .. } => {
                contents.push(Content::Heading {
                    level: *level,
                    text: script::one_line(&self.text(content)),
                });
            }
            model::Block::Paragraph(inlines) => {
                contents.push(Content::Paragraph { text: self.text(inlines).trim().to_owned() })
            }
            model::Block::List(list) => self.list(list, contents)?,
            model::Block::Table(table) => self.table(table, contents)?,
            model::Block::BlockQuote(blocks) => contents.extend(self.blocks(blocks)?),
            model::Block::CodeBlock { text, .. } => {
                contents.push(Content::Code { text: text.clone() })
            }
            model::Block::Math(formula) => {
                contents.push(Content::Paragraph { text: formula.clone() })
            }
            model::Block::Rule => {}
        }
        Ok(())
    }

    fn list(&mut self, list: &model::List, contents: &mut Vec<Content>) -> Result<(), Failure> {
        for (index, item) in list.items.iter().enumerate() {
            let number = || list.marker.label(list.start.saturating_add(index as u64));
            let mut marker =
                list.ordered().then(|| item.marker_label.clone().unwrap_or_else(number) + " ");
            for content in self.blocks(&item.blocks)? {
                contents.push(match content {
                    Content::Paragraph { text } => {
                        Content::ListItem { text: marker.take().unwrap_or_default() + &text }
                    }
                    other => other,
                });
            }
        }
        Ok(())
    }

    fn table(&mut self, table: &model::Table, contents: &mut Vec<Content>) -> Result<(), Failure> {
        let only_frames_text =
            table.kind == model::TableKind::Layout || table.grid.iter().all(|row| row.len() == 1);
        let mut grid = Grid::default();
        for (row, slots) in (0..).zip(&table.grid) {
            for (column, slot) in (0..).zip(slots) {
                let CellSlot::Origin(cell) = slot else { continue };
                let inside = self.blocks(&cell.blocks)?;
                if only_frames_text {
                    contents.extend(inside);
                } else {
                    grid.set(row, column, &block::in_one_cell(&inside), self.budget)?;
                    grid.merge((row, column), cell.row_span, cell.col_span);
                }
            }
        }
        contents.extend(grid.into_table(self.budget)?);
        Ok(())
    }

    fn text(&mut self, inlines: &[Inline]) -> String {
        let piece = |inline: &Inline| match inline {
            Inline::Text { text, .. } | Inline::Math(text) => text.clone(),
            Inline::Link { content, .. } => self.text(content),
            Inline::NoteRef(id) => {
                self.cite(id).map(|number| format!("[^{number}]")).unwrap_or_default()
            }
            Inline::LineBreak => "\n".to_owned(),
            Inline::Checkbox(checked) => model::checkbox_text(*checked).to_owned(),
            Inline::Image { .. } | Inline::Anchor(_) => String::new(),
        };
        inlines.iter().map(piece).collect()
    }

    fn cite(&mut self, id: &str) -> Option<usize> {
        let note = *self.notes.get(id)?;
        let next = self.numbers.len() + 1;
        Some(*self.numbers.entry(&note.id).or_insert_with(|| {
            self.due.push((next, note));
            next
        }))
    }

    /// A note follows the block that cites it, so that it is found under the same headings.
    fn due_notes(&mut self, contents: &mut Vec<Content>) -> Result<(), Failure> {
        while !self.due.is_empty() {
            for (number, note) in std::mem::take(&mut self.due) {
                let text = block::in_one_cell(&self.blocks(&note.blocks)?);
                contents.extend(
                    (!text.is_empty())
                        .then(|| Content::Paragraph { text: format!("[^{number}]: {text}") }),
                );
            }
        }
        Ok(())
    }
}
