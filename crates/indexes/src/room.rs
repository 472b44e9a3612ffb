//! Refusing work that the disk has no room for.

use std::path::Path;

use lorebase_catalog::free_bytes;
use lorebase_common::error::{Error, Result};

/// The folder need not exist yet.
pub fn require(folder: &Path, bytes: u64) -> Result<()> {
    let existing = folder.ancestors().find(|path| path.exists()).unwrap_or(folder);
    if free_bytes(existing)? < bytes { Err(Error::storage_full()) } else { Ok(()) }
}
