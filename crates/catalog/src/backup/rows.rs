//! A table's rows, between the database and the file.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use lorebase_common::error::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use sqlx::Row as _;
use sqlx::any::AnyRow;

use super::tables::{Kind, Table};
use crate::sql;

/// One table's rows of one base, or of the installation.
pub(super) struct Section {
    pub table: &'static Table,
    pub base: Option<String>,
    /// A backup from an earlier release may have fewer than its table. The others take their defaults.
    pub columns: Vec<(&'static str, Kind)>,
}

pub struct Row {
    pub(super) section: Arc<Section>,
    pub(super) cells: Vec<Cell>,
}

/// A null has a type too, since PostgreSQL asks for it.
pub(super) enum Cell {
    Int(Option<i64>),
    Text(Option<String>),
    Blob(Option<Vec<u8>>),
}

impl Row {
    /// Empties what is bulky and bound by no rule, for a restore that is only a trial.
    pub fn hollow(&mut self) {
        const BULK: [&str; 9] = [
            "bytes",
            "blocks",
            "text",
            "vector",
            "question",
            "answer",
            "source",
            "citations",
            "content",
        ];
        for ((name, kind), cell) in self.section.columns.iter().zip(&mut self.cells) {
            match cell {
                _ if !BULK.contains(name) => {}
                Cell::Blob(vector) if *kind == Kind::Vector => *vector = None,
                Cell::Blob(Some(bytes)) => bytes.clear(),
                Cell::Text(Some(text)) => text.clear(),
                _ => {}
            }
        }
    }

    pub(super) fn int(&self, column: &str) -> Option<i64> {
        if let Cell::Int(number) = self.cell(column)? { *number } else { None }
    }

    pub(super) fn text(&self, column: &str) -> Option<String> {
        if let Cell::Text(text) = self.cell(column)? {
            text.as_deref().map(sql::text)
        } else {
            None
        }
    }

    pub(super) fn blob(&self, column: &str) -> Option<Vec<u8>> {
        if let Cell::Blob(bytes) = self.cell(column)? { bytes.clone() } else { None }
    }

    fn cell(&self, column: &str) -> Option<&Cell> {
        self.cells.get(self.section.columns.iter().position(|(name, _)| *name == column)?)
    }
}

impl Cell {
    pub fn from_database(row: &AnyRow, place: usize, kind: Kind) -> Result<Self> {
        Ok(match kind {
            Kind::Id | Kind::Link(_) | Kind::FarDocument | Kind::Int => {
                Self::Int(row.try_get(place)?)
            }
            Kind::Text => Self::Text(row.try_get(place)?),
            Kind::Blob | Kind::Vector => Self::Blob(row.try_get(place)?),
        })
    }

    /// `None` if the value is not of this kind.
    pub fn from_json(value: Value, kind: Kind) -> Option<Self> {
        Some(match (kind, value) {
            (Kind::Link(_) | Kind::Int, Value::Null) => Self::Int(None),
            (Kind::Id | Kind::Link(_) | Kind::FarDocument | Kind::Int, value) => {
                Self::Int(Some(value.as_i64()?))
            }
            (Kind::Text, Value::Null) => Self::Text(None),
            (Kind::Text, Value::String(text)) => Self::Text(Some(text)),
            (Kind::Blob | Kind::Vector, Value::Null) => Self::Blob(None),
            (Kind::Blob | Kind::Vector, Value::String(text)) => {
                Self::Blob(Some(BASE64_STANDARD.decode(text).ok()?))
            }
            _ => return None,
        })
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Text(Some(text)) => text.len(),
            Self::Blob(Some(bytes)) => bytes.len(),
            _ => size_of::<i64>(),
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Blob(bytes) => {
                bytes.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes)).serialize(serializer)
            }
        }
    }
}
