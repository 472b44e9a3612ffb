//! Listing and reading a folder, without leaving the roots that the settings name.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use lorebase_catalog::{Stage, StagedFile, check_id};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Error, Result};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;
use walkdir::{DirEntry, WalkDir};

use super::origin::{FileState, Item, Listing, Reading, Stored, check_entries, check_size};
use super::patterns::Patterns;
use super::report::Outcome;

const PIECE_BYTES: u64 = 1 << 20;

/// Its paths are free of links.
pub struct Folder {
    settings: Arc<Settings>,
    source_name: String,
    path: PathBuf,
    roots: Vec<PathBuf>,
    /// It holds every base's text, so it is left out even under a root.
    data_folder: PathBuf,
    patterns: Patterns,
}

impl Folder {
    /// Blocks.
    pub fn open(
        settings: Arc<Settings>,
        source_name: String,
        path: &str,
        include: &[String],
        exclude: &[String],
    ) -> Result<Self> {
        let (patterns, written) = (Patterns::new(include, exclude)?, Path::new(path));
        if !written.is_absolute() || written.components().any(|part| part == Component::ParentDir) {
            return Err(Code::InvalidRequest.because("`path` must be absolute, and without `..`"));
        }
        let named_roots = || settings.sources.roots.0.iter().map(Path::new);
        let roots: Vec<_> = named_roots().filter_map(|root| root.canonicalize().ok()).collect();
        // Whether a path outside the roots exists is none of the caller's business.
        let path = written.canonicalize().map_err(|error| {
            let mut roots = named_roots().chain(roots.iter().map(PathBuf::as_path));
            if roots.any(|root| written.starts_with(root)) { unreadable(error) } else { outside() }
        })?;
        let data_folder = settings.data.canonicalize()?;
        let folder = Self { settings, source_name, path, roots, data_folder, patterns };
        folder.confine(&folder.path)?;
        folder.path.read_dir().map_err(unreadable)?;
        Ok(folder)
    }

    pub async fn list(self: &Arc<Self>) -> Result<Listing> {
        let (folder, dropped) = (self.clone(), CancellationToken::new());
        let _guard = dropped.clone().drop_guard();
        tokio::task::spawn_blocking(move || folder.walk(&dropped)).await?
    }

    pub async fn read(
        self: &Arc<Self>,
        item: &Item,
        stored: Option<Stored<'_>>,
        stage: &mut Stage,
    ) -> Result<Reading> {
        let Some(FileState { stamp, size, .. }) = &item.state else {
            return Err(Error::internal("a file was listed without its state"));
        };
        // A file that was only touched or copied is not written to the catalog again.
        if let Some(stored) = stored.filter(|stored| stored.document.size == *size)
            && (stored.stamp == stamp || self.hash(item).await? == stored.document.hash)
        {
            return Ok(Reading::Read { stamp: stamp.clone(), content: None });
        }
        check_size(&self.settings, *size)?;
        let Some(mut handle) = self.open_file(item).await? else {
            return Ok(Reading::BeingWritten);
        };
        let mut file = StagedFile::default();
        while let Some(piece) = next_piece(&mut handle).await? {
            stage.append(&mut file, &piece).await?;
        }
        let now = handle.get_ref().metadata().await.map_err(unreadable)?;
        if state_of(&now).stamp != *stamp || file.size() != *size {
            return Ok(Reading::BeingWritten);
        }
        let file_name = item.id.rsplit('/').next().unwrap_or_default();
        Ok(Reading::of(stamp.clone(), file_name.into(), file, stored))
    }

    /// Empty if the file has changed since it was listed.
    pub async fn hash(self: &Arc<Self>, item: &Item) -> Result<Vec<u8>> {
        let Some(mut handle) = self.open_file(item).await? else { return Ok(Vec::new()) };
        let mut hasher = Box::new(blake3::Hasher::new());
        while let Some(piece) = next_piece(&mut handle).await? {
            hasher.update(&piece);
        }
        Ok(hasher.finalize().as_bytes().to_vec())
    }

    /// `None` if it is no longer the file that was listed.
    async fn open_file(self: &Arc<Self>, item: &Item) -> Result<Option<Handle>> {
        let Some(listed) = &item.state else { return Ok(None) };
        let (folder, stamp) = (self.clone(), listed.stamp.clone());
        let path = self.path.join(&item.id[self.source_name.len() + 1..]);
        let open = move || -> Result<Option<std::fs::File>> {
            // A link or a pipe may have taken its place since the listing.
            let real = match path.canonicalize() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                real => real.map_err(unreadable)?,
            };
            folder.confine(&real)?;
            let mut options = std::fs::File::options();
            options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
            let file = options.open(real).map_err(unreadable)?;
            let now = file.metadata().map_err(unreadable)?;
            Ok((now.is_file() && state_of(&now).stamp == stamp).then_some(file))
        };
        let file = tokio::task::spawn_blocking(open).await??;
        Ok(file.map(|file| tokio::fs::File::from_std(file).take(listed.size)))
    }

    fn walk(&self, dropped: &CancellationToken) -> Result<Listing> {
        let (mut listing, mut seen) = (Listing::default(), 0);
        let mut entries = WalkDir::new(&self.path)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next().filter(|_| !dropped.is_cancelled()) {
            seen += 1;
            check_entries(&self.settings, seen)?;
            match entry {
                Ok(entry) => {
                    if !self.visit(&entry, &mut listing) && entry.file_type().is_dir() {
                        entries.skip_current_dir();
                    }
                }
                // The folder that the link leads back to is being listed already.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let path = error.path().filter(|path| *path != self.path).map(Path::to_owned);
                    let error =
                        unreadable(error.into_io_error().unwrap_or(io::ErrorKind::Other.into()));
                    // Without a place, any document might be affected.
                    let Some(path) = path else { return Err(error) };
                    if !self.patterns.excludes(self.relative(&path)) {
                        listing.gaps.push((self.id_of(&path), Outcome::Failed, error.into()));
                    }
                }
            }
        }
        Ok(listing)
    }

    /// Returns whether to go into it, if it is a folder.
    fn visit(&self, entry: &DirEntry, listing: &mut Listing) -> bool {
        let (path, relative) = (entry.path(), self.relative(entry.path()));
        let kind = entry.file_type();
        let is_wanted = kind.is_dir() || kind.is_file() && self.patterns.includes(relative);
        if !is_wanted || self.patterns.excludes(relative) {
            return false;
        }
        if entry.path_is_symlink() || kind.is_dir() {
            let real = path.canonicalize().map_err(unreadable);
            if let Err(error) = real.and_then(|real| self.confine(&real)) {
                listing.gaps.push((self.id_of(path), Outcome::Skipped, error.into()));
                return false;
            }
        }
        if kind.is_file() {
            match self.item_at(path) {
                Ok(item) => listing.items.push(item),
                Err(error) => listing.gaps.push((self.id_of(path), Outcome::Failed, error.into())),
            }
        }
        true
    }

    fn item_at(&self, path: &Path) -> Result<Item> {
        let id = self.id_of(path);
        if self.relative(path).to_str().is_none() {
            return Err(Code::InvalidId.because(
                "its path is not in UTF-8; rename it, or mount the share with UTF-8 names",
            ));
        }
        check_id(&id)?;
        Ok(Item { id, state: Some(state_of(&path.metadata().map_err(unreadable)?)) })
    }

    fn confine(&self, real: &Path) -> Result<()> {
        if real.starts_with(&self.data_folder) {
            return Err(Code::SourceNotAllowed.because("the data folder cannot be followed"));
        }
        if self.roots.iter().any(|root| real.starts_with(root)) { Ok(()) } else { Err(outside()) }
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.path).unwrap_or(path)
    }

    fn id_of(&self, path: &Path) -> String {
        format!("{}/{}", self.source_name, self.relative(path).display())
    }
}

type Handle = tokio::io::Take<tokio::fs::File>;

async fn next_piece(handle: &mut Handle) -> Result<Option<Vec<u8>>> {
    let mut piece = Vec::with_capacity(handle.limit().min(PIECE_BYTES) as usize);
    let length = handle.read_buf(&mut piece).await.map_err(unreadable)?;
    Ok((length > 0).then_some(piece))
}

/// No program can set `ctime`, so it also tells of an edit that keeps the size and the date.
fn state_of(file: &Metadata) -> FileState {
    let (size, changed) = (file.len(), file.ctime());
    let (modified, modified_ns, changed_ns) = (file.mtime(), file.mtime_nsec(), file.ctime_nsec());
    let since_1970 = Duration::new(changed.max(0) as u64, changed_ns as u32);
    FileState {
        stamp: format!("{size} {modified}.{modified_ns} {changed}.{changed_ns}"),
        size,
        touched: SystemTime::UNIX_EPOCH.checked_add(since_1970).unwrap_or_else(SystemTime::now),
    }
}

fn outside() -> Error {
    Code::SourceNotAllowed
        .because("the path leads outside `sources.roots` in the settings, or outside the `allowed_folders` that \
         a base's own administrator may follow; the service's administrator can add it there")
}

fn unreadable(error: io::Error) -> Error {
    Code::SourceUnavailable
        .because(format!("the path cannot be read; check that it is mounted and readable: {error}"))
}
