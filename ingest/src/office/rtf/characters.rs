//! Turns RTF's bytes and escapes into text.

use encoding_rs::Encoding;

use super::tokens::{Token, Tokens};

/// Gathers text, since one character may be spread over several tokens.
#[derive(Default)]
pub(super) struct Characters {
    units: Vec<u16>,
    bytes: Vec<u8>,
    /// How many of the next characters only stand in for one in Unicode.
    stand_ins: usize,
}

/// How the text of a group is written.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    /// `None` for a font of symbols, whose bytes are its codes.
    pub encoding: Option<&'static Encoding>,
    pub stand_ins: usize,
}

impl Characters {
    /// Whether `token` was text.
    pub fn push(&mut self, token: Token, coding: Coding) -> bool {
        let bytes = match &token {
            Token::Text(bytes) => *bytes,
            Token::Byte(byte) => std::slice::from_ref(byte),
            Token::Word("u", Some(unit)) => {
                self.decode(coding);
                self.units.push(*unit as u16);
                self.stand_ins = coding.stand_ins;
                return true;
            }
            Token::Word("uc", _) => return false,
            _ => {
                self.stand_ins = 0;
                return false;
            }
        };
        let skipped = self.stand_ins.min(bytes.len());
        self.stand_ins -= skipped;
        self.bytes.extend(&bytes[skipped..]);
        true
    }

    pub fn take(&mut self, coding: Coding) -> String {
        self.decode(coding);
        String::from_utf16_lossy(&std::mem::take(&mut self.units))
    }

    fn decode(&mut self, coding: Coding) {
        match coding.encoding {
            _ if self.bytes.is_empty() => {}
            Some(encoding) => self
                .units
                .extend(encoding.decode_without_bom_handling(&self.bytes).0.encode_utf16()),
            None => self.units.extend(self.bytes.iter().map(|byte| u16::from(*byte))),
        }
        self.bytes.clear();
    }
}

/// The text that a group holds outside any other.
pub(super) fn own_text(group: Tokens, mut coding: Coding) -> String {
    let mut characters = Characters::default();
    for token in group.own() {
        if let Token::Word("uc", Some(count)) = token {
            coding.stand_ins = count.max(0) as usize;
        }
        characters.push(token, coding);
    }
    characters.take(coding)
}

/// The character that a control word stands for.
pub(super) fn named(word: &str) -> Option<&'static str> {
    Some(match word {
        "tab" => "\t",
        "line" | "page" | "column" => "\n",
        "~" => "\u{A0}",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "emspace" | "enspace" | "qmspace" => " ",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => return None,
    })
}

pub(super) fn code_page(number: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(number.try_into().ok()?)
}

/// The encoding of a font's character set, if it has one of its own.
pub(crate) fn character_set(number: i32) -> Option<&'static Encoding> {
    code_page(match number {
        77 => 10_000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
