//! The keyword index: its schema, and writing to it.

mod files;
mod naming;
mod query;
mod spelling;
mod writer;

use std::path::{Path, PathBuf};

use lorebase_catalog::{DocumentId, Indexable};
use lorebase_common::error::{Error, Result};
use parking_lot::Mutex;
use tantivy::directory::MmapDirectory;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{IndexReader, ReloadPolicy, TantivyDocument, Term};

pub use naming::{NameRecall, name_terms};
pub use query::{KeywordQuery, KeywordRecall};

use super::facets::Facets;
use super::{Entry, Index, Purge, analyser};
use crate::errors::keyword_failed;

/// Names the schema and the analyser: under a new name, every keyword index is rebuilt.
pub const FOLDER: &str = "keyword-2";
/// What earlier releases left. It may hold the text of documents that have since been deleted.
pub const OUTDATED_FOLDERS: [&str; 1] = ["keyword-1"];
const CHUNK_FIELD: &str = "chunk";
const ANALYSER: &str = "lorebase";

pub struct KeywordIndex {
    reader: IndexReader,
    text: Field,
    /// Units as they were written, with positions, for phrases.
    literal: Field,
    /// The terms of a document's names. Only its first chunk has them.
    names: Field,
    facets: Field,
    chunk: Field,
    document: Field,
    folder: PathBuf,
    index: tantivy::Index,
    writer: Mutex<Option<writer::Writer>>,
}

impl Index for KeywordIndex {
    const WANTS_VECTORS: bool = false;
    const ROOM: u64 = 2_000_000;

    fn open(folder: &Path) -> Result<(Self, i64)> {
        let mut schema = Schema::builder();
        let indexed = |tokenizer, record| {
            let indexing =
                TextFieldIndexing::default().set_tokenizer(tokenizer).set_index_option(record);
            TextOptions::default().set_indexing_options(indexing)
        };
        let text = schema.add_text_field("text", indexed(ANALYSER, IndexRecordOption::WithFreqs));
        let literal = schema.add_text_field(
            "literal",
            indexed("whitespace", IndexRecordOption::WithFreqsAndPositions),
        );
        let names =
            schema.add_text_field("names", indexed("whitespace", IndexRecordOption::WithFreqs));
        let facets = schema.add_text_field("facets", STRING);
        let chunk = schema.add_i64_field(CHUNK_FIELD, FAST);
        let document = schema.add_i64_field("document", INDEXED);

        fs_err::create_dir_all(folder)?;
        let directory = MmapDirectory::open(folder).map_err(keyword_failed)?;
        let index =
            tantivy::Index::open_or_create(directory, schema.build()).map_err(keyword_failed)?;
        index.tokenizers().register(ANALYSER, Analyser);
        let position = index
            .load_metas()
            .map_err(keyword_failed)?
            .payload
            .map_or(Ok(0), |payload| payload.parse())
            .map_err(Error::internal)?;
        let reader = index
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()
            .map_err(keyword_failed)?;
        Ok((
            Self {
                reader,
                text,
                literal,
                names,
                facets,
                chunk,
                document,
                folder: folder.into(),
                index,
                writer: Mutex::default(),
            },
            position,
        ))
    }

    fn begin(&self, document_ids: &[DocumentId]) -> Result<()> {
        let writer = self.writer()?;
        for id in document_ids {
            writer.delete_term(Term::from_field_i64(self.document, id.0));
        }
        Ok(())
    }

    fn add(&self, chunks: Vec<Indexable>) -> Result<()> {
        let writer = self.writer()?;
        for Indexable { chunk_id, source, is_first, heading, text, .. } in chunks {
            let mut entry = TantivyDocument::new();
            entry.add_i64(self.chunk, chunk_id.0);
            entry.add_i64(self.document, source.document_id.0);
            let headings =
                heading.iter().filter(|heading| source.titles().all(|title| title != *heading));
            for part in source.titles().chain(headings).chain([&text]) {
                entry.add_text(self.text, part);
                entry.add_text(self.literal, analyser::literal(part));
            }
            if let Some(date) = source.dating.date {
                entry.add_text(self.text, date.to_string());
            }
            if is_first {
                let terms = name_terms(source.names(), source.dating.date);
                entry.add_text(self.names, Vec::from_iter(terms).join(" "));
            }
            let Facets { tags, quantities } = Facets::of(&source.document_name, &source.metadata);
            for facet in tags
                .into_iter()
                .chain(quantities.iter().map(|(scale, value)| ordered_term(scale, *value)))
            {
                entry.add_text(self.facets, facet);
            }
            writer.add_document(entry).map_err(keyword_failed)?;
        }
        Ok(())
    }

    fn commit(&self, _: &[DocumentId], position: i64) -> Result<()> {
        let mut writer = self.writer()?;
        let mut commit = writer.prepare_commit().map_err(keyword_failed)?;
        commit.set_payload(&position.to_string());
        commit.commit().map_err(keyword_failed)?;
        drop(writer);
        self.retire_writer()?;
        self.reader.reload().map_err(keyword_failed)
    }

    /// Takes up the segments that background merges have made.
    fn maintain(&self) -> Result<()> {
        let has_writer = self.writer.lock().is_some();
        self.retire_writer()?;
        if has_writer
            && self.index.searchable_segment_ids().map_err(keyword_failed)?.len()
                != self.reader.searcher().segment_readers().len()
        {
            self.reader.reload().map_err(keyword_failed)?;
        }
        Ok(())
    }

    /// Every commit is durable.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn is_busy(&self) -> bool {
        false
    }

    fn verify(&self) -> Result<()> {
        self.verify_files()
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        self.list()
    }

    fn start_purge(&self) -> Result<Purge<Self>> {
        self.start_merges()
    }
}

/// A term that sorts as `value` does among those of its scale.
fn ordered_term(scale: &str, value: f64) -> String {
    format!("{scale}{:016x}", tantivy::f64_to_u64(value))
}

#[derive(Clone)]
struct Analyser;

struct Terms {
    rest: std::vec::IntoIter<analyser::Term>,
    current: Token,
}

impl Tokenizer for Analyser {
    type TokenStream<'a> = Terms;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Terms {
        let mut terms = analyser::terms(text);
        terms.extend(analyser::date_terms(text, true));
        Terms { rest: terms.into_iter(), current: Token::default() }
    }
}

impl TokenStream for Terms {
    fn advance(&mut self) -> bool {
        let Some(term) = self.rest.next() else { return false };
        self.current.text = term.text;
        true
    }

    fn token(&self) -> &Token {
        &self.current
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.current
    }
}
