//! Gathers runs of text into paragraphs: those of the body, or of a cell, note, box or page header.

use super::fields::Field;
use super::margins::PAGE_NUMBER;
use super::tables::{Cell, OpenTables};
use super::{Item, Layout, Paragraph, Role};
use crate::marked::{Look, Runs, Shift};
use crate::office::symbols::{self, SymbolFont};

const DEEPEST_FIELD: usize = 32;
/// In half points. Text that is moved less only lines up with its neighbours.
const LEAST_RISE: i16 = 3;

#[derive(Clone, Copy, Default)]
pub(in crate::office) struct Font {
    /// In half points, as is `rise`.
    pub size: u16,
    pub is_bold: bool,
    pub is_struck: bool,
    pub is_doubly_struck: bool,
    pub is_hidden: bool,
    /// By a tracked change.
    pub is_deleted: bool,
    pub shift: Shift,
    /// How far it was moved up by hand.
    pub rise: i16,
    pub symbols: Option<SymbolFont>,
}

impl Font {
    pub fn is_left_out(&self) -> bool {
        self.is_struck || self.is_doubly_struck || self.is_hidden || self.is_deleted
    }
}

#[derive(Default)]
pub(in crate::office) struct Story {
    items: Vec<Item>,
    tables: OpenTables,
    fields: Vec<Field>,
    line: Line,
    is_margin: bool,
}

/// The paragraph that is being written.
#[derive(Default)]
struct Line {
    runs: Runs,
    smallest_size: Option<u16>,
    has_light_letters: bool,
    has_text: bool,
    has_lost_text: bool,
    /// The size of the last text on the baseline.
    level_size: u16,
    /// What is anchored in it, and follows it.
    attached: Vec<Item>,
}

impl Story {
    /// That of a page header or footer.
    pub fn margin() -> Self {
        Self { is_margin: true, ..Self::default() }
    }

    /// That of a cell or box inside this one.
    pub fn inner(&self) -> Self {
        Self { is_margin: self.is_margin, ..Self::default() }
    }

    pub fn text(&mut self, text: &str, font: Font) {
        if text.is_empty() {
            return;
        }
        if self.fields.iter().all(Field::is_in_result) {
            let field = self.fields.last_mut();
            if field.is_none_or(|field| field.keeps_result(self.is_margin)) {
                self.line.push(text, font);
            }
        } else {
            self.instruction(text, font);
        }
    }

    /// A slide's run has a second font, which draws only its private codes.
    pub fn text_with_symbols(&mut self, text: &str, font: Font, symbols: Option<SymbolFont>) {
        for piece in text.split_inclusive(symbols::is_private) {
            let (plain, code) = piece.split_at(piece.trim_end_matches(symbols::is_private).len());
            self.text(plain, font);
            self.text(code, Font { symbols: symbols.or(font.symbols), ..font });
        }
    }

    /// Text that is already as it is shown, on the baseline.
    pub fn sign(&mut self, text: &str, font: Font) {
        self.text(text, Font { shift: Shift::Level, rise: 0, symbols: None, ..font });
    }

    /// The number of the page or today's date, as it was when the file was saved.
    pub fn page_number(&mut self, saved: &str, font: Font) {
        self.sign(if self.is_margin { PAGE_NUMBER } else { saved }, font);
    }

    pub fn note(&mut self, number: usize, items: Vec<Item>, font: Font) {
        self.sign(&format!("[^{number}]"), font);
        self.attach(Item::Note(number, items));
    }

    pub fn attach(&mut self, item: Item) {
        self.line.attached.push(item);
    }

    /// Adds what stands between paragraphs.
    pub fn push(&mut self, item: Item) {
        self.end_open_paragraph();
        self.items.push(item);
    }

    pub fn begin_field(&mut self) {
        if self.fields.len() == DEEPEST_FIELD {
            self.fields.remove(0);
        }
        self.fields.push(Field::default());
    }

    pub fn instruction(&mut self, text: &str, font: Font) {
        if let Some(field) = self.fields.iter_mut().rfind(|field| !field.is_in_result()) {
            field.instruction += &symbols::shown(text, font.symbols);
            field.font = field.font.or((!text.trim().is_empty()).then_some(font));
        }
    }

    /// The tick or choice of a form's field.
    pub fn fill_field(&mut self, value: Option<String>) {
        if let Some(field) = self.fields.last_mut() {
            field.value = value;
        }
    }

    pub fn begin_result(&mut self) {
        self.fields.last_mut().into_iter().for_each(Field::begin_result);
    }

    pub fn end_field(&mut self, font: Font) {
        let Some(field) = self.fields.pop() else { return };
        let font = field.font.filter(|_| !font.is_left_out()).unwrap_or(font);
        if let Some(text) = field.finish(self.is_margin) {
            self.text(&text, Font { symbols: None, ..font });
        }
    }

    /// Keeps a field that was never closed from swallowing the rest of the document.
    pub fn drop_open_instructions(&mut self) {
        self.fields.retain(Field::is_in_result);
    }

    /// `mark` is the font of the paragraph's end. `count` gives its label, and is called only if the
    /// paragraph takes a number.
    pub fn end_paragraph(
        &mut self,
        layout: Layout,
        mark: Font,
        count: impl FnOnce() -> Option<String>,
    ) {
        let is_blank = !self.has_open_text();
        if mark.is_deleted || mark.is_hidden && is_blank {
            self.line.has_lost_text = false;
            return;
        }
        let mut line = std::mem::take(&mut self.line);
        let label = count().filter(|_| !(is_blank && line.has_lost_text));
        let text = line.runs.take();
        let items = self.tables.open_cell().unwrap_or(&mut self.items);
        if !is_blank || label.is_some() || layout.role == Role::Code {
            let text = if layout.role == Role::Code { text.trim_end() } else { text.trim() };
            items.push(Item::Paragraph(Paragraph {
                text: text.to_owned(),
                label,
                layout,
                size: line.smallest_size.unwrap_or(mark.size),
                is_bold: line.smallest_size.is_some() && !line.has_light_letters,
            }));
        }
        items.append(&mut line.attached);
    }

    pub fn has_open_text(&self) -> bool {
        self.line.has_text
    }

    pub fn end_open_paragraph(&mut self) {
        self.end_paragraph(Layout::default(), Font::default(), || None);
    }

    /// For formats that mark tables paragraph by paragraph: how many enclose the one that ends next.
    pub fn set_table_depth(&mut self, depth: usize) {
        self.tables.set_depth(depth, &mut self.items);
    }

    pub fn end_cell(&mut self) {
        self.end_open_paragraph();
        self.tables.end_cell();
    }

    /// `shapes` has the row's cells without their content.
    pub fn end_row(&mut self, shapes: &[Cell]) {
        self.tables.end_row(shapes);
    }

    pub fn finish(mut self) -> Vec<Item> {
        self.set_table_depth(0);
        self.end_open_paragraph();
        self.items
    }
}

impl Line {
    fn push(&mut self, text: &str, font: Font) {
        let is_smaller = font.size < self.level_size;
        let shift = match font.shift {
            Shift::Level if is_smaller && font.rise >= LEAST_RISE => Shift::Raised,
            Shift::Level if is_smaller && font.rise <= -LEAST_RISE => Shift::Lowered,
            shift => shift,
        };
        let is_struck = font.is_left_out();
        self.has_lost_text |= is_struck;
        self.has_text |= !is_struck && text.contains(|c: char| !c.is_whitespace() && !is_unseen(c));
        if shift == Shift::Level && !is_struck && text.contains(char::is_alphanumeric) {
            self.level_size = font.size;
            self.smallest_size = Some(self.smallest_size.unwrap_or(font.size).min(font.size));
            self.has_light_letters |= !font.is_bold;
        }
        let shown = symbols::shown(text, font.symbols);
        for piece in shown.split(is_unseen) {
            self.runs.push(piece, Look { is_struck, shift });
        }
    }
}

fn is_unseen(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{FEFF}') || c.is_control() && !matches!(c, '\t' | '\n')
}
