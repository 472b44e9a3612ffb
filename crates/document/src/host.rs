//! What a reader asks of the program around it, since this crate has no network and no database.

use serde::{Deserialize, Serialize};

use crate::{Block, Failure, FailureCode, Region};

/// The program around a reader.
pub trait Host {
    /// Notes that `done` of `total` pages have been read.
    fn progress(&mut self, done: u32, total: u32);

    /// Is offered the blocks so far of a long text. Those that it takes out are not in the
    /// [`Extracted`](crate::Extracted), and come before those that are.
    fn offer_blocks(&mut self, _blocks: &mut Vec<Block>) -> Result<(), Failure> {
        Ok(())
    }

    /// Takes one file of an archive, to be read as a document of its own.
    /// `path` is relative and unique, uses `/`, and holds no control character and no `.` or `..` part.
    fn member(&mut self, path: &str, bytes: &[u8]) -> Result<(), Failure>;

    /// Takes a figure as a PNG or JPEG that the reader has decoded and encoded anew. Returns its
    /// number for [`Place::figures`](crate::Place::figures), or `None` if it is not kept.
    fn figure(&mut self, _figure: &Figure, _picture: &[u8]) -> Result<Option<u32>, Failure> {
        Ok(None)
    }

    /// Shows a PNG to a vision model and returns its reply as Markdown.
    fn read_image(&mut self, png: &[u8], task: ImageTask) -> Result<String, Failure>;

    /// Shows the PNG of a page to a layout server and returns its regions in reading order.
    fn read_layout(&mut self, _png: &[u8]) -> Result<Vec<Region>, Failure> {
        Err(Failure::new(FailureCode::NeedsOcr, "there is no OCR server"))
    }

    /// Turns the speech in a recording into text. `extension` names the container, such as `mp3`.
    fn transcribe(&mut self, audio: &[u8], extension: &str) -> Result<Vec<Utterance>, Failure>;
}

/// What is known of a picture among a document's text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    /// Its caption.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// Its page or slide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
}

/// A figure as a chunk names it. The chunker knows only its number, and whoever kept it adds the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FigureName {
    /// What [`Host::figure`] gave for it.
    pub number: u32,
    /// Follows from its picture, so that it never comes to mean another.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// Its caption and page.
    #[serde(flatten)]
    pub figure: Figure,
}

impl From<u32> for FigureName {
    fn from(number: u32) -> Self {
        Self { number, ..Self::default() }
    }
}

/// What a vision model is to do with a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageTask {
    /// Write out its text.
    Transcribe,
    /// Say what it shows.
    Describe,
}

/// A stretch of speech.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Utterance {
    /// The words.
    pub text: String,
    /// Seconds from the recording's start to the first word, if the model gives times.
    pub start: Option<f64>,
    /// Seconds from the recording's start to the end of the last word.
    pub end: Option<f64>,
}
