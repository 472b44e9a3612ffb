//! The failures and warnings that several readers give.

use lorebase_document::{Failure, FailureCode, Warning};

pub(crate) fn damaged(what: &str) -> Failure {
    Failure::new(
        FailureCode::Unreadable,
        format!("the {what} is damaged or cut short; download or save it again"),
    )
}

pub(crate) fn unclear_encoding() -> Failure {
    Failure::new(
        FailureCode::Unreadable,
        "the text has a damaged byte or mixes encodings; open it in an editor and save it as UTF-8",
    )
}

pub(crate) fn empty() -> Failure {
    Failure::new(
        FailureCode::Empty,
        "the document holds no text; check that it is the one you meant to upload",
    )
}

pub(crate) fn needs_password(what: &str) -> Failure {
    Failure::new(
        FailureCode::NeedsPassword,
        format!("the {what} is encrypted; upload it with the right `password`"),
    )
}

pub(crate) fn encrypted_office_file() -> Failure {
    let message = "the file is encrypted in a way that `password` cannot open; save a copy without a password, or as DOCX, XLSX or PPTX";
    Failure::new(FailureCode::NeedsPassword, message)
}

pub(crate) fn damaged_characters() -> Warning {
    let message = "some characters are damaged or in another encoding; save the file as UTF-8";
    warning("damaged_characters", message)
}

pub(crate) fn warning(code: &str, message: impl Into<String>) -> Warning {
    Warning { code: code.to_owned(), message: message.into(), pages: Vec::new() }
}

/// Names a part of a file that failed while the rest was read.
pub(crate) fn skipped(part: &str, failure: &Failure) -> Warning {
    let code = serde_json::to_value(failure.code).unwrap_or_default();
    warning(code.as_str().unwrap_or_default(), format!("{part} was not read: {failure}"))
}
