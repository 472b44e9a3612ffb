//! Holds what a model wrote against the evidence.

pub mod citations;
mod facts;
pub mod grounds;
