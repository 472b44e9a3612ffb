//! Reads files that the tests make, and chunks them, through the crate's public functions.

mod archives;
mod bad_input;
mod chunking;
mod documents;
mod encodings;
mod encrypted;
mod make;
mod notebooks;
mod ofd;
mod outlook;
mod sheets;
mod slides;
mod subtitles;
mod support;
mod text;
mod web_and_mail;
