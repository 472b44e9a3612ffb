//! A document as blocks and chunks, and the terms on which a file is read. It knows no file format.

#![warn(missing_docs)]

mod block;
mod chunk;
mod decode;
mod host;
mod options;
mod outcome;
pub mod script;

pub use block::{Block, Content, Place};
pub use chunk::{Chunk, ChunkOptions, Chunker, Span, chunk};
pub use decode::{decode, likeliest_encoding};
pub use host::{Host, ImageTask, Utterance};
pub use options::{Limits, Ocr, Options};
pub use outcome::{Extracted, Failure, FailureCode, Warning};
