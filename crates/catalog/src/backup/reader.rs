//! Reads and checks a backup, whatever its size, a few megabytes at a time.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use lorebase_common::error::{Code, Error, Result};
use serde_json::Value;

use super::rows::{Cell, Row, Section};
use super::tables::{Part, TABLES};
use super::{BATCH_BYTES, BATCH_ROWS, FORMAT, Manifest, Mark};

const FIRST_BYTES: &[u8] = br#"{"lorebase_backup":"#;
/// Neither database holds a longer value.
const MAX_LINE_BYTES: u64 = 1 << 30;

/// Its methods block. Nothing that it gives is sure to be sound before `next_rows` has given `None`.
pub struct BackupReader<R> {
    pub manifest: Manifest,
    text: BufReader<MultiGzDecoder<R>>,
    hasher: blake3::Hasher,
    section: Option<Arc<Section>>,
    has_ended: bool,
}

impl<R: Read> BackupReader<R> {
    pub fn open(file: R) -> Result<Self> {
        let mut text = BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file));
        let mut line = vec![0; FIRST_BYTES.len()];
        match text.read_exact(&mut line).map_err(unreadable) {
            Ok(()) if line == FIRST_BYTES => line.append(&mut read_line(&mut text)?),
            Err(error) if error.code != Code::InvalidBackup => return Err(error),
            _ => {
                return Err(Code::InvalidBackup.because(
                    "this is not a backup, or its start is damaged; give a file that `lorebase backup` wrote",
                ));
            }
        }
        let manifest: Value = serde_json::from_slice(&line).map_err(|_| damaged())?;
        if let Some(format) = manifest["lorebase_backup"].as_u64().filter(|n| *n > FORMAT.into()) {
            return Err(Code::InvalidBackup.because(format!(
                "the backup has format {format}, from a newer release, and this one reads up to format {FORMAT}; \
                 upgrade Lorebase"
            )));
        }
        let manifest = serde_json::from_value(manifest).map_err(|_| damaged())?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&line);
        Ok(Self { manifest, text, hasher, section: None, has_ended: false })
    }

    /// Checks the form and the hash of the whole file, but not what its rows say.
    pub fn read_through(file: R) -> Result<()> {
        let mut reader = Self::open(file)?;
        while reader.next_rows()?.is_some() {}
        Ok(())
    }

    /// As many rows as one short transaction can write.
    pub fn next_rows(&mut self) -> Result<Option<Vec<Row>>> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while !self.has_ended && rows.len() < BATCH_ROWS && bytes < BATCH_BYTES {
            let line = read_line(&mut self.text)?;
            if line.starts_with(b"[") {
                rows.push(self.row(&line).ok_or_else(damaged)?);
            } else {
                self.follow(serde_json::from_slice(&line).map_err(|_| damaged())?)?;
            }
            self.hasher.update(&line);
            bytes += line.len();
        }
        Ok((!self.has_ended || !rows.is_empty()).then_some(rows))
    }

    fn follow(&mut self, mark: Mark) -> Result<()> {
        match mark {
            Mark::Table { table, base, columns } => {
                let section = self.section(&table, base, &columns).ok_or_else(damaged)?;
                self.section = Some(Arc::new(section));
            }
            Mark::End { blake3 } => {
                // Reading on makes gzip check its own sum.
                let is_last = self.text.fill_buf().map_err(unreadable)?.is_empty();
                if !is_last || blake3 != self.hasher.finalize().to_string() {
                    return Err(damaged());
                }
                self.has_ended = true;
            }
        }
        Ok(())
    }

    /// Only names from `TABLES` get as far as a statement.
    fn section(&self, table: &str, base: Option<String>, columns: &[String]) -> Option<Section> {
        let table = TABLES.iter().find(|known| known.name == table)?;
        let known = |name: &String| table.columns.iter().find(|known| known.0 == name).copied();
        let columns: Vec<_> = columns.iter().map(known).collect::<Option<_>>()?;
        let are_distinct = (0..columns.len()).all(|n| !columns[..n].contains(&columns[n]));
        let is_listed = |name: &String| self.manifest.bases.iter().any(|base| base.name == *name);
        let has_its_owner = match table.part {
            Part::Base => base.as_ref().is_some_and(is_listed),
            Part::Installation => base.is_none(),
        };
        (are_distinct && has_its_owner).then_some(Section { table, base, columns })
    }

    fn row(&self, line: &[u8]) -> Option<Row> {
        let section = self.section.clone()?;
        let values: Vec<Value> = serde_json::from_slice(line).ok()?;
        if values.len() != section.columns.len() {
            return None;
        }
        let cells = values.into_iter().zip(&section.columns);
        let cells = cells.map(|(value, (_, kind))| Cell::from_json(value, *kind));
        Some(Row { cells: cells.collect::<Option<_>>()?, section })
    }
}

fn read_line(text: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    text.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?;
    if line.ends_with(b"\n") { Ok(line) } else { Err(cut_short()) }
}

fn unreadable(error: std::io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(of_the_source) => of_the_source,
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => cut_short(),
        Err(error) if error.kind() == ErrorKind::InvalidInput => damaged(),
        Err(error) => error.into(),
    }
}

fn cut_short() -> Error {
    Code::InvalidBackup
        .because("the backup ends too early; copy the whole file again, or use another")
}

pub(super) fn damaged() -> Error {
    Code::InvalidBackup.because("the backup is damaged; copy it again, or use another")
}
