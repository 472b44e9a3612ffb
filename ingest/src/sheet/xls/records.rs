//! The records of a binary workbook, and the kinds of text in them.

use encoding_rs::Encoding;

use crate::marked::Look;
use crate::sheet::cells::Text;

/// Goes on with a record that is too long for one.
const CONTINUE: u16 = 0x3C;

/// A record's data, read from the front. A read past its end gives `None`.
pub(super) struct Record<'a> {
    pub kind: u16,
    part: &'a [u8],
    /// The stream after `part`.
    rest: &'a [u8],
}

/// The records from the start of `stream` up to its end, or to one that is cut short.
pub(super) fn records(mut stream: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let record = first_record(stream)?;
        stream = record.rest;
        Some(record)
    })
}

fn first_record(stream: &[u8]) -> Option<Record<'_>> {
    let (&[a, b, c, d], rest) = stream.split_first_chunk()?;
    let (part, rest) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())?;
    Some(Record { kind: u16::from_le_bytes([a, b]), part, rest })
}

impl Record<'_> {
    /// How many bytes of the stream follow what has been read of it.
    pub fn bytes_after(&self) -> usize {
        self.rest.len()
    }

    /// Moves on to the record that continues this one.
    pub fn go_on(&mut self) -> Option<()> {
        let next = first_record(self.rest).filter(|next| next.kind == CONTINUE)?;
        (self.part, self.rest) = (next.part, next.rest);
        Some(())
    }

    pub fn byte(&mut self) -> Option<u8> {
        while self.part.is_empty() {
            self.go_on()?;
        }
        self.part.split_off_first().copied()
    }

    pub fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.byte()?;
        }
        Some(bytes)
    }

    pub fn short(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn long(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    /// Text of Excel 95, whose `length` counts bytes in the workbook's code page.
    pub fn old_text(&mut self, length: u16, encoding: &'static Encoding) -> Option<String> {
        let bytes: Vec<u8> = (0..length).map(|_| self.byte()).collect::<Option<_>>()?;
        Some(encoding.decode_without_bom_handling(&bytes).0.into_owned())
    }

    /// Text of Excel 97, whose `length` counts UTF-16 units. `look` gives that of a font.
    pub fn text(&mut self, length: u16, look: impl Fn(u16) -> Look) -> Option<Text> {
        const HAS_GUIDE: u8 = 4;
        const HAS_RUNS: u8 = 8;
        let flags = self.byte()?;
        let runs = if flags & HAS_RUNS != 0 { self.short()? } else { 0 };
        let guide_bytes = if flags & HAS_GUIDE != 0 { self.long()? } else { 0 };
        let units = self.units(length, flags)?;
        let (mut text, mut start) = (Text::default(), 0);
        for _ in 0..runs {
            let end = usize::from(self.short()?).clamp(start, units.len());
            text.plain.push_str(&String::from_utf16_lossy(&units[start..end]));
            text.start_part(Some(look(self.short()?)));
            start = end;
        }
        text.plain.push_str(&String::from_utf16_lossy(&units[start..]));
        (0..guide_bytes).try_for_each(|_| self.byte().map(drop))?;
        Some(text)
    }

    /// Each record that continues a text says anew whether its characters take one byte or two.
    fn units(&mut self, length: u16, mut flags: u8) -> Option<Vec<u16>> {
        let mut units = Vec::new();
        while units.len() < length.into() {
            if self.part.is_empty() {
                flags = self.byte()?;
            } else {
                units.push(if flags & 1 == 0 { self.byte()?.into() } else { self.short()? });
            }
        }
        Some(units)
    }
}
