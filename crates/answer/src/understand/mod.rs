//! Makes a question stand alone.

mod carry_over;
pub mod rewrite;
