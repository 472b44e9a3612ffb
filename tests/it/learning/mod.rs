//! The log of questions, curated answers and corrections.

mod asked;
mod corrections;
mod curated;
