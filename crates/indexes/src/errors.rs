//! The engines' errors as the catalogue's.

use lorebase_common::error::Error;

pub fn keyword_failed(error: impl Into<tantivy::TantivyError>) -> Error {
    let error = error.into();
    Error::internal(format_args!("the keyword index failed: {error}"))
}

pub fn vector_failed(error: qdrant_edge::OperationError) -> Error {
    Error::internal(format_args!("the vector index failed: {error}"))
}
