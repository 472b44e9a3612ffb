//! Turns the bytes of a file into blocks with pages and headings.

#![warn(missing_docs)]

mod archive;
mod block;
mod budget;
mod code;
mod controls;
mod encrypted;
mod extract;
mod faults;
mod front_matter;
mod html;
mod json;
mod kind;
mod mail;
mod markdown;
mod marked;
mod notebook;
mod ocr;
mod ofd;
mod office;
mod outlet;
mod page;
mod pdf;
mod picture;
mod plain;
mod recording;
mod sheet;
mod subtitles;
mod table;
mod unsupported;

pub use extract::{extract, extract_text};
pub use page::draw_page;
pub use plain::TextBlocks;
