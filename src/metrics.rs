//! SCAFFOLD

/// Records how long a stage of ingestion or of a question took.
pub fn observe(_stage: &'static str, _took: std::time::Duration) {}
