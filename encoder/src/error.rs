//! The crate's one error.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A model's file that is missing, damaged or of a kind that is not supported.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct Error {
    file: PathBuf,
    cause: String,
}

impl Error {
    pub(crate) fn new(file: &Path, cause: impl Display) -> Self {
        Self { file: file.to_owned(), cause: cause.to_string() }
    }
}
