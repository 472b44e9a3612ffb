//! Turns the bytes of a file into blocks with pages and headings, and blocks into chunks.

mod block;
mod host;
mod options;
mod outcome;

pub use block::{Block, Content, Place};
pub use host::{Host, ImageTask, Utterance};
pub use options::{Limits, Ocr, Options};
pub use outcome::{Extracted, Failure, FailureCode, Warning};
