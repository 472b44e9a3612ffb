//! Finds the files under the paths that were given, and names them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::cli::output;

/// The settings file may hold keys.
const LEFT_OUT: &[&str] =
    &["lorebase.toml", "__MACOSX", "Thumbs.db", "desktop.ini", "node_modules"];

pub struct Found {
    pub id: String,
    pub path: PathBuf,
}

/// A file's id is its name, after the folder that was given and those below it.
pub fn files_under(paths: &[PathBuf], data_folder: &Path) -> anyhow::Result<Vec<Found>> {
    let data_folder = data_folder.canonicalize().ok();
    let (mut found, mut paths_by_id) = (Vec::new(), HashMap::new());
    for given in paths {
        let root = fs_err::canonicalize(given)?;
        let name = Path::new(given.file_name().or(root.file_name()).unwrap_or_default());
        let is_wanted = |entry: &DirEntry| {
            Some(entry.path()) != data_folder.as_deref()
                && (entry.depth() == 0 || !is_litter(entry))
        };
        for entry in WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let steps = name.iter().chain(entry.path().strip_prefix(&root)?);
            let id = steps.map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/");
            let id = id.replace(char::is_control, " ");
            if entry.file_type().is_dir() {
                continue;
            }
            if !entry.file_type().is_file() {
                output::warning(&format!("{id} was skipped, since it is a link or a special file"));
                continue;
            }
            match paths_by_id.insert(id.clone(), entry.path().to_owned()) {
                None => found.push(Found { id, path: entry.into_path() }),
                Some(other) if other == entry.path() => {}
                Some(other) => bail!(
                    "{} and {} would both be `{id}`; give a folder that holds both, or rename one",
                    other.display(),
                    entry.path().display()
                ),
            }
        }
    }
    ensure!(!found.is_empty(), "there is no file to add; hidden ones are left out");
    Ok(found)
}

/// Hidden files, Office's lock files and the like.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.') || name.starts_with("~$") || LEFT_OUT.contains(&&*name)
}
