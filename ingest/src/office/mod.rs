//! Documents and slides.

mod art;
mod binary;
mod book;
mod doc;
pub(crate) mod document;
mod docx;
mod drawing;
mod flow;
mod math;
mod numbering;
pub(crate) mod numerals;
mod odf;

pub(crate) mod package;
mod rtf;
pub(crate) mod slides;
pub(crate) mod symbols;
mod xlsb;
mod xml;

pub(crate) use rtf::character_set;
