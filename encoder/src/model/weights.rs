//! Reads tensors from `model.safetensors`.
//!
//! The file is read piece by piece rather than mapped: mapped pages count as resident memory, and a
//! file cut short under a mapping kills the process.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use serde::Deserialize;
use serde_json::Value;

use crate::Error;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// Every model has this tensor, so what precedes it is the prefix of the encoder's tensors.
pub const WORD_TABLE: &str = "embeddings.word_embeddings.weight";

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

#[derive(Clone, Copy)]
enum Encoding {
    F32,
    F16,
    Bf16,
}

impl Encoding {
    fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }
}

/// Rows of `width` values, checked to lie within the file.
#[derive(Clone, Copy)]
pub struct Table {
    pub rows: usize,
    width: usize,
    start: u64,
    encoding: Encoding,
}

pub struct Weights {
    file: File,
    path: PathBuf,
    data: std::ops::Range<u64>,
    entries: HashMap<String, Entry>,
}

impl Weights {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("model.safetensors");
        let damaged = |cause: &dyn Display| Error::new(&path, format!("damaged header: {cause}"));
        let file = File::open(&path).map_err(|cause| Error::new(&path, cause))?;
        let file_bytes = file.metadata().map_err(|cause| Error::new(&path, cause))?.len();
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0).map_err(|cause| damaged(&cause))?;
        let length = u64::from_le_bytes(length);
        if length > MAX_HEADER_BYTES.min(file_bytes) {
            return Err(damaged(&"its length is impossible"));
        }
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, 8).map_err(|cause| damaged(&cause))?;
        let mut header: HashMap<String, Value> =
            serde_json::from_slice(&header).map_err(|cause| damaged(&cause))?;
        header.remove("__metadata__");

        let prefix = header.keys().filter_map(|name| name.strip_suffix(WORD_TABLE)).min();
        let prefix = prefix.unwrap_or_default().to_owned();
        let data = 8 + length..file_bytes;
        let mut entries = HashMap::new();
        for (name, entry) in header {
            let entry = Entry::deserialize(entry).map_err(|cause| damaged(&cause))?;
            if entry.data_offsets.1 > data.end.saturating_sub(data.start) {
                return Err(Error::new(&path, "the file is cut short"));
            }
            let name = name.strip_prefix(&prefix).unwrap_or(&name);
            entries.insert(name.replace(".gamma", ".weight").replace(".beta", ".bias"), entry);
        }
        Ok(Self { file, path, data, entries })
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(&self.path, cause)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Finds a tensor whose rows have `width` values, without reading it.
    pub fn table(&self, name: &str, width: usize) -> Result<Table, Error> {
        let refuse = |cause: &str| self.error(format!("the tensor `{name}` {cause}"));
        let entry = self.entries.get(name).ok_or_else(|| refuse("is missing"))?;
        let encoding = match entry.dtype.as_str() {
            "F32" => Encoding::F32,
            "F16" => Encoding::F16,
            "BF16" => Encoding::Bf16,
            other => return Err(refuse(&format!("is {other}, not F32, F16 or BF16"))),
        };
        let rows = match entry.shape[..] {
            [found] if found == width => 1,
            [rows, found] if rows > 0 && found == width => rows,
            _ => {
                return Err(refuse(&format!(
                    "has the shape {:?}, against config.json",
                    entry.shape
                )));
            }
        };
        let (start, end) = entry.data_offsets;
        let bytes = rows.checked_mul(width).and_then(|values| values.checked_mul(encoding.bytes()));
        if bytes.and_then(|bytes| start.checked_add(bytes as u64)) != Some(end) {
            return Err(refuse("has a size that does not match its shape"));
        }
        Ok(Table { rows, width, start: self.data.start + start, encoding })
    }

    /// Reads a whole tensor.
    pub fn read(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>, Error> {
        let table = self.table(name, width)?;
        if table.rows != rows {
            return Err(
                self.error(format!("the tensor `{name}` has {} rows, not {rows}", table.rows))
            );
        }
        let mut values = vec![0.0; rows * width];
        self.read_rows(table, 0, &mut values)?;
        Ok(values)
    }

    /// Fills `values` from the row `first` on.
    pub fn read_rows(&self, table: Table, first: usize, values: &mut [f32]) -> Result<(), Error> {
        let size = table.encoding.bytes();
        let start = table.start + (first * table.width * size) as u64;
        let length = values.len() * size;
        let bytes = &mut bytemuck::cast_slice_mut(values)[..length];
        self.file.read_exact_at(bytes, start).map_err(|cause| self.error(cause))?;
        match table.encoding {
            Encoding::F32 => {
                values
                    .iter_mut()
                    .for_each(|value| *value = f32::from_le_bytes(value.to_ne_bytes()));
            }
            Encoding::F16 => widen(values, |bytes| f16::from_le_bytes(bytes).to_f32()),
            Encoding::Bf16 => widen(values, |bytes| bf16::from_le_bytes(bytes).to_f32()),
        }
        // A fold, unlike `all`, is vectorised.
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(self.error("a weight is not a finite number"));
        }
        Ok(())
    }
}

/// Converts the 16-bit values at the start of `values`, last first so that none is overwritten.
fn widen(values: &mut [f32], convert: impl Fn([u8; 2]) -> f32) {
    for index in (0..values.len()).rev() {
        values[index] = convert(bytemuck::cast_slice(values)[index]);
    }
}
