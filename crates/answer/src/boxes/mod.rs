//! Where on its page a quote stands.

mod printed;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use lorebase_catalog::{Catalog, DocumentId};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::check::citations::Citation;
use crate::source::Source;
use printed::{Printed, Quoted};

/// A printed line, or a row of a table, that holds a part of a quote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QuoteBox {
    /// As `/pages/N` takes it.
    page: u32,
    /// Left, top, right and bottom, as fractions of the page's image.
    #[schema(min_items = 4, max_items = 4)]
    rect: [f64; 4],
}

/// A citation, by its index, and what finds its quote.
struct Sought {
    index: usize,
    pages: RangeInclusive<u32>,
    quoted: Quoted,
}

/// Gives the citations their boxes. Of each document it reads only the quoted pages, once.
pub async fn add(catalog: &Catalog, citations: &mut [Citation], sources: &[Source]) -> Result<()> {
    let mut by_upload: BTreeMap<(DocumentId, i64), Vec<Sought>> = BTreeMap::new();
    for (index, citation) in citations.iter().enumerate() {
        let source = sources.iter().find(|source| source.n == citation.n && !source.is_computed);
        if let Some(source) = source
            && let (Some(origin), Some(version)) = (&source.origin, source.hit.version)
            && let Some(sought) = Sought::new(index, citation, source)
        {
            by_upload.entry((origin.document_row, version)).or_default().push(sought);
        }
    }
    for ((document_row, version), sought) in by_upload {
        let pages: BTreeSet<u32> = sought.iter().flat_map(|one| one.pages.clone()).collect();
        let blocks = catalog.boxed_blocks(document_row, version, pages).await?;
        if blocks.is_empty() {
            continue;
        }
        let find = move || {
            let boxes = |Sought { index, pages, quoted }| {
                (index, Printed::of(&blocks, pages).boxes_of(&quoted))
            };
            sought.into_iter().map(boxes).collect::<Vec<_>>()
        };
        for (index, boxes) in cpu::run(Urgency::Question, find).await? {
            let boxes = boxes.iter().map(|one| QuoteBox { page: one.page, rect: one.edges() });
            citations[index].boxes = boxes.collect();
        }
    }
    Ok(())
}

impl Sought {
    fn new(index: usize, citation: &Citation, source: &Source) -> Option<Self> {
        let (text, quote) = (&source.hit.text, citation.quote.as_str());
        let chosen = source.quotes.iter().map(|quote| quote.range.start);
        let mut starts = chosen.chain(text.match_indices(quote).map(|(start, _)| start));
        let start = starts.find(|start| {
            text.get(*start..).is_some_and(|rest| rest.starts_with(quote))
                && source.place_of(*start).page == citation.place.page
        })?;
        let end = start + quote.len();
        // A picture file has no page numbers, and is its own first page.
        let first = citation.place.page.unwrap_or(1);
        let last = source.place_of(end.saturating_sub(1)).page_end.unwrap_or(first);
        let heading = source.hit.heading.last().map_or("", String::as_str);
        let quoted = Quoted {
            before: format!("{heading}{}", &text[..start]),
            text: quote.into(),
            after: text[end..].into(),
        };
        Some(Self { index, pages: first..=last, quoted })
    }
}
