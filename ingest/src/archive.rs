//! ZIP archives, which are unpacked in memory, one member at a time.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use lorebase_document::{Extracted, Failure, FailureCode, Options, Warning, decode};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::budget::Budget;
use crate::faults;
use crate::kind::{self, Kind};

/// What operating systems and programs leave in folders.
const LITTER: &[&str] = &["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".svn"];
const MOST_WARNINGS: usize = 100;

type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;
type TakeMember<'a> = dyn FnMut(&str, &[u8]) -> Result<(), Failure> + 'a;

/// Gives each member to `take`, those of nested archives too.
pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    budget: &mut Budget,
    take: &mut TakeMember,
) -> Result<Extracted, Failure> {
    let mut unpacker = Unpacker {
        password: options.password.as_deref(),
        take,
        paths: HashSet::new(),
        taken: 0,
        skipped: Vec::new(),
    };
    let zip = ZipArchive::new(Cursor::new(bytes)).map_err(failure)?;
    budget.nested(|budget| unpacker.unpack(zip, "", budget))?;
    let Unpacker { taken, skipped, .. } = unpacker;
    if taken == 0 {
        let empty = || {
            Failure::new(
                FailureCode::Empty,
                "the archive holds no files; check that it is the one you meant",
            )
        };
        return Err(skipped.into_iter().next().map_or_else(empty, |(_, failure)| failure));
    }
    let mut warnings: Vec<Warning> = skipped
        .iter()
        .take(MOST_WARNINGS)
        .map(|(path, failure)| faults::skipped(&format!("`{path}`"), failure))
        .collect();
    if let Some((_, failure)) = skipped.get(MOST_WARNINGS) {
        warnings.push(faults::skipped(
            &format!("a further group of {}", skipped.len() - MOST_WARNINGS),
            failure,
        ));
    }
    Ok(Extracted { warnings, ..Extracted::default() })
}

struct Unpacker<'a, 't> {
    password: Option<&'a str>,
    take: &'a mut TakeMember<'t>,
    paths: HashSet<String>,
    taken: usize,
    skipped: Vec<(String, Failure)>,
}

impl Unpacker<'_, '_> {
    fn unpack(&mut self, mut zip: Zip, prefix: &str, budget: &mut Budget) -> Result<(), Failure> {
        let entries = entries(&mut zip)?;
        budget.spend_members(entries.len())?;
        budget.spend_bytes(entries.iter().fold(0, |sum, entry| entry.size.saturating_add(sum)))?;
        for entry in entries {
            let path = self.unique(format!("{prefix}{}", entry.path));
            match self.inflate(&mut zip, &entry) {
                Ok(bytes) => self.member(path, &bytes, budget)?,
                Err(failure) => self.skipped.push((path, failure)),
            }
        }
        Ok(())
    }

    fn member(&mut self, path: String, bytes: &[u8], budget: &mut Budget) -> Result<(), Failure> {
        if kind::is_zip(bytes) && kind::detect(bytes, &path) == Ok(Kind::Archive) {
            let zip = ZipArchive::new(Cursor::new(bytes)).map_err(failure)?;
            return budget.nested(|budget| self.unpack(zip, &format!("{path}/"), budget));
        }
        self.taken += 1;
        (self.take)(&path, bytes)
    }

    /// Reads no further than the size that was paid for.
    fn inflate(&self, zip: &mut Zip, entry: &Entry) -> Result<Vec<u8>, Failure> {
        let file = match self.password.filter(|_| entry.encrypted) {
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

    fn unique(&mut self, path: String) -> String {
        let (stem, extension) = path.split_at(
            path.rfind(['.', '/']).filter(|at| path[*at..].starts_with('.')).unwrap_or(path.len()),
        );
        let copies = (2..).map(|copy| format!("{stem} ({copy}){extension}"));
        std::iter::once(path.clone())
            .chain(copies)
            .find(|path| self.paths.insert(path.clone()))
            .unwrap_or_default()
    }
}

struct Entry {
    index: usize,
    path: String,
    size: u64,
    encrypted: bool,
}

fn entries(zip: &mut Zip) -> Result<Vec<Entry>, Failure> {
    let mut files = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(failure)?;
        if !file.is_dir() && !file.is_symlink() {
            let entry = Entry {
                index,
                path: String::new(),
                size: file.size(),
                encrypted: file.encrypted(),
            };
            files.push((entry, file.name_raw().to_vec()));
        }
    }
    // Windows writes names in the system's code page, which is easier to tell from all of them
    // together.
    let local: Vec<&[u8]> = files
        .iter()
        .map(|(_, name)| &name[..])
        .filter(|name| str::from_utf8(name).is_err())
        .collect();
    // Names are short even so, and Singapore is the region that expects both Chinese code pages.
    let encoding = lorebase_document::likeliest_encoding(&local.join(&b'\n'), Some(b"sg"));
    let named = |(entry, name): (Entry, Vec<u8>)| {
        let name =
            String::from_utf8(name).unwrap_or_else(|name| decode(name.as_bytes(), Some(encoding)));
        Some(Entry { path: safe_path(&name)?, ..entry })
    };
    Ok(files.into_iter().filter_map(named).collect())
}

/// `None` for litter.
fn safe_path(name: &str) -> Option<String> {
    let name = name.replace(char::is_control, "_");
    let parts: Vec<&str> =
        name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "..")).collect();
    let is_litter =
        |part: &&str| LITTER.contains(part) || part.starts_with("._") || part.starts_with("~$");
    (!parts.iter().any(is_litter))
        .then(|| if parts.is_empty() { "unnamed".to_owned() } else { parts.join("/") })
}

fn failure(error: ZipError) -> Failure {
    match error {
        ZipError::InvalidPassword | ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            Failure::new(
                FailureCode::NeedsPassword,
                "the archive is encrypted; upload it with the right `password`",
            )
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Failure::new(
                FailureCode::UnsupportedFormat,
                "the archive uses AES or a compression other than Deflate; pack it again as a plain ZIP",
            )
        }
        _ => faults::damaged("archive"),
    }
}
