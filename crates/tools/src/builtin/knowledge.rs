//! Searching and reading documents, within the caller's reach.

use std::collections::HashSet;

use lorebase_catalog::{Base, LiveDocument};
use lorebase_search::{Currency, Hit, Place, Query, Report, SearchRequest, Searcher};
use serde::Deserialize;

use crate::{Fault, Output, Passage, Reach};

const HITS: usize = 5;
const MOST_PARTS: i64 = 40;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    document: String,
    part: Option<u32>,
}

/// A document that the caller may read.
pub struct Opened<'a> {
    pub base: &'a Base,
    pub document: LiveDocument,
}

pub async fn search(text: String, searcher: &Searcher, reach: &Reach) -> Result<Output, Fault> {
    let (limits, report) = (&searcher.settings.limits, Report::start());
    let (top_k, scope) = (Some(HITS.min(limits.top_k)), reach.filter.clone());
    let request = SearchRequest { query: text, top_k, scope, ..SearchRequest::default() };
    let mut passages = Vec::new();
    for base in &reach.bases {
        let query = Query::new(request.clone(), &base.vocabulary, limits).await?;
        passages.extend(searcher.find(base, &query, &report).await?.ranked.iter().map(|ranked| {
            Passage {
                base: base.name.clone(),
                document_row: ranked.passage.document_row,
                hit: Hit::new(ranked, &query),
                is_computed: false,
            }
        }));
    }
    passages.sort_by(|one, other| other.hit.score.total_cmp(&one.hit.score));
    let mut seen = HashSet::new();
    passages.retain(|Passage { hit, .. }| {
        seen.insert(lorebase_search::plain_text(&hit.heading, &hit.text))
    });
    passages.truncate(HITS);
    keep_one_page(&mut passages, reach);
    reach.documents.lock().extend(passages.iter().map(|passage| passage.document_row));
    let text = if passages.is_empty() { "Nothing was found." } else { "" };
    Ok(Output { text: text.into(), passages })
}

pub async fn read(reading: Reading, searcher: &Searcher, reach: &Reach) -> Result<Output, Fault> {
    let opened = Opened::find(&reading.document, searcher, reach).await?;
    let first = i64::from(reading.part.unwrap_or(1).max(1));
    let (generation, row) = (opened.base.generation.id, opened.document.row_id);
    let chunks = searcher.catalog.chunks(generation, row, first - 1, MOST_PARTS + 1).await?;
    opened.confirm(searcher).await?;
    let found = chunks.len();
    let mut passages: Vec<_> = (chunks.into_iter().take(MOST_PARTS as usize))
        .map(|chunk| {
            opened.passage(chunk.id.0.to_string(), chunk.text, chunk.heading, chunk.span.into())
        })
        .collect();
    keep_one_page(&mut passages, reach);
    let text = match passages.len() {
        0 => return Err("the document ends before this part".into()),
        shown if shown < found => format!("The document goes on at part {}.", first + shown as i64),
        _ => String::new(),
    };
    Ok(Output { text, passages })
}

fn keep_one_page(passages: &mut Vec<Passage>, reach: &Reach) {
    let mut bytes = 0;
    let fitting = passages.iter().take_while(|Passage { hit, .. }| {
        bytes +=
            hit.title.len() + hit.document_id.len() + hit.heading.concat().len() + hit.text.len();
        bytes <= reach.page_bytes
    });
    passages.truncate(fitting.count().max(1));
}

impl<'a> Opened<'a> {
    /// A document beyond the caller's filter is as good as missing.
    pub async fn find(label: &str, searcher: &Searcher, reach: &'a Reach) -> Result<Self, Fault> {
        let in_named_base =
            reach.bases.iter().skip(1).filter_map(|base| {
                Some((base, label.strip_prefix(&base.name)?.strip_prefix(':')?))
            });
        let places: Vec<_> =
            in_named_base.chain(reach.bases.iter().map(|base| (base, label))).collect();
        for (base, id) in places {
            if let Some(document) = searcher.catalog.live_document(base, id).await?
                && reach.filter.as_ref().is_none_or(|filter| filter.matches(id, &document.metadata))
            {
                reach.documents.lock().insert(document.row_id);
                return Ok(Self { base, document });
            }
        }
        Err(Fault(format!(
            "there is no document `{label}`; each passage names its document, and search_knowledge finds more"
        )))
    }

    /// Whether what was read since it was found is all of that version.
    pub async fn confirm(&self, searcher: &Searcher) -> Result<(), Fault> {
        match searcher.catalog.live_document(self.base, &self.document.id).await? {
            Some(now) if now.version_id == self.document.version_id => Ok(()),
            _ => Err("the document was replaced or deleted while it was being read".into()),
        }
    }

    pub fn passage(
        &self,
        chunk_id: String,
        text: String,
        heading: Vec<String>,
        place: Place,
    ) -> Passage {
        let LiveDocument { row_id, id, version, title, metadata, dating, .. } = &self.document;
        let hit = Hit {
            document_id: id.clone(),
            document_row: *row_id,
            version: Some(*version),
            chunk_id,
            title: title.clone(),
            text,
            heading,
            place,
            metadata: metadata.all.clone(),
            curated: metadata.curated,
            currency: Currency::new(dating, None),
            score: 1.0,
            also_in: Vec::new(),
            explain: None,
        };
        Passage { base: self.base.name.clone(), document_row: *row_id, hit, is_computed: false }
    }
}
