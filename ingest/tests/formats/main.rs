//! Reads files that the tests make, and chunks them, through the crate's public functions.

mod archives;
mod bad_input;
mod chunking;
mod documents;
mod make;
mod sheets;
mod slides;
mod support;
mod text;
mod web_and_mail;
