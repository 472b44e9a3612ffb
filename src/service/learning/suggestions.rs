//! Questions to start with. They come from what the caller may read, and never from what others asked.

use lorebase_catalog::{Document, DocumentId, Position, Selection};
use lorebase_common::error::Result;
use lorebase_indexes::analyser;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::{Level, Session};

const SUGGESTED: usize = 4;
const DOCUMENTS_READ: i64 = 12;
const CHUNKS_READ: i64 = 8;
const QUESTION_CHARS: std::ops::RangeInclusive<usize> = 6..=100;

#[derive(Serialize, ToSchema)]
pub struct Suggestions {
    questions: Vec<String>,
}

impl Session {
    /// Curated questions and those that the newest documents ask themselves, and then summaries of those.
    pub async fn suggestions(&self, base: &str) -> Result<Suggestions> {
        let (base, catalog) = (self.open(base, Level::Read).await?, &self.0.catalog);
        let from = Position::Before(DocumentId(i64::MAX));
        let newest = Selection { scope: self.scope(&base), from, ..Selection::default() };
        let answers = |document: &Document| document.enabled && document.chunks > 0;
        let mut documents = catalog.find_documents(&base, newest, DOCUMENTS_READ, answers).await?;
        self.name_editions(&base, &mut documents).await?;
        let (mut questions, mut summaries) = (Vec::new(), Vec::new());
        for document in documents.into_iter().filter(|document| document.superseded_by.is_none()) {
            if document.metadata.curated {
                questions.push(document.title);
                continue;
            }
            let chunks =
                catalog.chunks(base.generation.id, document.row_id, 0, CHUNKS_READ).await?;
            let mut lines = chunks.iter().flat_map(|chunk| {
                chunk.heading.iter().map(String::as_str).chain(chunk.text.lines())
            });
            questions.extend(lines.find_map(question_in));
            let is_chinese = chunks.first().is_some_and(|chunk| analyser::is_chinese(&chunk.text));
            // Text that was posted without a title has only a UUID to go by.
            if document.title != document.id || document.file_name.is_some() {
                let title = document.title;
                summaries.push(if is_chinese {
                    format!("总结一下《{title}》")
                } else {
                    format!("Summarise {title}")
                });
            }
        }
        let mut distinct = Vec::new();
        for question in questions.into_iter().chain(summaries) {
            if distinct.len() < SUGGESTED && !distinct.contains(&question) {
                distinct.push(question);
            }
        }
        Ok(Suggestions { questions: distinct })
    }
}

/// A line that is one question, without its number or its label.
fn question_in(line: &str) -> Option<String> {
    let line = line.trim_start_matches(|letter: char| !letter.is_alphabetic()).trim_end();
    let line = ["Q:", "Q：", "问：", "问:"]
        .iter()
        .find_map(|label| line.strip_prefix(label))
        .unwrap_or(line)
        .trim_start();
    let is_one = !line.contains(['|', '。']) && !line.contains(". ");
    (line.ends_with(['?', '？']) && is_one && QUESTION_CHARS.contains(&line.chars().count()))
        .then(|| line.into())
}
