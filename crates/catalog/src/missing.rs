//! The errors for rows that are not there.

use lorebase_common::error::{Code, Error};

pub(super) fn base() -> Error {
    Code::BaseNotFound.because("the base has just been deleted")
}

pub(super) fn document(name: &str) -> Error {
    Code::DocumentNotFound
        .because(format!("this base has no document `{name}`; percent-encode the id in the path"))
}

pub(super) fn source(name: &str) -> Error {
    Code::SourceNotFound.because(format!("this base has no source `{name}`"))
}
