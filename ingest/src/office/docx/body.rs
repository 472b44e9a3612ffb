//! Paragraphs, tables and inserted files.

use roxmltree::Node;

use super::Reader;
use super::styles::number;
use crate::office::flow::{Cell, File, Font, Item, Mode, Row, Story};
use crate::office::xml::{self, child, elements, name};

impl Reader<'_, '_> {
    pub(super) fn story(&mut self, node: Node, mut story: Story) -> Vec<Item> {
        self.content(node, self.styles.paragraph(None).font, &mut story);
        story.finish()
    }

    /// Some programs put tables into paragraphs or runs beside them, so one walk takes both.
    pub(super) fn content(&mut self, parent: Node, font: Font, story: &mut Story) {
        for node in elements(parent) {
            match name(node) {
                "p" => self.paragraph(node, story),
                "tbl" => {
                    let rows = parts(node, "tr")
                        .into_iter()
                        .filter_map(|row| self.row(row, story))
                        .collect();
                    story.push(Item::Table(rows));
                }
                "altChunk" => {
                    self.inserted_file(node).into_iter().for_each(|file| story.push(file))
                }
                _ => self.inline(node, font, story),
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node, story: &mut Story) {
        let properties = child(paragraph, "pPr");
        let style = self.styles.paragraph(properties);
        self.content(paragraph, style.font, story);
        story.drop_open_instructions();
        let mark = self.styles.font(style.font, properties.and_then(|found| child(found, "rPr")));
        story.end_paragraph(style.layout, mark, || self.lists.next(&style));
    }

    /// `None` for one that is deleted.
    fn row(&mut self, row: Node, story: &Story) -> Option<Row> {
        let properties = child(row, "trPr");
        if properties.is_some_and(|found| child(found, "del").is_some()) {
            return None;
        }
        let mut column = properties.and_then(|found| number(found, "gridBefore")).unwrap_or(0);
        let is_header =
            properties.and_then(|found| child(found, "tblHeader")).is_some_and(xml::is_on);
        let cell = |node: Node| {
            let properties = child(node, "tcPr").unwrap_or(node);
            let goes_on = |merge| {
                child(properties, merge)
                    .is_some_and(|merge| merge.attribute("val") != Some("restart"))
            };
            let width = number(properties, "gridSpan").unwrap_or(1);
            let cell = Cell::at(column, width, self.story(node, story.inner()));
            column = cell.right;
            Cell {
                joins_above: goes_on("vMerge"),
                joins_left: goes_on("hMerge"),
                is_header,
                ..cell
            }
        };
        Some(parts(row, "tc").into_iter().map(cell).collect())
    }

    fn inserted_file(&mut self, node: Node) -> Option<Item> {
        let part = &self.relations.get(xml::link(node, "id")?)?.part;
        let bytes = self.package.take(part)?;
        // Report generators name the part `.dat` or `.bin`, and give it pieces of a page.
        let is_markup = bytes
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(&bytes)
            .trim_ascii_start()
            .starts_with(b"<");
        let name = if is_markup && !part.ends_with(".txt") { "inserted.html" } else { part };
        Some(Item::File(File { name: name.to_owned(), bytes, mode: Mode::Merged }))
    }
}

/// The rows of a table or the cells of a row, which content controls may enclose.
fn parts<'a, 'x>(parent: Node<'a, 'x>, kind: &str) -> Vec<Node<'a, 'x>> {
    let found = |node: Node<'a, 'x>| match name(node) {
        own if own == kind => vec![node],
        "sdt" | "sdtContent" | "customXml" | "ins" | "moveTo" => parts(node, kind),
        _ => Vec::new(),
    };
    elements(parent).flat_map(found).collect()
}
