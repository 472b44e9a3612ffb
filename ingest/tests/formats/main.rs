//! Reads files that the tests make, and chunks them, through the crate's public functions.

mod chunking;
mod support;
mod text;
