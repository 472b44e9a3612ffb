//! What a model may read of a skill: its instructions, and the text files inside its folder.

use std::path::{Component, Path};

use walkdir::WalkDir;

use super::{MANIFEST, Skill};
use crate::Fault;

const MAX_FILE_BYTES: u64 = 1_000_000;
const FILES_LISTED: usize = 30;

impl Skill {
    /// The body, and the names of the files beside it. It reads the disk.
    pub(crate) fn instructions(&self) -> String {
        let entries = WalkDir::new(&self.folder).min_depth(1).max_depth(3).sort_by_file_name();
        let files: Vec<_> = entries
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry.file_name().as_ref()))
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| {
                Some(entry.path().strip_prefix(&self.folder).ok()?.to_str()?.to_owned())
            })
            .filter(|path| !path.eq_ignore_ascii_case(MANIFEST))
            .take(FILES_LISTED)
            .collect();
        match files.is_empty() {
            true => self.body.clone(),
            false => format!("{}\n\nFiles for read_skill_file: {}", self.body, files.join(", ")),
        }
    }

    /// Links are resolved first, so none leads out of the folder. What lies outside is as good as missing.
    pub(crate) fn file(&self, path: &str) -> Result<String, Fault> {
        let inside = || {
            let is_relative = Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            let folder = self.folder.canonicalize().ok().filter(|_| is_relative)?;
            let file = folder.join(path).canonicalize().ok()?;
            (!is_hidden(file.strip_prefix(&folder).ok()?)).then_some(file)
        };
        read_text(&inside().ok_or_else(|| Fault(format!("this skill has no file `{path}`")))?)
    }
}

pub fn read_text(path: &Path) -> Result<String, Fault> {
    let unreadable = |error| Fault(format!("the file cannot be read: {error}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(Fault(format!("it is not a file of up to {MAX_FILE_BYTES} bytes")));
    }
    let text = lorebase_document::decode(&std::fs::read(path).map_err(unreadable)?, None);
    if text.contains('\0') { Err("the file is not text".into()) } else { Ok(text) }
}

/// Such as `.env` and `.git`.
fn is_hidden(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
}
