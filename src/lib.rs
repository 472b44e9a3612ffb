//! A self-hosted knowledge base that answers with citations, in Chinese and English.
//!
//! The interface is the command line and the HTTP API. `ARCHITECTURE.md` tours the modules.

mod answer;
mod catalog;
mod cli;
mod config;
mod cpu;
mod error;
mod http;
mod index;
mod indexing;
mod metrics;
mod models;
mod outbound;
mod process;
mod search;
mod service;
mod tools;

pub use cli::run;

/// The same cases on every run, so that a property test fails everywhere or nowhere.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
