//! Listing and reading a folder, without leaving the roots that the settings name.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::executor::block_on;
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use utoipa::ToSchema;
use walkdir::{DirEntry, WalkDir};

use crate::context::{Roots, unreadable};
use crate::tree::{FileChoice, Tree};
use crate::{Connector, Context, Download, Fetched, GapKind, Item, Listed, Listing, Stored};

const PIECE_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FolderSource {
    /// An absolute path under one of `sources.roots`.
    path: String,
    #[serde(flatten)]
    pub files: FileChoice,
}

pub struct Folder(Arc<Disk>);

/// Its methods block.
struct Disk {
    /// Free of links.
    path: PathBuf,
    roots: Roots,
    tree: Tree,
}

impl Folder {
    pub fn open(context: &Context, spec: FolderSource) -> Result<Self> {
        context.credentials.expect(&[&[]])?;
        let tree = Tree::new(context, &spec.files)?;
        let (roots, path) = Roots::around(&context.settings, Path::new(&spec.path))?;
        path.read_dir().map_err(unreadable)?;
        Ok(Self(Arc::new(Disk { path, roots, tree })))
    }

    /// `None` if it is no longer the file that was listed.
    async fn open_file(&self, item: &Item) -> Result<Option<Handle>> {
        let (disk, path, stamp) = (self.0.clone(), item.handle.clone(), item.stamp.clone());
        let file = tokio::task::spawn_blocking(move || disk.open(&path, stamp)).await??;
        Ok(file.map(|file| tokio::fs::File::from_std(file).take(item.size.unwrap_or_default())))
    }
}

#[async_trait]
impl Connector for Folder {
    async fn list(&self, _: Option<&str>, listing: &Listing) -> Result<Listed> {
        let (disk, listing) = (self.0.clone(), listing.clone());
        tokio::task::spawn_blocking(move || disk.walk(&listing)).await??;
        Ok(Listed::Whole(None))
    }

    async fn fetch(
        &self,
        item: &Item,
        stored: Option<Stored<'_>>,
        download: &mut Download,
    ) -> Result<Fetched> {
        // A file that was only touched or copied is not written to the catalog again.
        if let Some(stored) = stored.filter(|stored| Some(stored.document.size) == item.size)
            && self.hash(item).await?.as_ref() == Some(&stored.document.hash)
        {
            return Ok(Fetched::Same);
        }
        let Some(mut handle) = self.open_file(item).await? else {
            return Ok(Fetched::BeingWritten);
        };
        while let Some(piece) = next_piece(&mut handle).await? {
            download.write(&piece).await?;
        }
        let now = handle.get_ref().metadata().await.map_err(unreadable)?;
        if Some(stamp_of(&now)) != item.stamp || Some(download.size()) != item.size {
            return Ok(Fetched::BeingWritten);
        }
        Ok(Fetched::named(&item.handle))
    }

    async fn hash(&self, item: &Item) -> Result<Option<Vec<u8>>> {
        let Some(mut handle) = self.open_file(item).await? else { return Ok(None) };
        let mut hasher = Box::new(blake3::Hasher::new());
        while let Some(piece) = next_piece(&mut handle).await? {
            hasher.update(&piece);
        }
        Ok(Some(hasher.finalize().as_bytes().to_vec()))
    }
}

impl Disk {
    fn open(&self, path: &str, stamp: Option<String>) -> Result<Option<std::fs::File>> {
        // A link or a pipe may have taken its place since the listing.
        let real = match self.path.join(path).canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            real => real.map_err(unreadable)?,
        };
        self.roots.confine(&real)?;
        let mut options = std::fs::File::options();
        options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let file = options.open(real).map_err(unreadable)?;
        let now = file.metadata().map_err(unreadable)?;
        Ok((now.is_file() && Some(stamp_of(&now)) == stamp).then_some(file))
    }

    fn walk(&self, listing: &Listing) -> Result<()> {
        let mut entries = WalkDir::new(&self.path)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next().filter(|_| !listing.is_abandoned()) {
            listing.count(1)?;
            match entry {
                Ok(entry) => {
                    if !self.visit(&entry, listing)? && entry.file_type().is_dir() {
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
                    if !self.tree.patterns.excludes(self.relative(&path)) {
                        self.gap(listing, &path, GapKind::Failed, error)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns whether to go into it, if it is a folder.
    fn visit(&self, entry: &DirEntry, listing: &Listing) -> Result<bool> {
        let (path, relative) = (entry.path(), self.relative(entry.path()));
        let (kind, patterns) = (entry.file_type(), &self.tree.patterns);
        let is_wanted = kind.is_dir() || kind.is_file() && patterns.includes(relative);
        if !is_wanted || patterns.excludes(relative) {
            return Ok(false);
        }
        if entry.path_is_symlink() || kind.is_dir() {
            let real = path.canonicalize().map_err(unreadable);
            if let Err(error) = real.and_then(|real| self.roots.confine(&real)) {
                self.gap(listing, path, GapKind::Skipped, error)?;
                return Ok(false);
            }
        }
        if kind.is_file() {
            match self.item_at(path) {
                Ok(item) => block_on(listing.add(item))?,
                Err(error) => self.gap(listing, path, GapKind::Failed, error)?,
            }
        }
        Ok(true)
    }

    fn item_at(&self, path: &Path) -> Result<Item> {
        let relative = self.relative(path).to_str().ok_or_else(|| {
            Code::InvalidId
                .because("its path is not in UTF-8; rename it, or mount the share with UTF-8 names")
        })?;
        let file = path.metadata().map_err(unreadable)?;
        let since_1970 = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let touched =
            SystemTime::UNIX_EPOCH.checked_add(since_1970).unwrap_or_else(SystemTime::now);
        Ok(Item {
            stamp: Some(stamp_of(&file)),
            size: Some(file.len()),
            touched: Some(touched),
            ..self.tree.item(relative, None)
        })
    }

    fn gap(&self, listing: &Listing, path: &Path, kind: GapKind, error: Error) -> Result<()> {
        block_on(listing.gap(self.tree.id(&self.relative(path).to_string_lossy()), kind, error))
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.path).unwrap_or(path)
    }
}

type Handle = tokio::io::Take<tokio::fs::File>;

async fn next_piece(handle: &mut Handle) -> Result<Option<Vec<u8>>> {
    let mut piece = Vec::with_capacity(handle.limit().min(PIECE_BYTES) as usize);
    let length = handle.read_buf(&mut piece).await.map_err(unreadable)?;
    Ok((length > 0).then_some(piece))
}

/// No program can set `ctime`, so it also tells of an edit that keeps the size and the date.
fn stamp_of(file: &Metadata) -> String {
    let (size, changed) = (file.len(), file.ctime());
    let (modified, modified_ns, changed_ns) = (file.mtime(), file.mtime_nsec(), file.ctime_nsec());
    format!("{size} {modified}.{modified_ns} {changed}.{changed_ns}")
}
