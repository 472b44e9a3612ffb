//! Finds the tables of a long document that a question calls by their captions.
//!
//! A table's rows seldom have the words of a question on it, and a reranker makes little of them.

use std::collections::BTreeSet;

use lorebase_catalog::{ChunkId, StoredChunk};
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::BETWEEN_CELLS;
use lorebase_indexes::analyser::{self, Kind};

use super::pool::merged;
use super::{Candidate, Gatherer};
use crate::marks::Held;

/// In a shorter document, the recalls reach every table.
const LEAST_CHUNKS: usize = 60;
const LEAST_QUESTION_WORDS: usize = 5;
const LEAST_NAME_WEIGHT: f32 = 0.6;
const LONGEST_CAPTION_BYTES: usize = 160;
const CAPTION_LINES: usize = 3;
const LEAST_ROWS: usize = 4;
const MOST_CHUNKS_OF_A_TABLE: usize = 10;
const MOST_TABLES: usize = 2;
/// How many passages of the search keep their places.
const KEPT: usize = 3;

/// Two words that stand side by side, in either order: "income statement" is a "Statement of Income".
type Pair = [String; 2];

struct Captioned {
    score: f32,
    pairs: BTreeSet<Pair>,
    /// The chunk of the table that has most of the question's words.
    chunk_id: ChunkId,
}

impl Gatherer<'_> {
    /// Returns whether it added any.
    pub(super) async fn add_captioned(&self, ordered: &mut Vec<Candidate>) -> Result<bool> {
        let sought = &self.understood.sought;
        let named = ordered
            .iter()
            .take(2 * KEPT)
            .rev()
            .max_by(|one, other| one.name_weight.total_cmp(&other.name_weight));
        let Some(named) = named
            .filter(|one| {
                one.name_weight >= LEAST_NAME_WEIGHT && sought.words.len() >= LEAST_QUESTION_WORDS
            })
            .cloned()
        else {
            return Ok(false);
        };
        let chunks = self.read(&named.passage).await?;
        if chunks.len() < LEAST_CHUNKS {
            return Ok(false);
        }
        let (question, words, names) =
            (sought.text.clone(), sought.words.clone(), named.names.clone());
        let ids = cpu::run(Urgency::Question, move || {
            best_tables(&chunks, &pairs(&question, &names), &words, &names)
        })
        .await?;
        let base = self.shelves[named.shelf].base;
        let mut passages = self.searcher.catalog.passages(base.generation.id, &ids).await?;
        passages.sort_by_key(|passage| ids.iter().position(|id| *id == passage.chunk.id));
        let added = passages
            .into_iter()
            .filter(|passage| passage.is_live)
            .map(|passage| named.at(passage, &base.name));
        let rest = ordered.split_off(KEPT.min(ordered.len()));
        *ordered = merged(std::mem::take(ordered).into_iter().chain(added).chain(rest));
        Ok(!ids.is_empty())
    }
}

/// Each of them for another part of the question.
fn best_tables(
    chunks: &[StoredChunk],
    asked: &BTreeSet<Pair>,
    words: &BTreeSet<String>,
    names: &Held,
) -> Vec<ChunkId> {
    let mut tables: Vec<_> =
        (0..chunks.len()).filter_map(|at| captioned(chunks, at, asked, words, names)).collect();
    tables.sort_by(|one, other| other.score.total_cmp(&one.score));
    let mut met = BTreeSet::new();
    tables.retain(|table| {
        let is_new = table.pairs.is_disjoint(&met);
        met.extend(table.pairs.iter().filter(|_| is_new).cloned());
        is_new
    });
    tables.into_iter().take(MOST_TABLES).map(|table| table.chunk_id).collect()
}

/// The table that the chunk `at` opens, if its caption has a pair of the question's words.
fn captioned(
    chunks: &[StoredChunk],
    at: usize,
    asked: &BTreeSet<Pair>,
    words: &BTreeSet<String>,
    names: &Held,
) -> Option<Captioned> {
    let chunk = &chunks[at];
    let before = at.checked_sub(1).map(|before| &chunks[before]);
    let opens_page = before.is_none_or(|before| before.span.page != chunk.span.page);
    let headings = chunk
        .heading
        .iter()
        .filter(|heading| before.is_none_or(|before| !before.heading.contains(heading)));
    let lines = chunk.text.lines().filter(|line| !line.is_empty()).take(if opens_page {
        CAPTION_LINES
    } else {
        0
    });
    let captions = headings
        .map(String::as_str)
        .chain(lines.filter_map(|line| line.split(BETWEEN_CELLS).next()));
    let captions = captions.filter(|caption| {
        caption.len() <= LONGEST_CAPTION_BYTES && !caption.ends_with(['.', '。'])
    });
    let pairs: BTreeSet<_> = captions.flat_map(|caption| &pairs(caption, names) & asked).collect();
    if pairs.is_empty() {
        return None;
    }
    let is_of_it = |other: &&StoredChunk| {
        other.span.page == chunk.span.page
            && (other.span.page.is_some() || other.heading == chunk.heading)
    };
    let table: Vec<_> =
        chunks[at..].iter().take(MOST_CHUNKS_OF_A_TABLE).take_while(is_of_it).collect();
    let text: String = table.iter().flat_map(|chunk| [&chunk.text, "\n"]).collect();
    let rows = text.lines().filter(|line| line.contains(BETWEEN_CELLS)).count();
    let in_rows =
        text.lines().filter(|line| line.contains(BETWEEN_CELLS)).map(str::len).sum::<usize>()
            as f32
            / text.len() as f32;
    let share = |chunk: &&StoredChunk| Held::new(&chunk.text).share_of(words);
    let fullest = table.iter().rev().max_by(|one, other| share(one).total_cmp(&share(other)))?;
    let score = pairs.len() as f32 + 2.0 * in_rows + 2.0 * Held::new(&text).share_of(words);
    (rows >= LEAST_ROWS).then_some(Captioned { score, pairs, chunk_id: fullest.id })
}

/// Without numbers and the words of the document's own names.
fn pairs(text: &str, names: &Held) -> BTreeSet<Pair> {
    let words = analyser::terms(text).into_iter().filter(|term| {
        match term.text.strip_suffix(analyser::WORD_MARK) {
            Some(_) => true,
            None => {
                term.kind == Kind::Unit
                    && term.text.starts_with(|letter: char| letter.is_ascii_alphabetic())
            }
        }
    });
    let words: Vec<_> = words
        .map(|term| term.text)
        .filter(|word| !names.has_word(word.trim_end_matches(analyser::WORD_MARK)))
        .collect();
    let sorted = |pair: &[String]| {
        if pair[0] < pair[1] {
            [pair[0].clone(), pair[1].clone()]
        } else {
            [pair[1].clone(), pair[0].clone()]
        }
    };
    words.windows(2).map(sorted).collect()
}
