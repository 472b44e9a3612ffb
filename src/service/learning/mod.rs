//! Learning from use: the log of questions, and what editors do about it.

mod asked;
mod corrections;
mod curated;
mod insights;
mod suggestions;

pub use asked::*;
pub use corrections::*;
pub use curated::*;
pub use insights::*;
pub use suggestions::*;
