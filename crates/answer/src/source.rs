//! A numbered passage that an answer can draw on.

use std::ops::Range;
use std::sync::Arc;

use lorebase_catalog::{DocumentId, Passage, StoredChunk};
use lorebase_search::{Hit, Place, in_context, overlap};
use serde::Serialize;
use utoipa::ToSchema;

use crate::sentences;

/// A source is widened only as far as a page number still says where it is.
const MOST_PAGES: u32 = 3;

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
    /// Its document's name, date and title, and its headings, each on a line.
    #[serde(skip)]
    pub context: String,
    /// Where each of its chunks starts in its text, and that chunk's place.
    #[serde(skip)]
    pub pieces: Vec<(usize, Place)>,
    /// Whether it was worked out from a table's rows.
    #[serde(skip)]
    pub is_computed: bool,
    /// What an answer with no chat model quotes of it.
    #[serde(skip)]
    pub quotes: Vec<Quote>,
}

/// Where a source lies in the catalog.
#[derive(Debug, Clone)]
pub struct Origin {
    pub document_row: DocumentId,
    /// The numbers of its chunks.
    pub numbers: Range<i64>,
    /// Chunks near it that it may be widened to.
    pub neighbours: Arc<[StoredChunk]>,
}

#[derive(Debug, Clone, Default)]
pub struct Quote {
    pub range: Range<usize>,
    /// For a row, the names of its columns.
    pub columns: Vec<String>,
    /// What stands before it in the answer, such as its date or its heading.
    pub lead: String,
    /// Quotes are ordered by this, and then by their sources.
    pub order: usize,
}

impl From<Range<usize>> for Quote {
    fn from(range: Range<usize>) -> Self {
        Self { range, ..Self::default() }
    }
}

impl Source {
    pub fn new(base: Option<String>, hit: Hit, context: String, origin: Option<Origin>) -> Self {
        let pieces = vec![(0, hit.place.clone())];
        Self { n: 0, base, pieces, hit, origin, context, is_computed: false, quotes: Vec::new() }
    }

    pub fn of_passage(base: &str, passage: &Passage, superseded_by: Option<String>) -> Self {
        let numbers = passage.chunk.number..passage.chunk.number + 1;
        let origin =
            Origin { document_row: passage.document_row, numbers, neighbours: Arc::default() };
        Self::new(
            Some(base.into()),
            Hit::of(passage.clone(), superseded_by),
            in_context(passage, ""),
            Some(origin),
        )
    }

    /// Another part of the same document: chunks that follow one another, of which there is at least one.
    pub fn with_chunks(&self, chunks: &[StoredChunk]) -> Self {
        let first = &chunks[0];
        let mut hit = self.hit.clone();
        (hit.chunk_id, hit.text, hit.place) =
            (first.id.0.to_string(), first.text.clone(), first.span.clone().into());
        let shown = |heading: &[String]| {
            heading
                .iter()
                .filter(|one| **one != self.hit.title)
                .flat_map(|one| [one, "\n"])
                .collect::<String>()
        };
        let label = self.context.strip_suffix(&shown(&hit.heading)).unwrap_or(&self.context);
        let context = format!("{label}{}", shown(&first.heading));
        (hit.heading, hit.also_in) = (first.heading.clone(), Vec::new());
        let origin = self
            .origin
            .clone()
            .map(|origin| Origin { numbers: first.number..first.number + 1, ..origin });
        let mut source = Self::new(self.base.clone(), hit, context, origin);
        chunks[1..].iter().for_each(|chunk| source.append(chunk));
        source
    }

    /// Only this part of its text. It can no longer be widened.
    pub fn narrowed(mut self, range: Range<usize>) -> Self {
        let (first, last) =
            (self.place_of(range.start), self.place_of(range.end.saturating_sub(1)));
        self.pieces.retain(|(start, _)| range.start < *start && *start < range.end);
        self.pieces.iter_mut().for_each(|(start, _)| *start -= range.start);
        self.pieces.insert(0, (0, first.clone()));
        self.hit.place = Place {
            page_end: last.page_end,
            row_end: last.row_end,
            time_end_s: last.time_end_s,
            ..first
        };
        self.gather_figures();
        self.hit.text = self.hit.text[range].into();
        self.origin.iter_mut().for_each(|origin| origin.neighbours = Arc::default());
        self.quotes.clear();
        self
    }

    /// `text` under the source's title and headings, as a model should read it.
    pub fn in_context(&self, text: &str) -> String {
        format!("{}{text}", self.context)
    }

    /// The innermost heading that is not the document's title.
    pub fn section(&self) -> Option<&String> {
        self.hit.heading.last().filter(|heading| **heading != self.hit.title)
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
        let mut wider = self.clone();
        if is_after {
            wider.append(chunk)
        } else {
            wider.prepend(chunk)
        }
        let Place { page, page_end, .. } = wider.hit.place;
        page.zip(page_end)
            .is_none_or(|(first, last)| last.saturating_sub(first) < MOST_PAGES)
            .then_some(wider)
    }

    /// Whether the two share a chunk.
    pub fn meets(&self, other: &Self) -> bool {
        self.origin.as_ref().zip(other.origin.as_ref()).is_some_and(|(one, other)| {
            one.document_row == other.document_row
                && one.numbers.start < other.numbers.end
                && other.numbers.start < one.numbers.end
        })
    }

    pub fn is_of_document(&self, other: &Self) -> bool {
        self.base == other.base && self.hit.document_id == other.hit.document_id
    }

    fn append(&mut self, chunk: &StoredChunk) {
        let (text, whole, place) =
            (&mut self.hit.text, &mut self.hit.place, Place::from(chunk.span.clone()));
        let end = &text[text.floor_char_boundary(text.len().saturating_sub(chunk.text.len()))..];
        let new = chunk.text[overlap(end, &chunk.text)..].trim_start();
        (whole.page_end, whole.row_end, whole.time_end_s) =
            (place.page_end, place.row_end, place.time_end_s);
        self.pieces.push((text.len() + 2, place));
        text.extend(["\n\n", new]);
        self.origin.iter_mut().for_each(|origin| origin.numbers.end = chunk.number + 1);
        self.gather_figures();
    }

    fn prepend(&mut self, chunk: &StoredChunk) {
        let (text, whole, place) =
            (&mut self.hit.text, &mut self.hit.place, Place::from(chunk.span.clone()));
        let new = chunk.text[..chunk.text.len() - overlap(&chunk.text, text)].trim_end();
        (whole.page, whole.row, whole.time_s) = (place.page, place.row, place.time_s);
        let shift = new.len() + 2;
        self.pieces.iter_mut().for_each(|(start, _)| *start += shift);
        self.quotes
            .iter_mut()
            .for_each(|quote| quote.range = quote.range.start + shift..quote.range.end + shift);
        self.pieces.insert(0, (0, place));
        *text = format!("{new}\n\n{text}");
        self.origin.iter_mut().for_each(|origin| origin.numbers.start = chunk.number);
        self.gather_figures();
    }

    /// It names the figures of all its chunks, each once.
    fn gather_figures(&mut self) {
        let named = &mut self.hit.place.figures;
        named.clear();
        for figure in self.pieces.iter().flat_map(|(_, place)| &place.figures) {
            if !named.contains(figure) {
                named.push(figure.clone());
            }
        }
    }
}
