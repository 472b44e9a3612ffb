//! The properties of the messages, recipients and attachments in an MSG file.

use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;

use encoding_rs::{Encoding, UTF_16LE};
use lorebase_document::{Failure, likeliest_encoding};
use office_oxide::cfb::{CfbReader, DirEntry, EntryType};

use crate::budget::Budget;
use crate::faults;

/// The stream that holds all values of up to eight bytes, after a header.
const NUMBERS: &str = "__properties_version1.0";
const ATTACHED_MESSAGE: &str = "__substg1.0_3701000D";
const ENTRY_BYTES: u64 = 128;
const CODE_PAGE: u16 = 0x3FFD;
const LOCALE: u16 = 0x3FF1;
const CODE_PAGE_STRING: u16 = 0x001E;
const UNICODE_STRING: u16 = 0x001F;
const BINARY: u16 = 0x0102;

pub(super) struct Store<'a>(CfbReader<Cursor<&'a [u8]>>);

/// A message, a recipient or an attachment.
pub(super) struct Item {
    /// The storages within it, by name.
    folders: BTreeMap<String, usize>,
    numbers: BTreeMap<u16, u64>,
    /// By property and type.
    streams: BTreeMap<(u16, u16), Vec<u8>>,
    /// That of its message.
    code_page: &'static Encoding,
}

impl<'a> Store<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Failure> {
        let file = CfbReader::new(Cursor::new(bytes)).map_err(|_| damaged())?;
        let used = file.entries().iter().filter(|entry| !entry.name.is_empty());
        let mut links = used.flat_map(|it| [it.left_sibling, it.right_sibling, it.child]);
        let is_cut_short = links.any(|to| to != u32::MAX && to as usize >= file.entries().len());
        if is_cut_short { Err(damaged()) } else { Ok(Self(file)) }
    }

    pub fn root(&mut self, budget: &mut Budget) -> Result<Item, Failure> {
        self.item(0, 32, None, budget)
    }

    /// Those whose names start with `prefix`, in order.
    pub fn children(
        &mut self,
        parent: &Item,
        prefix: &str,
        budget: &mut Budget,
    ) -> Result<Vec<Item>, Failure> {
        let wanted = parent.folders.iter().filter(|(name, _)| name.starts_with(prefix));
        wanted.map(|(_, folder)| self.item(*folder, 8, Some(parent.code_page), budget)).collect()
    }

    /// `None` for any other object.
    pub fn message_within(
        &mut self,
        attachment: &Item,
        budget: &mut Budget,
    ) -> Result<Option<Item>, Failure> {
        let is_message =
            |folder: &&usize| self.entries(**folder).iter().any(|it| it.1.name == NUMBERS);
        let folder = attachment.folders.get(ATTACHED_MESSAGE).filter(is_message);
        folder.map(|folder| self.item(*folder, 24, None, budget)).transpose()
    }

    /// What a storage holds is a tree, which may have loops in a damaged file.
    fn entries(&self, folder: usize) -> Vec<(usize, DirEntry)> {
        let all = self.0.entries();
        let mut pending = Vec::from_iter(all.get(folder).map(|folder| folder.child));
        let (mut seen, mut entries) = (HashSet::new(), Vec::new());
        while let Some(index) = pending.pop().map(|index| index as usize) {
            if let Some(entry) = all.get(index).filter(|_| seen.insert(index)) {
                pending.extend([entry.left_sibling, entry.right_sibling]);
                entries.push((index, entry.clone()));
            }
        }
        entries
    }

    fn item(
        &mut self,
        folder: usize,
        header_bytes: usize,
        code_page: Option<&'static Encoding>,
        budget: &mut Budget,
    ) -> Result<Item, Failure> {
        let (folders, numbers, streams) = Default::default();
        let mut item = Item { folders, numbers, streams, code_page: UTF_16LE };
        for (index, entry) in self.entries(folder) {
            budget.spend_bytes(ENTRY_BYTES)?;
            if entry.entry_type != EntryType::Stream {
                item.folders.insert(entry.name, index);
                continue;
            }
            let read = self.0.read_stream_by_index(index).ok();
            let bytes =
                read.filter(|it| it.len() as u64 == entry.stream_size).ok_or_else(damaged)?;
            budget.spend_bytes(entry.stream_size)?;
            let tag = entry.name.strip_prefix("__substg1.0_");
            if let Some(tag) = tag.and_then(|tag| u32::from_str_radix(tag, 16).ok()) {
                item.streams.insert(((tag >> 16) as u16, tag as u16), bytes);
            } else if entry.name == NUMBERS {
                // Each has a type, a property, four bytes of flags and a value.
                let records = bytes.get(header_bytes..).unwrap_or_default().as_chunks::<16>().0;
                let records = records.iter().map(|record| u128::from_le_bytes(*record));
                item.numbers.extend(records.map(|it| ((it >> 16) as u16, (it >> 64) as u64)));
            }
        }
        let of_locale = || code_page_of(item.number(LOCALE)? as u16);
        item.code_page =
            code_page.or(item.encoding(CODE_PAGE)).or_else(of_locale).unwrap_or_else(|| {
                let strings =
                    item.streams.iter().filter(|((_, kind), _)| *kind == CODE_PAGE_STRING);
                let strings: Vec<_> = strings.map(|(_, bytes)| without_zeros(bytes)).collect();
                likeliest_encoding(&strings.join(&b'\n'), None)
            });
        Ok(item)
    }
}

impl Item {
    /// Above a shorter value, the bits are undefined.
    pub fn number(&self, property: u16) -> Option<u64> {
        self.numbers.get(&property).copied()
    }

    pub fn encoding(&self, property: u16) -> Option<&'static Encoding> {
        codepage::to_encoding_no_replacement(self.number(property)? as u16)
    }

    pub fn bytes(&self, property: u16) -> Option<&[u8]> {
        self.streams.get(&(property, BINARY)).map(Vec::as_slice)
    }

    /// `None` if it is blank.
    pub fn text(&self, property: u16) -> Option<String> {
        let stream = |kind| self.streams.get(&(property, kind));
        let text = match stream(UNICODE_STRING) {
            Some(bytes) => UTF_16LE.decode(bytes).0.trim_end_matches('\0').to_owned(),
            None => self.code_page.decode(without_zeros(stream(CODE_PAGE_STRING)?)).0.into_owned(),
        };
        Some(text).filter(|text| !text.trim().is_empty())
    }

    pub fn texts(&self, properties: &[u16]) -> impl Iterator<Item = String> {
        properties.iter().filter_map(|property| self.text(*property))
    }
}

/// `None` for English too, since it is the language of Outlook in many regions.
fn code_page_of(locale: u16) -> Option<&'static Encoding> {
    codepage::to_encoding(match (locale, locale & 0x3FF) {
        (0x0804 | 0x1004, _) => 936,
        (_, 0x04) => 950,
        (_, 0x11) => 932,
        (_, 0x12) => 949,
        (_, 0x19 | 0x22) => 1251,
        (_, 0x07 | 0x0A | 0x0C | 0x10 | 0x13 | 0x16) => 1252,
        _ => return None,
    })
}

fn without_zeros(string: &[u8]) -> &[u8] {
    string.split(|byte| *byte == 0).next().unwrap_or_default()
}

fn damaged() -> Failure {
    faults::damaged("mail")
}
