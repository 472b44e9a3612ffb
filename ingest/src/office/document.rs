//! Hands a document to the reader of its format.

use anydoc::Format;
use lorebase_document::{Extracted, Failure, Host, Options};

use super::flow::Composer;
use super::{book, doc, docx, odf, rtf, slides, xlsb};
use crate::budget::Budget;

pub(crate) fn read(
    bytes: &[u8],
    format: Format,
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let composer = Composer::new(options, host, budget);
    let flow = match format {
        Format::Docx => docx::read(bytes)?,
        Format::Doc => doc::read(bytes)?,
        Format::Odt => odf::read_text(bytes)?,
        Format::Rtf => rtf::read(bytes)?,
        Format::Epub => return book::read(bytes, composer),
        Format::Odp => {
            return slides::compose(odf::read_slides(bytes)?.into_iter().map(Ok), composer);
        }
        Format::Ppt => return slides::compose(slides::ppt::read(bytes)?.into_iter(), composer),
        _ => xlsb::read(bytes)?,
    };
    composer.document(flow)
}
