//! What the start of a binary workbook holds for all its sheets.

use encoding_rs::Encoding;
use lorebase_document::Failure;

use super::records::{Record, records};
use super::{BOF, EOF};
use crate::faults;
use crate::marked::{Look, Shift};
use crate::sheet::cells::{Font, Style, Text};
use crate::sheet::damaged;
use crate::sheet::display::Formats;

const DATE_1904: u16 = 0x22;
const FILE_PASS: u16 = 0x2F;
const FONT: u16 = 0x31;
const CODE_PAGE: u16 = 0x42;
const BOUND_SHEET: u16 = 0x85;
const XF: u16 = 0xE0;
const SST: u16 = 0xFC;
const FORMAT: u16 = 0x41E;
/// The version of Excel 97 to 2003.
const BIFF8: u16 = 0x600;

#[derive(Default)]
pub(super) struct Globals {
    /// The code page of a workbook of Excel 95. Later ones hold Unicode.
    pub old_encoding: Option<&'static Encoding>,
    /// The name of each worksheet, and where it starts in the stream.
    pub sheets: Vec<(String, usize)>,
    pub strings: Vec<Text>,
    pub styles: Vec<Style>,
    fonts: Vec<Font>,
    formats: Formats,
    /// The font and the format of each style, which may be defined after it.
    style_ids: Vec<(u16, u16)>,
}

impl Globals {
    pub fn read(stream: &[u8]) -> Result<Self, Failure> {
        let mut records = records(stream);
        let mut first = records.next().filter(|first| first.kind == BOF).ok_or_else(damaged)?;
        let old_encoding = (first.short() != Some(BIFF8)).then_some(encoding_rs::WINDOWS_1252);
        let mut globals = Self { old_encoding, ..Self::default() };
        for record in records.take_while(|record| record.kind != EOF) {
            if record.kind == FILE_PASS {
                return Err(faults::encrypted_office_file());
            }
            // What a damaged record lacks is missed where a cell needs it.
            globals.take(record);
        }
        for (font, format) in std::mem::take(&mut globals.style_ids) {
            let display = globals.formats.display(format.into());
            globals.styles.push(Style { display, font: globals.font(font) });
        }
        Ok(globals)
    }

    /// A text of `length` characters.
    pub fn text(&self, record: &mut Record, length: u16) -> Option<Text> {
        match self.old_encoding {
            Some(encoding) => record.old_text(length, encoding).map(Text::from),
            None => record.text(length, |font| self.font(font).look),
        }
    }

    /// No font has the number 4.
    fn font(&self, number: u16) -> Font {
        let index = if number < 4 { number } else { number - 1 };
        self.fonts.get(usize::from(index)).copied().unwrap_or_default()
    }

    fn take(&mut self, mut record: Record) -> Option<()> {
        match record.kind {
            DATE_1904 => self.formats.from_1904 = record.short()? == 1,
            CODE_PAGE if self.old_encoding.is_some() => {
                self.old_encoding = Some(codepage::to_encoding_no_replacement(record.short()?)?);
            }
            FONT => self.fonts.push(font(record).unwrap_or_default()),
            XF => self.style_ids.push((record.short()?, record.short()?)),
            FORMAT => {
                let id = record.short()?;
                let is_old = self.old_encoding.is_some();
                let length = if is_old { record.byte()?.into() } else { record.short()? };
                let code = self.text(&mut record, length)?.plain;
                self.formats.define(id.into(), code);
            }
            BOUND_SHEET => {
                let (start, [_, kind, length]) = (record.long()?, record.bytes()?);
                let name = self.text(&mut record, length.into())?.plain;
                self.sheets.extend((kind == 0).then_some((name, start as usize)));
            }
            SST => {
                // Some writers miscount the strings, so the counts are passed over.
                record.bytes::<8>()?;
                while let Some(length) = record.short() {
                    self.strings.push(self.text(&mut record, length)?);
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn font(mut record: Record) -> Option<Font> {
    const STRUCK: u8 = 8;
    let [_, _, flags, _, _, _] = record.bytes()?;
    let is_bold = record.short()? >= 600;
    let shift = match record.short()? {
        1 => Shift::Raised,
        2 => Shift::Lowered,
        _ => Shift::Level,
    };
    Some(Font { look: Look { is_struck: flags & STRUCK != 0, shift }, is_bold })
}
