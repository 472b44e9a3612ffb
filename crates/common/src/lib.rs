//! What every stage needs: settings, errors, thread pools, process limits, HTTP clients and metrics.

pub mod config;
pub mod cpu;
pub mod error;
pub mod metrics;
pub mod outbound;
pub mod process;
