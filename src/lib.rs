//! A self-hosted knowledge base that answers with citations, in Chinese and English.
//!
//! The interface is the command line and the HTTP API. `ARCHITECTURE.md` tours the crates.

mod cli;
mod http;
mod mcp;
pub mod service;

pub use cli::run;
