//! Listing a base's documents and its folders.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lorebase_catalog::{Document, DocumentId, Position, Selection, Status};
use lorebase_common::error::Result;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::paging::wrong_cursor;
use super::{Level, Paging, Session};

const MOST_FOLDERS: usize = 1_000;

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    pub status: Option<Status>,
    /// A part of the title, the id or the file's name, in any case.
    pub title: Option<String>,
    /// Only ids that start with this, such as `hr/`.
    pub folder: Option<String>,
    #[param(inline)]
    pub sort: Option<Sort>,
    /// 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

/// By first upload, or by id.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Oldest,
    Newest,
    Name,
}

#[derive(Serialize, ToSchema)]
pub struct DocumentPage {
    pub documents: Vec<Document>,
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct FolderList {
    /// The first 1,000, by name.
    folders: Vec<Folder>,
}

#[derive(Serialize, ToSchema)]
struct Folder {
    path: String,
    /// At any depth.
    documents: usize,
}

impl Session {
    pub async fn documents(&self, base: &str, listing: Listing) -> Result<DocumentPage> {
        let Listing { status, title, folder, sort, limit, cursor } = listing;
        let (base, paging) = (self.open(base, Level::Read).await?, Paging { limit, cursor });
        let from = match sort.unwrap_or_default() {
            Sort::Oldest => Position::After(DocumentId(paging.window()?.0)),
            Sort::Newest => Position::Before(DocumentId(paging.window_backwards()?.0)),
            Sort::Name => {
                let bytes =
                    BASE64_URL_SAFE_NO_PAD.decode(paging.cursor.as_deref().unwrap_or_default());
                Position::AfterName(
                    bytes
                        .ok()
                        .and_then(|bytes| String::from_utf8(bytes).ok())
                        .ok_or_else(wrong_cursor)?,
                )
            }
        };
        let (scope, folder, named) = (self.scope(&base), folder.as_deref(), title.as_deref());
        let selection = Selection { scope, status, folder, named, from };
        let mut documents = self.0.catalog.documents(&base, selection, paging.size()?).await?;
        let next_cursor = paging.cut(&mut documents, |document| match sort {
            Some(Sort::Name) => BASE64_URL_SAFE_NO_PAD.encode(&document.id),
            _ => document.row_id.0.to_string(),
        });
        self.name_editions(&base, &mut documents).await?;
        Ok(DocumentPage { documents, next_cursor })
    }

    /// Those directly in `under`, which ends in a slash or is empty.
    pub async fn folders(&self, base: &str, under: &str) -> Result<FolderList> {
        let (base, mut counts) = (self.open(base, Level::Read).await?, BTreeMap::new());
        let selection =
            Selection { scope: self.scope(&base), folder: Some(under), ..Selection::default() };
        let count = |id: &str| {
            if let Some((name, _)) = id.strip_prefix(under).and_then(|rest| rest.split_once('/')) {
                *counts.entry(format!("{under}{name}/")).or_default() += 1;
            }
        };
        self.0.catalog.each_id(&base, selection, count).await?;
        let folders = counts
            .into_iter()
            .take(MOST_FOLDERS)
            .map(|(path, documents)| Folder { path, documents });
        Ok(FolderList { folders: folders.collect() })
    }
}
