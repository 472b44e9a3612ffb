//! Taking in documents: all of a request, or none of it.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use lorebase_catalog::{
    Action, Base, Curation, Document, Edit, Metadata, Readers, Stage, StagedFile, Upload,
};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use utoipa::ToSchema;

use super::audit::Deed;
use super::{Level, Session, UploadPlace};

const MAX_DOCUMENTS: usize = 10_000;
const MAX_TITLE_CHARS: usize = 1_000;
/// How long an upload may go on waiting for its documents once the service is told to stop.
const STOP_GRACE: Duration = Duration::from_secs(8);
const WAIT_WHEN_FULL: Duration = Duration::from_secs(10);

/// What a caller says of a document. A replacement keeps the title, metadata and readers that are left out.
#[derive(Default, PartialEq)]
pub struct Description {
    pub id: Option<String>,
    pub title: Option<String>,
    pub metadata: Option<Metadata>,
    /// `Some(None)` opens it to all of the base's members.
    pub readers: Option<Option<Readers>>,
    pub password: Option<Secret>,
}

/// An upload under way. Dropping it stores nothing.
pub struct Uploading {
    session: Session,
    base: Base,
    replace: bool,
    stage: Stage,
    ids: HashSet<String>,
    uploads: Vec<Upload>,
    receiving: UploadPlace,
}

#[derive(Serialize, ToSchema)]
pub struct Uploaded {
    pub documents: Vec<Document>,
    /// Whether the caller waited, and every document is ready or failed.
    #[serde(skip)]
    pub is_finished: bool,
}

impl Session {
    /// `replace` lets a file take the place of a different one with the same name.
    pub async fn begin_upload(&self, base: &str, replace: bool) -> Result<Uploading> {
        let base = self.open(base, Level::Write).await?;
        self.check_queue().await?;
        let receiving = self.admit_upload()?;
        let stage = self.0.catalog.stage();
        Ok(Uploading {
            session: self.clone(),
            base,
            replace,
            stage,
            ids: HashSet::new(),
            uploads: Vec::new(),
            receiving,
        })
    }

    pub(super) async fn check_queue(&self) -> Result<()> {
        if self.0.catalog.count_jobs().await? >= self.0.settings.limits.queued_documents.into() {
            return Err(Code::Overloaded
                .because("the queue is full (`limits.queued_documents`); try again later")
                .retry_after(WAIT_WHEN_FULL));
        }
        Ok(())
    }
}

impl Uploading {
    pub async fn add_text(&mut self, description: Description, text: String) -> Result<()> {
        self.add(description, None, futures::stream::iter([Ok(text.into())])).await
    }

    /// `file_name` is `None` for posted text.
    pub async fn add(
        &mut self,
        description: Description,
        file_name: Option<String>,
        bytes: impl Stream<Item = Result<Bytes>>,
    ) -> Result<()> {
        let replace = self.replace || description.id.is_some();
        let id = description
            .id
            .or(file_name.clone())
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        lorebase_catalog::check_id(&id)?;
        if !self.ids.insert(id.clone()) {
            return Err(Code::InvalidId.because(format!(
                "the id `{id}` is in this request twice; give each document its own"
            )));
        }
        if self.ids.len() > MAX_DOCUMENTS {
            return Err(Code::LimitExceeded
                .because(format!("one request may hold at most {MAX_DOCUMENTS} documents")));
        }
        let given = Edit {
            readers: description.readers,
            ..checked_edit(description.title, description.metadata)?
        };

        let (limits, mut file, mut bytes) =
            (self.session.settings().limits, StagedFile::default(), std::pin::pin!(bytes));
        while let Some(piece) = bytes.try_next().await? {
            if file.size() + piece.len() as u64 > limits.file_bytes() {
                return Err(Code::TooLarge.because(format!(
                    "`{id}` is over {} MB; split it, or raise `limits.file_mb`",
                    limits.file_mb
                )));
            }
            self.stage.append(&mut file, &piece).await?;
        }
        self.stage.finish(&mut file).await?;
        let file_name = file_name.map(|name| if name.is_empty() { id.clone() } else { name });
        self.uploads.push(Upload {
            id,
            replace,
            file_name,
            given,
            password: description.password,
            file,
        });
        Ok(())
    }

    /// Makes the last document a curated answer.
    pub(super) fn curate(mut self, curation: Curation) -> Self {
        if let Some(upload) = self.uploads.last_mut() {
            upload.given.curation = Some(curation);
        }
        self
    }

    /// Stores the documents durably, then waits up to `wait` for them to be read.
    pub async fn finish(self, wait: Option<Duration>) -> Result<Uploaded> {
        let Self { session, base, stage, uploads, receiving, .. } = self;
        let (service, scope) = (&session.0, session.scope(&base).cloned());
        if uploads.is_empty() {
            return Err(Code::InvalidRequest
                .because("the request holds no document; send a `file` part, or `documents`"));
        }
        let (catalog, worker, base_id) = (service.catalog.clone(), service.worker.clone(), base.id);
        let deed = deed_of(&session, &uploads).in_base(&base);
        // A task of its own: a caller who leaves during the commit must not leave the worker asleep.
        let publish = tokio::spawn(async move {
            let ids = catalog
                .publish(base_id, uploads, scope.as_ref(), |version, password| {
                    worker.keep_password(version, password)
                })
                .await;
            worker.notify_queue_changed();
            drop((stage, receiving));
            if ids.is_ok() {
                deed.note().await;
            }
            ids
        });
        let ids = publish.await??;
        let stopping = async {
            service.stopping.cancelled().await;
            tokio::time::sleep(STOP_GRACE).await;
        };
        let is_finished = match wait {
            None => false,
            Some(wait) => tokio::select! {
                finished = service.worker.wait_for(&ids) => finished.is_ok(),
                () = tokio::time::sleep(wait) => false,
                () = stopping => false,
            },
        };
        let mut documents = service.catalog.documents_by_row(&base, &ids).await?;
        // Their writer need not be among their readers.
        documents.retain(|document| document.is_within(session.clearance().filter()));
        session.name_editions(&base, &mut documents).await?;
        Ok(Uploaded { documents, is_finished })
    }
}

fn deed_of(session: &Session, uploads: &[Upload]) -> Deed {
    let is_curated = uploads.iter().any(|upload| upload.given.curation.is_some());
    let deed = session.deed(if is_curated { Action::Curate } else { Action::Upload });
    if let [upload] = uploads {
        return deed.on(&upload.id).with_any("readers", upload.given.readers.as_ref());
    }
    let readers =
        uploads.iter().filter_map(|upload| Some((&upload.id, upload.given.readers.as_ref()?)));
    let readers = Some(readers.collect::<BTreeMap<_, _>>()).filter(|readers| !readers.is_empty());
    deed.with("documents", uploads.iter().map(|upload| &upload.id).collect::<Vec<_>>())
        .with_any("readers", readers)
}

pub(super) fn checked_edit(title: Option<String>, metadata: Option<Metadata>) -> Result<Edit> {
    metadata.as_ref().map(Metadata::check).transpose()?;
    Ok(Edit { title: title.as_deref().map(clean_title).transpose()?, metadata, ..Edit::default() })
}

/// A blank title is none.
fn clean_title(title: &str) -> Result<Option<String>> {
    if title.chars().count() > MAX_TITLE_CHARS {
        return Err(Code::LimitExceeded
            .because(format!("a `title` may have at most {MAX_TITLE_CHARS} characters")));
    }
    Ok(Some(title.trim().to_owned()).filter(|title| !title.is_empty()))
}
