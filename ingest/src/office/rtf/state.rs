//! The formats that hold until the end of their group.

use encoding_rs::{Encoding, WINDOWS_1252};

use super::characters::Coding;
use super::definitions::Definitions;
use crate::marked::Shift;
use crate::office::flow::{Cell, Font, Layout};

const DEFAULT_SIZE: u16 = 24;

#[derive(Clone, Copy)]
pub(super) struct State {
    pub font: Font,
    pub paragraph: ParagraphFormat,
    pub document_encoding: &'static Encoding,
    pub default_face: i32,
    face: Option<i32>,
    /// Whether bytes are marked as single characters, in a document of a double-byte code page.
    is_single_byte: bool,
    stand_ins: usize,
    /// Whether the cells that are defined are those of a table inside another.
    pub defines_inner_row: bool,
    /// Whether this very group is a field.
    pub is_field: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphFormat {
    pub layout: Layout,
    pub list: u32,
    pub list_depth: usize,
    pub table_depth: usize,
}

impl Default for State {
    fn default() -> Self {
        Self {
            font: Font { size: DEFAULT_SIZE, ..Font::default() },
            paragraph: ParagraphFormat::default(),
            document_encoding: WINDOWS_1252,
            default_face: 0,
            face: None,
            is_single_byte: false,
            stand_ins: 1,
            defines_inner_row: false,
            is_field: false,
        }
    }
}

impl State {
    /// That in which a note, box or header starts.
    pub fn afresh(self) -> Self {
        let Self { document_encoding, default_face, stand_ins, .. } = self;
        Self { document_encoding, default_face, stand_ins, ..Self::default() }
    }

    pub fn coding(&self, definitions: &Definitions) -> Coding {
        let face = definitions.faces.get(&self.face.unwrap_or(self.default_face));
        let usual = match self.document_encoding {
            double if self.is_single_byte && !double.is_single_byte() => WINDOWS_1252,
            own => own,
        };
        let encoding = face.and_then(|face| face.encoding).unwrap_or(usual);
        Coding {
            encoding: self.font.symbols.is_none().then_some(encoding),
            stand_ins: self.stand_ins,
        }
    }

    pub fn apply(&mut self, word: &str, number: Option<i32>, definitions: &Definitions) {
        let (is_on, value) = (number != Some(0), number.unwrap_or_default());
        let (font, paragraph) = (&mut self.font, &mut self.paragraph);
        match word {
            "plain" => (self.font, self.face) = (Self::default().font, None),
            "f" => {
                self.face = number;
                font.symbols = definitions.faces.get(&value).and_then(|face| face.symbols);
            }
            "fs" => font.size = value as u16,
            "b" => font.is_bold = is_on,
            "strike" => font.is_struck = is_on,
            "striked" => font.is_doubly_struck = is_on,
            "v" => font.is_hidden = is_on,
            "deleted" | "mvf" => font.is_deleted = is_on,
            "super" if is_on => font.shift = Shift::Raised,
            "sub" if is_on => font.shift = Shift::Lowered,
            "super" | "sub" | "nosupersub" => font.shift = Shift::Level,
            "up" => font.rise = number.unwrap_or(6) as i16,
            "dn" => font.rise = (number.unwrap_or(6) as i16).saturating_neg(),
            "hich" => self.is_single_byte = true,
            "loch" | "dbch" => self.is_single_byte = false,
            "uc" => self.stand_ins = value.max(0) as usize,
            "pard" => *paragraph = ParagraphFormat::default(),
            "s" => {
                paragraph.layout.role = definitions.roles.get(&value).copied().unwrap_or_default()
            }
            "outlinelevel" => paragraph.layout.role.set_outline_level(value as u8),
            "qc" | "ql" | "qr" | "qj" => paragraph.layout.is_centred = word == "qc",
            "ls" => paragraph.list = value.cast_unsigned(),
            "ilvl" => paragraph.list_depth = value.max(0) as usize,
            "intbl" => paragraph.table_depth = paragraph.table_depth.max(1),
            "itap" => paragraph.table_depth = value.max(0) as usize,
            "nesttableprops" => self.defines_inner_row = true,
            _ => {}
        }
    }
}

/// The cells of a row, which hold beyond their group.
#[derive(Default)]
pub(super) struct RowFormat {
    pub cells: Vec<Cell>,
    next: Cell,
}

impl RowFormat {
    pub fn apply(&mut self, word: &str, number: Option<i32>) {
        match word {
            "trowd" => *self = Self::default(),
            "trhdr" => self.next.is_header = true,
            "clvmrg" => self.next.joins_above = true,
            "clmrg" => self.next.joins_left = true,
            "cellx" => {
                let following = Cell { is_header: self.next.is_header, ..Cell::default() };
                let cell = std::mem::replace(&mut self.next, following);
                self.cells.push(Cell { right: number.unwrap_or_default(), ..cell });
            }
            _ => {}
        }
    }
}
