//! A quote from a source, and an answer's text with its quotes.

use std::ops::Range;

use lorebase_search::Place;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::support::Weighing;
use crate::boxes::QuoteBox;
use crate::source::Source;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Citation {
    /// The source's number.
    pub n: usize,
    document_id: String,
    /// The upload that it quotes, as in a hit.
    version: Option<i64>,
    /// The document's date and edition, as in a hit.
    #[serde(default)]
    date: Option<String>,
    #[serde(default)]
    edition: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    /// A literal part of that source's text.
    pub(crate) quote: String,
    /// Where the quote stands in a PDF or a picture; empty for other formats.
    #[serde(default)]
    #[schema(required)]
    pub(crate) boxes: Vec<QuoteBox>,
    /// Where the quote is a row of a table, the names of its columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    /// Whether the source was found to support the sentence that cites it.
    pub verified: bool,
}

/// An answer's text and the citations for its marks.
#[derive(Default)]
pub struct Cited {
    pub text: String,
    pub citations: Vec<Citation>,
    pub unsupported: Vec<String>,
    /// Whether a sentence rests on a tool's result.
    pub has_grounds: bool,
    /// Whether a sentence says that the answer is not known.
    pub disclaims: bool,
    pub weighings: Vec<Weighing>,
}

impl Citation {
    pub fn new(source: &Source, quote: Range<usize>, verified: bool) -> Self {
        let (document_id, place) = (source.hit.document_id.clone(), source.place_of(quote.start));
        let (version, quote) = (source.hit.version, source.hit.text[quote].to_owned());
        let (date, edition) =
            (source.hit.currency.date.map(String::from), source.hit.currency.edition.clone());
        Self {
            n: source.n,
            document_id,
            version,
            date,
            edition,
            place,
            quote,
            boxes: Vec::new(),
            columns: Vec::new(),
            verified,
        }
    }

    pub fn of_row(self, columns: &[String]) -> Self {
        Self { columns: columns.to_vec(), ..self }
    }
}
