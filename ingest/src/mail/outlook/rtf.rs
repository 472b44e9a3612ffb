//! The compressed RTF in which Outlook keeps a body ([MS-OXRTFCP]), and the HTML that it may wrap
//! ([MS-OXRTFEX]).

use std::collections::HashMap;
use std::sync::LazyLock;

use encoding_rs::{Encoding, WINDOWS_1252};
use regex::bytes::Regex;

use crate::office::character_set;

/// What the window holds before the first byte.
const PRELUDE: &[u8; 207] =
    b"{\\rtf1\\ansi\\mac\\deff0\\deftab720{\\fonttbl;}{\\f0\\fnil \\froman \
    \\fswiss \\fmodern \\fscript \\fdecor MS Sans SerifSymbolArialTimes New RomanCourier\
    {\\colortbl\\red0\\green0\\blue0\r\n\\par \\pard\\plain\\f0\\fs20\\b\\i\\u\\tab\\tx";
const WINDOW_BYTES: usize = 4_096;
const DEEPEST_GROUP: usize = 1_000;

/// Up to eight times as long. `None` if it is damaged.
pub(super) fn decompress(stream: &[u8]) -> Option<Vec<u8>> {
    let (header, content) = stream.split_at_checked(16)?;
    let document = match &header[8..12] {
        b"MELA" => content.to_vec(),
        b"LZFu" => expand(content)?,
        _ => return None,
    };
    document.starts_with(b"{\\rtf").then_some(document)
}

/// Each bit of a flag byte announces a literal byte, or a stretch of the window to repeat.
fn expand(content: &[u8]) -> Option<Vec<u8>> {
    let mut written = [&[0; WINDOW_BYTES][..], PRELUDE].concat();
    let mut input = content.iter().copied();
    loop {
        let flags = input.next()?;
        for bit in 0..8 {
            if flags >> bit & 1 == 0 {
                written.push(input.next()?);
                continue;
            }
            let reference = usize::from(u16::from_be_bytes([input.next()?, input.next()?]));
            let distance = (written.len() - (reference >> 4)) % WINDOW_BYTES;
            if distance == 0 {
                return Some(written.split_off(WINDOW_BYTES + PRELUDE.len()));
            }
            for _ in 0..(reference & 0xF) + 2 {
                written.push(written[written.len() - distance]);
            }
        }
    }
}

/// What the body was before Outlook made RTF of it.
pub(super) enum Origin {
    Html,
    Text,
    Rtf,
}

pub(super) fn origin(document: &[u8]) -> Origin {
    let says = |word: &[u8]| document.windows(word.len()).take(200).any(|at| at == word);
    match (says(b"\\fromhtml1"), says(b"\\fromtext")) {
        (true, _) => Origin::Html,
        (_, true) => Origin::Text,
        _ => Origin::Rtf,
    }
}

pub(super) fn html_within(document: &[u8]) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\\[a-zA-Z]+(?:-?\d+)? ?|\\'[[:xdigit:]]{2}|\\.|[{}]|[^\\{}\r\n]+")
            .expect("valid")
    });
    let mut reader = Unwrapper::default();
    let (mut outer, mut too_deep) = (Vec::new(), 0_usize);
    for token in TOKEN.find_iter(document).map(|token| token.as_bytes()) {
        match token {
            b"{" if outer.len() == DEEPEST_GROUP => too_deep += 1,
            b"{" => outer.push(reader.group),
            b"}" if too_deep > 0 => too_deep -= 1,
            b"}" => {
                reader.flush();
                reader.group = outer.pop().unwrap_or_default();
            }
            b"\\*" => reader.group.is_aside = true,
            b"\\~" => reader.write('\u{A0}'),
            b"\\_" => reader.write('-'),
            [b'\\', b'\'', hex @ ..] => {
                let byte = str::from_utf8(hex).ok().and_then(|it| u8::from_str_radix(it, 16).ok());
                reader.text(byte.as_slice());
            }
            [b'\\', sign @ (b'\\' | b'{' | b'}')] => reader.text(&[*sign]),
            [b'\\', word @ ..] => reader.obey(str::from_utf8(word).unwrap_or_default().trim_end()),
            text => reader.text(text),
        }
    }
    reader.flush();
    String::from_utf16_lossy(&reader.html)
}

#[derive(Clone, Copy, Default)]
struct Group {
    /// A table of fonts or the like.
    is_aside: bool,
    /// What only stands in for the HTML, for readers of RTF.
    is_stand_in: bool,
    is_tag: bool,
    font: Option<i32>,
    /// How many bytes follow a Unicode character, for readers that do not know it.
    substitutes: Option<i32>,
}

#[derive(Default)]
struct Unwrapper {
    group: Group,
    code_page: Option<&'static Encoding>,
    fonts: HashMap<Option<i32>, &'static Encoding>,
    substitutes_left: usize,
    /// Bytes in the current font's encoding, of which two may make a character.
    pending: Vec<u8>,
    html: Vec<u16>,
}

impl Unwrapper {
    fn obey(&mut self, word: &str) {
        let name = word.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let number: Option<i32> = word[name.len()..].parse().ok();
        self.flush();
        match name {
            "ansicpg" => self.code_page = number.and_then(|it| codepage::to_encoding(it as u16)),
            "f" => self.group.font = number,
            "fcharset" => {
                self.fonts.extend(number.and_then(character_set).map(|it| (self.group.font, it)))
            }
            "fonttbl" | "colortbl" | "stylesheet" | "pntext" => self.group.is_aside = true,
            "htmltag" => {
                self.group =
                    Group { is_aside: false, is_stand_in: false, is_tag: true, ..self.group }
            }
            "htmlrtf" => self.group.is_stand_in = number != Some(0),
            "uc" => self.group.substitutes = number,
            "u" => {
                self.html.extend(number.filter(|_| self.is_html()).map(|unit| unit as u16));
                self.substitutes_left = self.group.substitutes.unwrap_or(1).max(0) as usize;
            }
            "par" | "line" => self.write('\n'),
            "tab" => self.write('\t'),
            "lquote" => self.write('‘'),
            "rquote" => self.write('’'),
            "ldblquote" => self.write('“'),
            "rdblquote" => self.write('”'),
            "bullet" => self.write('•'),
            "endash" => self.write('–'),
            "emdash" => self.write('—'),
            _ => {}
        }
    }

    fn is_html(&self) -> bool {
        !self.group.is_aside && !self.group.is_stand_in
    }

    fn text(&mut self, bytes: &[u8]) {
        let skipped = self.substitutes_left.min(bytes.len());
        self.substitutes_left -= skipped;
        if self.is_html() {
            self.pending.extend(&bytes[skipped..]);
        }
    }

    fn write(&mut self, character: char) {
        self.flush();
        if self.is_html() {
            self.html.push(character as u16);
        }
    }

    fn flush(&mut self) {
        let of_font = self.fonts.get(&self.group.font).filter(|_| !self.group.is_tag);
        let encoding = of_font.copied().or(self.code_page).unwrap_or(WINDOWS_1252);
        self.html.extend(encoding.decode_without_bom_handling(&self.pending).0.encode_utf16());
        self.pending.clear();
    }
}
