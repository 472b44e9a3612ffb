//! ZIP archives.

use std::io::{Cursor, Read};

use lorebase_document::Failure;
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Unpacker, names};
use crate::budget::Budget;
use crate::faults;

type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

struct Entry {
    index: usize,
    size: u64,
    encrypted: bool,
}

pub(super) fn unpack(bytes: &[u8], to: &mut Unpacker, budget: &mut Budget) -> Result<(), Failure> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(failure)?;
    let entries = entries(&mut zip)?;
    budget.spend_members(entries.len())?;
    budget.spend_bytes(entries.iter().fold(0, |sum, (_, entry)| entry.size.saturating_add(sum)))?;
    entries.iter().try_for_each(|(path, entry)| {
        to.member(path, inflate(&mut zip, entry, to.password).as_deref(), budget)
    })
}

fn entries(zip: &mut Zip) -> Result<Vec<(String, Entry)>, Failure> {
    let (mut names, mut entries) = (Vec::new(), Vec::new());
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(failure)?;
        if !file.is_dir() && !file.is_symlink() {
            names.push(file.name_raw().to_vec());
            entries.push(Entry { index, size: file.size(), encrypted: file.encrypted() });
        }
    }
    let named = names::safe_paths(&names).zip(entries);
    Ok(named.filter_map(|(path, entry)| Some((path?, entry))).collect())
}

/// Reads no further than the size that was paid for.
fn inflate(zip: &mut Zip, entry: &Entry, password: Option<&str>) -> Result<Vec<u8>, Failure> {
    let file = match password.filter(|_| entry.encrypted) {
        Some(password) => zip.by_index_decrypt(entry.index, password.as_bytes()),
        None => zip.by_index(entry.index),
    };
    let mut bytes = Vec::new();
    match file.map_err(failure)?.take(entry.size.saturating_add(1)).read_to_end(&mut bytes) {
        Ok(length) if length as u64 == entry.size => Ok(bytes),
        // One wrong password in 256 passes the format's own check.
        _ if entry.encrypted => Err(failure(ZipError::InvalidPassword)),
        _ => Err(faults::damaged("archive")),
    }
}

fn failure(error: ZipError) -> Failure {
    match error {
        ZipError::InvalidPassword | ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            faults::needs_password("archive")
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            super::unknown_compression()
        }
        _ => faults::damaged("archive"),
    }
}
