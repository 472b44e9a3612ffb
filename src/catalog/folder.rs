//! The data folder: its format version, its lock, and where things lie in it.

use std::fs::TryLockError;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

/// Raised by every change that an earlier release could not read, a migration included.
const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
const LOCK_FILE: &str = "lock";

/// A data folder that this process alone is using.
pub struct DataFolder {
    path: PathBuf,
    lock: std::fs::File,
}

impl DataFolder {
    /// Creates the folder if need be, and locks it until the value is dropped or the process ends.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let is_new = check_format(path)?;
        fs_err::create_dir_all(path)?;
        let lock = fs_err::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path.join(LOCK_FILE))?
            .into_file();
        match lock.try_lock() {
            Ok(()) => lock.set_len(0)?,
            Err(TryLockError::WouldBlock) => bail!(
                "the data folder {} is in use by another Lorebase{}; use that one, stop it, or give another --data",
                path.display(),
                Self::served_at(path)
                    .map(|address| format!(", serving at {address}"))
                    .unwrap_or_default()
            ),
            Err(TryLockError::Error(error)) => {
                return Err(error).context("cannot lock the data folder");
            }
        }
        if is_new {
            let mut file = tempfile::NamedTempFile::new_in(path)?;
            writeln!(file, "{FORMAT}")?;
            file.as_file().sync_all()?;
            file.persist(path.join(FORMAT_FILE))?;
        }
        Ok(Self { path: std::path::absolute(path)?, lock })
    }

    /// Tells other commands where to find the service.
    pub fn announce(&self, address: &str) -> std::io::Result<()> {
        (&self.lock).write_all(address.as_bytes())
    }

    /// The address of the service that holds the folder at `path`, if one does.
    pub fn served_at(path: &Path) -> Option<String> {
        std::io::read_to_string(held_lock(path)?).ok().filter(|address| !address.is_empty())
    }

    /// Whether a service or a command holds the folder at `path`.
    pub fn is_in_use(path: &Path) -> bool {
        held_lock(path).is_some()
    }

    /// A name for this folder that outlasts restarts.
    pub(super) fn replica(&self) -> std::io::Result<String> {
        let file = self.path.join("replica");
        if fs_err::metadata(&file).map_or(true, |file| file.len() == 0) {
            fs_err::write(&file, uuid::Uuid::new_v4().to_string())?;
        }
        fs_err::read_to_string(file)
    }

    pub fn catalog_file(&self) -> PathBuf {
        self.path.join("catalog.sqlite")
    }

    pub fn indexes(&self) -> PathBuf {
        self.path.join("indexes")
    }
}

fn held_lock(path: &Path) -> Option<std::fs::File> {
    let lock = std::fs::File::open(path.join(LOCK_FILE)).ok()?;
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(lock)
}

/// Returns whether the folder has no format yet. Writes nothing.
fn check_format(path: &Path) -> anyhow::Result<bool> {
    let file = path.join(FORMAT_FILE);
    let text = match fs_err::read_to_string(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        text => text?,
    };
    let found: u32 = text
        .trim()
        .parse()
        .with_context(|| format!("{} holds no format version", file.display()))?;
    if found > FORMAT {
        bail!(
            "the data folder {} has format {found}, from a newer release, and this one reads up to format {FORMAT}; \
             upgrade Lorebase (nothing was changed)",
            path.display()
        );
    }
    Ok(false)
}
