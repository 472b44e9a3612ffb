//! Tools, driven by a double of a chat model that follows a script.

mod choosing;
mod documents;
mod http;
mod keys;
mod mcp;
mod rounds;
pub mod script;
mod skills;
