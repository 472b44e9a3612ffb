//! A numbered passage that an answer can draw on.

use std::ops::Range;

use lorebase_catalog::{DocumentId, StoredChunk};
use lorebase_search::{Hit, Place};
use serde::Serialize;
use utoipa::ToSchema;

use crate::sentences;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Source {
    /// The number in its marks.
    pub n: usize,
    /// Null for a passage of the question's own `document`.
    pub base: Option<String>,
    #[serde(flatten)]
    pub hit: Hit,
    #[serde(skip)]
    pub origin: Option<Origin>,
    /// Its real title and headings, each on a line.
    #[serde(skip)]
    pub context: String,
    /// Where each of its chunks starts in its text, and that chunk's place.
    #[serde(skip)]
    pub pieces: Vec<(usize, Place)>,
    /// Whether a tool worked it out from a table's rows.
    #[serde(skip)]
    pub is_computed: bool,
}

/// Where a source lies in the catalog.
#[derive(Debug, Clone)]
pub struct Origin {
    pub document_row: DocumentId,
    /// The numbers of its chunks.
    pub numbers: Range<i64>,
    /// Chunks near it that it may be widened to.
    pub neighbours: Vec<StoredChunk>,
}

impl Source {
    pub fn new(base: Option<String>, hit: Hit, context: String, origin: Option<Origin>) -> Self {
        let pieces = vec![(0, hit.place.clone())];
        Self { n: 0, base, pieces, hit, origin, context, is_computed: false }
    }

    /// `text` under the source's title and headings, as a model should read it.
    pub fn in_context(&self, text: &str) -> String {
        format!("{}{text}", self.context)
    }

    pub fn sentences(&self) -> Vec<Range<usize>> {
        sentences::split(&self.hit.text)
    }

    /// The place of the chunk that holds this byte of the text.
    pub fn place_of(&self, byte: usize) -> Place {
        self.pieces
            .iter()
            .rfind(|(start, _)| *start <= byte)
            .map_or(&self.hit.place, |(_, place)| place)
            .clone()
    }

    /// The source with one more chunk of its section, before or after it, within three pages.
    pub fn widened(&self, is_after: bool) -> Option<Self> {
        let origin = self.origin.as_ref()?;
        let number = if is_after { origin.numbers.end } else { origin.numbers.start - 1 };
        let chunk = origin
            .neighbours
            .iter()
            .find(|chunk| chunk.number == number && chunk.heading == self.hit.heading)?;
        let (mut wider, place) = (self.clone(), Place::from(chunk.span.clone()));
        let (text, whole) = (&mut wider.hit.text, &mut wider.hit.place);
        if is_after {
            let new = chunk.text[lorebase_search::overlap(text, &chunk.text)..].trim_start();
            (whole.page_end, whole.row_end, whole.time_end_s) =
                (place.page_end, place.row_end, place.time_end_s);
            wider.pieces.push((text.len() + 2, place));
            *text = format!("{text}\n\n{new}");
        } else {
            let new = chunk.text[..chunk.text.len() - lorebase_search::overlap(&chunk.text, text)]
                .trim_end();
            (whole.page, whole.row, whole.time_s) = (place.page, place.row, place.time_s);
            wider.pieces.iter_mut().for_each(|(start, _)| *start += new.len() + 2);
            wider.pieces.insert(0, (0, place));
            *text = format!("{new}\n\n{text}");
        }
        let is_narrow = whole
            .page
            .zip(whole.page_end)
            .is_none_or(|(first, last)| last.saturating_sub(first) < 3);
        wider.origin.as_mut()?.numbers =
            origin.numbers.start.min(number)..origin.numbers.end.max(number + 1);
        is_narrow.then_some(wider)
    }

    /// Whether the two share a chunk.
    pub fn meets(&self, other: &Self) -> bool {
        self.origin.as_ref().zip(other.origin.as_ref()).is_some_and(|(one, other)| {
            one.document_row == other.document_row
                && one.numbers.start < other.numbers.end
                && other.numbers.start < one.numbers.end
        })
    }
}
