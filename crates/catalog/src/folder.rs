//! The data folder: its format version, its lock, and where things lie in it.

use std::fs::TryLockError;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use fs_err::os::unix::fs::OpenOptionsExt;

/// Raised by every change that an earlier release could not read, a migration included.
const FORMAT: u32 = 2;
const FORMAT_FILE: &str = "format";
const LOCK_FILE: &str = "lock";
const REPLICA_FILE: &str = "replica";
const KEY_FILE: &str = "secret.key";
const CATALOG_FILE: &str = "catalog.sqlite";
const INDEXES: &str = "indexes";

/// A data folder that this process alone is using.
pub struct DataFolder {
    path: PathBuf,
    lock: std::fs::File,
    /// A name for it that outlasts restarts.
    pub(super) replica: String,
}

impl DataFolder {
    /// Creates the folder if need be, and locks it until the value is dropped or the process ends.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let is_new = read_format(path)?.is_none();
        fs_err::create_dir_all(path)?;
        let lock = fs_err::OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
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
        let replica = read_if_there(&path.join(REPLICA_FILE))?.filter(|name| !name.is_empty());
        let replica = replica.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let folder = Self { path: std::path::absolute(path)?, lock, replica };
        folder.make_private()?;
        if is_new {
            folder.raise_format()?;
        }
        Ok(folder)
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

    /// Whether a service has started on the folder at `path`, whose catalog must then be there.
    pub fn has_been_used(path: &Path) -> bool {
        let has_indexes = |mut entries: std::fs::ReadDir| entries.next().is_some();
        path.join(REPLICA_FILE).exists() || path.join(INDEXES).read_dir().is_ok_and(has_indexes)
    }

    /// For once the catalog is set up, so that a first start that is killed leaves a folder that is still new.
    pub fn mark_used(&self) -> std::io::Result<()> {
        self.write(REPLICA_FILE, &self.replica)
    }

    /// For before the catalog is migrated.
    pub(super) fn raise_format(&self) -> std::io::Result<()> {
        self.write(FORMAT_FILE, &format!("{FORMAT}\n"))
    }

    /// The folder's own key for stored secrets. `new` makes it if there is none.
    pub(super) fn key(&self, new: Option<String>) -> std::io::Result<Option<String>> {
        match (read_if_there(&self.path.join(KEY_FILE))?, new) {
            (None, Some(new)) => self.write(KEY_FILE, &format!("{new}\n")).map(|()| Some(new)),
            (stored, _) => Ok(stored),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn catalog_file(&self) -> PathBuf {
        self.path.join(CATALOG_FILE)
    }

    pub fn indexes(&self) -> PathBuf {
        self.path.join(INDEXES)
    }

    /// Its entries are closed too, since the folder itself may be another user's, or shared like `/tmp`.
    fn make_private(&self) -> std::io::Result<()> {
        const STICKY: u32 = 0o1000;
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(self.indexes())?;
        let is_shared = fs_err::metadata(&self.path)?.permissions().mode() & STICKY != 0;
        let own = [LOCK_FILE, REPLICA_FILE, KEY_FILE, INDEXES].map(String::from);
        let catalog = ["", "-wal", "-shm"].map(|ending| format!("{CATALOG_FILE}{ending}"));
        let entries = own.into_iter().chain(catalog).map(|name| self.path.join(name));
        for path in entries.chain((!is_shared).then(|| self.path.clone())) {
            let Ok(mode) = std::fs::metadata(&path).map(|entry| entry.permissions().mode()) else {
                continue;
            };
            if mode & 0o077 != 0
                && let Err(error) =
                    fs_err::set_permissions(&path, PermissionsExt::from_mode(mode & !0o077))
            {
                tracing::warn!(%error, "other users of this machine can read a part of the data folder");
            }
        }
        Ok(())
    }

    /// Whole or not at all, and for the owner alone. It needs no room if the file has this text.
    fn write(&self, name: &str, text: &str) -> std::io::Result<()> {
        let path = self.path.join(name);
        if read_if_there(&path)?.as_deref() == Some(text) {
            return Ok(());
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        fs_err::File::open(&self.path)?.sync_all()
    }
}

fn read_if_there(file: &Path) -> std::io::Result<Option<String>> {
    match fs_err::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

fn held_lock(path: &Path) -> Option<std::fs::File> {
    let lock = std::fs::File::open(path.join(LOCK_FILE)).ok()?;
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(lock)
}

/// Refuses the format of a newer release. Writes nothing.
fn read_format(path: &Path) -> anyhow::Result<Option<u32>> {
    let file = path.join(FORMAT_FILE);
    let Some(text) = read_if_there(&file)? else { return Ok(None) };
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
    Ok(Some(found))
}
