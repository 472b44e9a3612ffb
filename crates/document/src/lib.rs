//! A document as blocks and chunks, and the terms on which a file is read. It knows no file format.

#![warn(missing_docs)]

mod block;
mod chunk;
mod date;
mod decode;
mod host;
mod naming;
mod options;
mod outcome;
mod patterns;
mod region;
pub mod script;
mod sketch;

pub use block::{Block, Content, Place, TextBox};
pub use chunk::{
    BETWEEN_CELLS, Chunk, ChunkOptions, Chunker, Grouping, Span, chunk, embedded_text,
    group_in_line, groupings, join_header,
};
pub use date::{Date, dates};
pub use decode::{decode, likeliest_encoding};
pub use host::{Figure, FigureName, Host, ImageTask, Utterance};
pub use naming::{Names, edition_rank, opening_date};
pub use options::{Limits, Ocr, Options};
pub use outcome::{Extracted, Failure, FailureCode, PageFault, Warning};
pub use region::{Region, RegionCell, RegionContent};
pub use sketch::Sketch;
