//! The paths of an archive's members.

use std::collections::HashMap;

/// What operating systems and programs leave in folders.
const LITTER: &[&str] = &["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".svn"];

/// The paths that are taken, each with the number of its latest copy.
#[derive(Default)]
pub(super) struct Paths(HashMap<String, usize>);

impl Paths {
    pub fn unique(&mut self, path: String) -> String {
        let (stem, extension) = path.split_at(
            path.rfind(['.', '/']).filter(|at| path[*at..].starts_with('.')).unwrap_or(path.len()),
        );
        let mut copy = self.0.get(&path).copied().unwrap_or(1);
        let mut unique = path.clone();
        while self.0.contains_key(&unique) {
            copy += 1;
            unique = format!("{stem} ({copy}){extension}");
        }
        self.0.insert(unique.clone(), 1);
        self.0.insert(path, copy);
        unique
    }
}

/// The [`safe_path`] of each name, in an archive that does not say how they are encoded.
pub(super) fn safe_paths(names: &[Vec<u8>]) -> impl Iterator<Item = Option<String>> {
    // Windows writes names in the system's code page, which is easier to tell from all of them
    // together.
    let local: Vec<&[u8]> =
        names.iter().map(Vec::as_slice).filter(|name| str::from_utf8(name).is_err()).collect();
    // Names are short even so, and Singapore is the region that expects both Chinese code pages.
    let encoding = lorebase_document::likeliest_encoding(&local.join(&b'\n'), Some(b"sg"));
    names.iter().map(move |name| {
        safe_path(&str::from_utf8(name).map_or_else(|_| encoding.decode(name).0, Into::into))
    })
}

/// `None` for litter.
pub(super) fn safe_path(name: &str) -> Option<String> {
    let name = name.replace(char::is_control, "_");
    let parts: Vec<&str> =
        name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "..")).collect();
    let is_litter =
        |part: &&str| LITTER.contains(part) || part.starts_with("._") || part.starts_with("~$");
    (!parts.iter().any(is_litter))
        .then(|| if parts.is_empty() { "unnamed".to_owned() } else { parts.join("/") })
}
