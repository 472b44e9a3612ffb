//! The engines' errors as the catalogue's.

use crate::error::Error;

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::internal(format_args!("the keyword index failed: {error}"))
    }
}

impl From<qdrant_edge::OperationError> for Error {
    fn from(error: qdrant_edge::OperationError) -> Self {
        Self::internal(format_args!("the vector index failed: {error}"))
    }
}
