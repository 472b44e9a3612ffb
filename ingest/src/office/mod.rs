//! Documents and slides.

pub(crate) mod document;
pub(crate) mod package;
pub(crate) mod slides;
