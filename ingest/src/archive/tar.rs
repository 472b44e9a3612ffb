//! Tar archives, and the compressed streams that hold one, or a single file.

use std::io::{Cursor, Read};

use lorebase_document::Failure;
use tar::{Archive, EntryType, Header};

use super::{Unpacker, names};
use crate::budget::Budget;
use crate::faults;

const HEADER_BYTES: usize = 512;

/// The oldest form has no signature, but every form has a checksum.
pub(super) fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(..HEADER_BYTES).filter(|start| start.contains(&0)).is_some_and(|start| {
        let mut header = Header::from_byte_slice(start).clone();
        let written = header.cksum().ok();
        header.set_cksum();
        written == header.cksum().ok()
    })
}

/// `bytes` are paid for, and every member is a part of them.
pub(super) fn unpack(bytes: &[u8], to: &mut Unpacker, budget: &mut Budget) -> Result<(), Failure> {
    let mut archive = Archive::new(Cursor::new(bytes));
    let (mut names, mut contents, mut is_cut_short) = (Vec::new(), Vec::new(), false);
    for entry in archive.entries_with_seek().map_err(|_| faults::damaged("archive"))? {
        let Ok(entry) = entry else {
            is_cut_short = true;
            break;
        };
        let content = match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous if !entry.path_bytes().ends_with(b"/") => {
                let rest = bytes.get(entry.raw_file_position() as usize..).unwrap_or_default();
                rest.get(..entry.size() as usize).ok_or_else(|| faults::damaged("archive"))
            }
            EntryType::GNUSparse => Err(super::unknown_compression()),
            _ => continue,
        };
        budget.spend_members(1)?;
        names.push(entry.path_bytes().into_owned());
        contents.push(content);
    }
    for (path, content) in names::safe_paths(&names).zip(&contents) {
        path.map_or(Ok(()), |path| to.member(&path, content.as_ref().copied(), budget))?;
    }
    // An archive ends with a header of zeros.
    if is_cut_short || !bytes.ends_with(&[0; HEADER_BYTES]) {
        to.cut_short();
    }
    Ok(())
}

pub(super) fn unpack_compressed(
    stream: impl Read,
    name: &str,
    to: &mut Unpacker,
    budget: &mut Budget,
) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    let read = stream.take(budget.bytes_left().saturating_add(1)).read_to_end(&mut bytes);
    budget.spend_bytes(bytes.len() as u64)?;
    if is_tar(&bytes) {
        let skipped = to.skipped.len();
        unpack(&bytes, to, budget)?;
        if read.is_err() && to.skipped.len() == skipped {
            to.cut_short();
        }
        return Ok(());
    }
    read.map_err(|_| faults::damaged("archive"))?;
    budget.spend_members(1)?;
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let path = names::safe_path(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    path.map_or(Ok(()), |path| to.member(&path, Ok(&bytes), budget))
}
