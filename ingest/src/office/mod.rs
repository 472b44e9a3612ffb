//! Documents and slides.

mod book;
pub(crate) mod document;
pub(crate) mod package;
pub(crate) mod slides;
