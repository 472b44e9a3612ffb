//! What the codes in a font's strings mean, and how wide they are.

use std::cell::RefCell;
use std::rc::Rc;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_8, UTF_16BE};
use pdf_oxide::fonts::{FontInfo, MappingProvenance};
use pdf_oxide::object::Object;
use rustc_hash::FxHashMap;

use super::drawing::{Style, UNKNOWN, plain_text};
use super::file::File;
use crate::office::symbols::{self, SymbolFont};

pub(super) struct Font {
    info: FontInfo,
    codes: Codes,
    /// Word gives the glyphs of such a font by their codes, and not by what they show.
    pictures: Option<SymbolFont>,
    pub style: Style,
    /// The height of the type at a nominal size of 1. Only Type 3 fonts choose a scale of their own.
    pub em: f32,
    symbols: RefCell<FxHashMap<u32, Rc<Symbol>>>,
}

/// How a string divides into codes.
#[derive(Clone, Copy)]
enum Codes {
    OneByte,
    TwoBytes,
    /// One of the predefined CJK CMaps, whose codes are those of a common text encoding.
    Encoded(&'static Encoding),
}

pub(super) struct Symbol {
    pub text: String,
    /// At a nominal size of 1.
    pub width: f32,
}

impl Font {
    pub fn load(file: &File, dictionary: &Object) -> Option<Self> {
        let mut info = FontInfo::from_dict(dictionary, &file.document).ok()?;
        let codes = match file.get(dictionary, "Encoding").as_name() {
            _ if info.subtype != "Type0" => Codes::OneByte,
            Some(cmap) => encoding_of(cmap).map_or(Codes::TwoBytes, Codes::Encoded),
            None if info.to_unicode.as_ref().is_some_and(|map| map.code_width() == 1) => {
                Codes::OneByte
            }
            None => Codes::TwoBytes,
        };
        if info.subtype == "Type0" {
            info.default_width = info.cid_default_width;
        }
        let name = info.base_font.to_lowercase();
        let named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let style = Style {
            bold: named(&[
                "bold", "black", "demi", "-medi", "cmbx", "sfbx", "simhei", "fzht", "黑体",
            ]) || info.font_weight.is_some_and(|weight| weight >= 600),
            monospaced: named(&[
                "courier",
                "consol",
                "menlo",
                "monaco",
                "cmtt",
                "sftt",
                "nimbusmon",
                "typewriter",
            ]) || named(&["mono", "code"]) && !named(&["monotype", "unicode"]),
        };
        let widths = info
            .widths
            .iter()
            .flatten()
            .map(|width| width * info.font_matrix_a.abs())
            .filter(|w| *w > 0.0);
        let em = match super::geometry::quantile(widths, 0.5) {
            Some(usual) if info.subtype == "Type3" && !(0.2..1.5).contains(&usual) => usual * 2.0,
            _ => 1.0,
        };
        let pictures = [
            ("wingdings2", SymbolFont::Wingdings2),
            ("wingdings3", SymbolFont::Wingdings3),
            ("wingdings", SymbolFont::Wingdings),
            ("webdings", SymbolFont::Webdings),
            ("symbol", SymbolFont::Symbol),
        ];
        let family = name.rsplit('+').next().unwrap_or_default().replace([' ', '-'], "");
        let pictures =
            pictures.into_iter().find(|(name, _)| family.starts_with(name)).map(|(_, font)| font);
        Some(Self { info, codes, pictures, style, em, symbols: RefCell::default() })
    }

    pub fn is_vertical(&self) -> bool {
        self.info.wmode == 1
    }

    /// The length of the code that `string` starts with.
    pub fn code_length(&self, string: &[u8]) -> usize {
        let length = match (self.codes, string) {
            (Codes::OneByte, _) => 1,
            (Codes::Encoded(encoding), [0xD8..=0xDB, ..]) if encoding == UTF_16BE => 4,
            (Codes::Encoded(encoding), _) if encoding == UTF_16BE => 2,
            (Codes::Encoded(_), [..0x80, ..]) => 1,
            (Codes::Encoded(encoding), [lead, ..]) if encoding == UTF_8 => {
                lead.leading_ones().min(4) as usize
            }
            (Codes::Encoded(encoding), [0xA1..=0xDF, ..]) if encoding == SHIFT_JIS => 1,
            (Codes::Encoded(encoding), [_, b'0'..=b'9', ..]) if encoding == GB18030 => 4,
            _ => 2,
        };
        length.min(string.len())
    }

    pub fn symbol(&self, code: &[u8]) -> Rc<Symbol> {
        let number = code.iter().fold(0, |number, &byte| number << 8 | u32::from(byte));
        let look_up = || {
            let text = self.meaning(code, number).map_or(UNKNOWN.into(), |text| self.shown(&text));
            Rc::new(Symbol { width: self.width(code, number, &text), text })
        };
        self.symbols.borrow_mut().entry(number).or_insert_with(look_up).clone()
    }

    fn shown(&self, text: &str) -> String {
        // Symbol's own encoding is known, so only what is left in the private area needs looking up.
        let font = self
            .pictures
            .filter(|font| *font != SymbolFont::Symbol || text.starts_with(symbols::is_private));
        plain_text(&font.map_or(text.into(), |font| symbols::shown(text, Some(font))))
    }

    fn meaning(&self, code: &[u8], number: u32) -> Option<String> {
        match self.codes {
            Codes::Encoded(encoding) => {
                let mapped = self
                    .info
                    .to_unicode
                    .as_ref()
                    .and_then(|map| Some(map.get()?.get(&number)?.into_owned()));
                mapped.or_else(|| Some(encoding.decode_without_bom_handling(code).0.into_owned()))
            }
            // Nothing in the file says what the glyphs mean, and `pdf_oxide` would take their numbers for Unicode.
            _ if self.info.best_mapping_provenance() == MappingProvenance::Fallback => None,
            Codes::TwoBytes => self.info.char_to_unicode(number),
            Codes::OneByte => {
                // Unicode maps often get ligatures wrong or leave them out, where the glyph's name is right.
                let name =
                    self.info.diff_glyph_names.get(&code[0]).map(|name| name.replace('_', ""));
                let ligature =
                    name.filter(|name| ["ff", "fi", "fl", "ffi", "ffl"].contains(&name.as_str()));
                ligature.or_else(|| self.info.char_to_unicode(number))
            }
        }
    }

    fn width(&self, code: &[u8], number: u32, text: &str) -> f32 {
        match (self.codes, text.as_bytes()) {
            // Widths are listed by CID. Every CJK collection starts with ASCII, and the rest is a full or half em.
            (Codes::Encoded(encoding), [ascii @ b' '..=b'~'])
                if encoding == UTF_16BE || encoding == UTF_8 =>
            {
                let listed = self
                    .info
                    .cid_widths
                    .as_ref()
                    .and_then(|widths| widths.get(&u16::from(ascii - 31)));
                listed.map_or(0.5, |width| width / 1000.0)
            }
            (Codes::Encoded(_), _) if code.len() == 1 => 0.5,
            (Codes::Encoded(_), _) => 1.0,
            _ => self.info.get_glyph_width(number as u16) * self.info.font_matrix_a,
        }
    }
}

fn encoding_of(cmap: &str) -> Option<&'static Encoding> {
    let families = [
        ("UCS2", UTF_16BE),
        ("UTF16", UTF_16BE),
        ("UTF8", UTF_8),
        ("GBK", GB18030),
        ("GB-EUC", GB18030),
        ("GBpc", GB18030),
        ("B5", BIG5),
        ("RKSJ", SHIFT_JIS),
        ("KSC", EUC_KR),
    ];
    let family =
        families.into_iter().find(|(part, _)| cmap.contains(part)).map(|(_, encoding)| encoding);
    family.or(cmap.starts_with("EUC-").then_some(EUC_JP))
}
