//! Reads the small JSON files of a model's folder.

use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;

/// Reads a file that only some models have.
pub fn read_optional<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Error> {
    match std::fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|cause| Error::new(file, cause)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::new(file, cause)),
    }
}

pub fn read<T: DeserializeOwned>(file: &Path) -> Result<T, Error> {
    let bytes = std::fs::read(file).map_err(|cause| Error::new(file, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::new(file, cause))
}
