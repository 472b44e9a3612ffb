//! Writes the answer: by a chat model, or as quotations.

pub mod extractive;
pub mod generate;
mod parts;
pub mod prompt;
pub mod templates;
mod tool_prompt;
