//! Turns the bytes of a file into blocks with pages and headings, and blocks into chunks.

mod block;
mod chunk;
mod decode;
mod extract;
mod host;
mod markdown;
mod ocr;
mod options;
mod outcome;
mod pdf;
mod picture;
mod plain;
mod script;

pub use block::{Block, Content, Place};
pub use chunk::{Chunk, ChunkOptions, Span, chunk};
pub use extract::{extract, extract_text};
pub use host::{Host, ImageTask, Utterance};
pub use options::{Limits, Ocr, Options};
pub use outcome::{Extracted, Failure, FailureCode, Warning};
