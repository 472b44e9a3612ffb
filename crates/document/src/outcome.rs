//! What comes of reading a file.

use serde::{Deserialize, Serialize};

use crate::Block;

/// Everything that was read from one file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Extracted {
    /// The title that the file gives itself, never its name.
    pub title: Option<String>,
    /// Flat values that the file gives itself: strings, numbers, booleans and lists of strings.
    pub metadata: serde_json::Map<String, serde_json::Value>,
    /// The text. Empty only for an archive.
    pub blocks: Vec<Block>,
    /// What could not be read.
    pub warnings: Vec<Warning>,
}

impl From<Vec<Block>> for Extracted {
    fn from(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }
}

/// A part of a file that could not be read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// A stable name, such as `needs_ocr`.
    pub code: String,
    /// The cause and the remedy.
    pub message: String,
    /// The pages concerned, if the file has pages.
    pub pages: Vec<u32>,
}

/// Why a whole file could not be read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The kind of failure.
    pub code: FailureCode,
    /// The cause and the remedy. It never quotes the file's text.
    pub message: String,
}

impl Failure {
    /// A failure of the given kind.
    pub fn new(code: FailureCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// Why a page could not be drawn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PageFault {
    /// The file is neither a PDF nor a picture.
    NoPages,
    /// The file has no page of that number.
    NoSuchPage {
        /// How many it has.
        pages: u32,
    },
    /// The page is there, but cannot be drawn.
    Damaged,
    /// The file cannot be opened, or the page is past a limit.
    Failed(Failure),
}

impl From<Failure> for PageFault {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// The kinds of failure. Their `snake_case` names are part of the HTTP API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureCode {
    /// The file holds only pictures of text, and there is no OCR.
    NeedsOcr,
    /// The file is encrypted, and the password is missing or wrong.
    NeedsPassword,
    /// The file is a recording, and there is no transcription model.
    NeedsTranscription,
    /// No reader knows this kind of file.
    UnsupportedFormat,
    /// The file is damaged.
    Unreadable,
    /// The file holds no text.
    Empty,
    /// The file is past one of the [`Limits`](crate::Limits).
    TooLarge,
    /// A model that the file needs could not be reached.
    ModelUnavailable,
}
