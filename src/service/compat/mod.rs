//! What the protocols of other programs need beyond the REST API.

mod files;
mod inference;
mod plain_answer;
mod stores;

pub use files::*;
pub use plain_answer::*;
pub use stores::*;
