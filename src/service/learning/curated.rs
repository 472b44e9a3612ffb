//! Writing curated answers, and telling when they need review.

use std::time::Duration;

use lorebase_catalog::{Base, CuratedAnswer, Curation, Document, Readers, present};
use lorebase_common::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::service::{Description, Level, Session};

/// Its document's id is its own after this.
const FOLDER: &str = "curated/";
const MAX_PHRASINGS: usize = 50;
const MAX_PHRASING_CHARS: usize = 500;
const MAX_ANSWER_CHARS: usize = 8_000;
const MAX_GROUNDS: usize = 20;
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCurated {
    /// Ways to ask the question. The first is its title.
    #[schema(min_items = 1, max_items = 50)]
    phrasings: Vec<String>,
    /// It is given word for word.
    #[schema(min_length = 1, max_length = 8000)]
    answer: String,
    /// Null for all of the base's members. By default those that it has, as far as all that it rests on names them too.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    readers: Option<Option<Readers>>,
    /// The ids of documents. When one of them changes, the answer needs review.
    rests_on: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub struct Curated {
    id: String,
    /// As citations name it.
    document_id: String,
    phrasings: Vec<String>,
    answer: String,
    readers: Option<Readers>,
    rests_on: Vec<Ground>,
    /// Whether something that it rests on has changed since it was saved. It answers all the same.
    needs_review: bool,
    #[schema(format = DateTime)]
    updated_at: String,
}

#[derive(Serialize, ToSchema)]
struct Ground {
    /// Null, as is `title`, for a document that is deleted or hidden from the caller.
    document_id: Option<String>,
    title: Option<String>,
    change: Option<Change>,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = GroundChange)]
enum Change {
    /// Its text, its readers, or whether it is in force.
    Changed,
    Superseded,
    Deleted,
}

#[derive(Serialize, ToSchema)]
pub struct CuratedList {
    curated: Vec<Curated>,
}

impl Session {
    pub async fn curated_answers(&self, base: &str) -> Result<CuratedList> {
        let (base, mut curated) = (self.open(base, Level::Write).await?, Vec::new());
        for answer in self.0.catalog.curated_answers(base.id, self.scope(&base)).await? {
            curated.push(self.describe_curated(&base, answer).await?);
        }
        Ok(CuratedList { curated })
    }

    /// A new one, or the one with this id, which is thereby reviewed.
    pub async fn curate(&self, base: &str, id: Option<&str>, new: NewCurated) -> Result<Curated> {
        let base = self.open(base, Level::Write).await?;
        let (id, had) = match id {
            None => (format!("{FOLDER}{}", &uuid::Uuid::new_v4().simple().to_string()[..12]), None),
            Some(id) => {
                self.curated(&base, id).await.map(|old| (old.document_id, old.metadata.readers))?
            }
        };
        let mut curation = new.checked()?;
        let mut shared = had;
        for ground in new.rests_on.iter().flatten() {
            let document = self.0.catalog.document_within(&base, ground, self.scope(&base)).await?;
            shared = shared
                .into_iter()
                .chain(document.metadata.readers.clone())
                .reduce(Readers::shared_with);
            curation.grounds.push((document.row_id, self.state_of(&base, document).await?.0));
        }
        let (title, text) = (curation.phrasings.first().cloned(), curation.answer.clone());
        let readers = Some(new.readers.unwrap_or(shared));
        let description =
            Description { id: Some(id.clone()), title, readers, ..Description::default() };
        let mut uploading = self.begin_upload(&base.name, true).await?;
        uploading.add_text(description, text).await?;
        uploading.curate(curation).finish(Some(PATIENCE)).await?;
        // Its writer need not be among its readers.
        let saved = self
            .0
            .catalog
            .curated_answers(base.id, None)
            .await?
            .into_iter()
            .find(|one| one.document_id == id);
        self.describe_curated(&base, saved.ok_or_else(no_such_answer)?).await
    }

    pub async fn delete_curated(&self, base: &str, id: &str) -> Result<()> {
        let curated = self.curated(&self.open(base, Level::Write).await?, id).await?;
        self.delete_document(base, &curated.document_id).await
    }

    async fn curated(&self, base: &Base, id: &str) -> Result<CuratedAnswer> {
        let mut all = self.0.catalog.curated_answers(base.id, self.scope(base)).await?.into_iter();
        all.find(|one| one.document_id.strip_prefix(FOLDER) == Some(id)).ok_or_else(no_such_answer)
    }

    async fn describe_curated(&self, base: &Base, answer: CuratedAnswer) -> Result<Curated> {
        let mut rests_on = Vec::new();
        for (row_id, saved) in self.0.catalog.grounds(answer.row_id).await? {
            let document = self.0.catalog.documents_by_row(base, row_id.as_slice()).await?.pop();
            let Some(document) = document else {
                rests_on.push(Ground {
                    document_id: None,
                    title: None,
                    change: Some(Change::Deleted),
                });
                continue;
            };
            let names = document
                .is_within(self.scope(base))
                .then(|| (document.id.clone(), document.title.clone()));
            let ((document_id, title), (state, change)) =
                (names.unzip(), self.state_of(base, document).await?);
            rests_on.push(Ground {
                document_id,
                title,
                change: (state != saved).then_some(change),
            });
        }
        let CuratedAnswer { document_id, phrasings, answer, metadata, updated_at, .. } = answer;
        Ok(Curated {
            id: document_id.trim_start_matches(FOLDER).into(),
            needs_review: rests_on.iter().any(|ground| ground.change.is_some()),
            readers: metadata.readers,
            document_id,
            phrasings,
            answer,
            rests_on,
            updated_at,
        })
    }

    /// A hash of how the document stands, which is a stored format, and what to call a change to this state.
    async fn state_of(&self, base: &Base, mut document: Document) -> Result<(String, Change)> {
        self.0.searcher.name_editions(base, &mut document, self.scope(base)).await?;
        let change =
            if document.superseded_by.is_some() { Change::Superseded } else { Change::Changed };
        self.0.searcher.name_editions(base, &mut document, None).await?;
        let content = self.0.catalog.content_mark(document.row_id).await?;
        let is_in_force =
            document.enabled && document.dating.is_valid_on(lorebase_document::Date::today());
        let state = serde_json::json!([
            content,
            document.metadata.readers,
            is_in_force,
            document.superseded_by
        ]);
        Ok((blake3::hash(state.to_string().as_bytes()).to_hex()[..32].into(), change))
    }
}

impl NewCurated {
    fn checked(&self) -> Result<Curation> {
        let fits = |text: &str, most: usize| {
            text.contains(char::is_alphanumeric) && text.chars().count() <= most
        };
        let phrasings: Vec<_> = self.phrasings.iter().map(|one| one.trim().to_owned()).collect();
        if !(1..=MAX_PHRASINGS).contains(&phrasings.len())
            || !phrasings.iter().all(|one| fits(one, MAX_PHRASING_CHARS))
        {
            return Err(Code::InvalidRequest.because(format!(
                "`phrasings` holds 1 to {MAX_PHRASINGS} questions, each with a word and at most {MAX_PHRASING_CHARS} characters"
            )));
        }
        if !fits(&self.answer, MAX_ANSWER_CHARS) {
            return Err(Code::InvalidRequest.because(format!(
                "`answer` needs a word, and at most {MAX_ANSWER_CHARS} characters"
            )));
        }
        if self.rests_on.as_ref().is_some_and(|ids| ids.len() > MAX_GROUNDS) {
            return Err(Code::LimitExceeded
                .because(format!("`rests_on` may name at most {MAX_GROUNDS} documents")));
        }
        Ok(Curation { phrasings, answer: self.answer.trim().into(), grounds: Vec::new() })
    }
}

fn no_such_answer() -> Error {
    Code::DocumentNotFound.because("this base has no such curated answer; GET …/curated lists them")
}
