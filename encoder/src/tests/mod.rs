//! Whole models, without a download.

mod bad_files;
mod models;
pub mod plain;
mod toy;
