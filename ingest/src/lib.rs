//! Turns the bytes of a file into blocks with pages and headings, and blocks into chunks.

mod archive;
mod block;
mod budget;
mod chunk;
mod code;
mod decode;
mod extract;
mod faults;
mod front_matter;
mod host;
mod html;
mod json;
mod kind;
mod mail;
mod markdown;
mod ocr;
mod office;
mod options;
mod outcome;
mod outlet;
mod pdf;
mod picture;
mod plain;
mod recording;
mod script;
mod sheet;
mod table;

pub use block::{Block, Content, Place};
pub use chunk::{Chunk, ChunkOptions, Chunker, Span, chunk};
pub use decode::decode;
pub use extract::{extract, extract_text};
pub use host::{Host, ImageTask, Utterance};
pub use options::{Limits, Ocr, Options};
pub use outcome::{Extracted, Failure, FailureCode, Warning};
pub use plain::TextBlocks;
