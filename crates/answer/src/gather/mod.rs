//! Collects the evidence: from the bases, from the question's own document, and from tools.

pub mod attachment;
pub mod retrieve;
pub mod tool_loop;
