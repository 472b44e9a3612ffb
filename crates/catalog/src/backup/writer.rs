//! Turns lines into the bytes of a backup.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use lorebase_common::error::{Error, Result};
use serde::Serialize;

use super::rows::Cell;
use super::{Manifest, Mark};

/// The quickest level that codes each block by its own statistics, which takes back what base64 adds.
const COMPRESSION: Compression = Compression::new(2);

#[derive(Serialize)]
#[serde(untagged)]
pub enum Line {
    Manifest(Manifest),
    Mark(Mark),
    Row(Vec<Cell>),
}

/// Its methods block. Each returns the file's next bytes.
pub struct Writer {
    gzip: GzEncoder<Vec<u8>>,
    hasher: blake3::Hasher,
}

impl Writer {
    pub fn new() -> Self {
        Self { gzip: GzEncoder::new(Vec::new(), COMPRESSION), hasher: blake3::Hasher::new() }
    }

    pub fn write(&mut self, lines: &[Line]) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for line in lines {
            serde_json::to_writer(&mut text, line).map_err(Error::internal)?;
            text.push(b'\n');
        }
        self.hasher.update(&text);
        self.gzip.write_all(&text)?;
        Ok(std::mem::take(self.gzip.get_mut()))
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let end = Mark::End { blake3: self.hasher.finalize().to_string() };
        let mut bytes = self.write(&[Line::Mark(end)])?;
        bytes.append(&mut self.gzip.finish()?);
        Ok(bytes)
    }
}
