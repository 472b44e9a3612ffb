//! A source as callers write it and read it.

use lorebase_catalog::{BaseSource, Catalog, Metadata, Readers, SourceSpec};
use lorebase_common::error::{Code, Error, Result};
use lorebase_connectors::{Credentials, Place};
use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(try_from = "Map<String, Value>")]
#[schema(as = SourceSpec)]
pub struct NewSource {
    #[serde(flatten)]
    pub(super) place: Place,
    /// Given to each of its documents.
    #[serde(default)]
    pub(super) metadata: Metadata,
    /// Who may see its documents. By default all of the base's members.
    pub(super) readers: Option<Readers>,
    /// If left out, the stored ones stay, unless the server changes.
    pub(super) credentials: Option<Credentials>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BaseSource)]
pub struct SourceView {
    name: String,
    /// How many documents belong to it, without the members of archives.
    documents: i64,
    #[serde(flatten)]
    place: Place,
    metadata: Metadata,
    readers: Option<Readers>,
    /// The names of its stored credentials.
    credentials_set: Vec<String>,
}

/// Serde cannot refuse unknown fields beside flattened ones, so any that does not come back out is refused here.
impl TryFrom<Map<String, Value>> for NewSource {
    type Error = serde_json::Error;

    fn try_from(mut fields: Map<String, Value>) -> serde_json::Result<Self> {
        let credentials = Option::deserialize(fields.remove("credentials").unwrap_or_default())
            .map_err(|error| Self::Error::custom(format_args!("credentials: {error}")))?;
        let SourceSpec { metadata, readers, place: given } = SourceSpec::deserialize(fields)?;
        let place = Place::deserialize(&given)?;
        let known = serde_json::to_value(&place)?;
        let mut names = given.as_object().into_iter().flat_map(Map::keys);
        match names.find(|name| known.get(name).is_none()) {
            Some(name) => Err(Self::Error::custom(format_args!(
                "unknown field `{name}` for a source of the type {}",
                known["type"]
            ))),
            None => Ok(Self { place, metadata, readers, credentials }),
        }
    }
}

impl NewSource {
    /// What is stored in clear.
    pub(super) fn spec(&self) -> Result<SourceSpec> {
        let place = serde_json::to_value(&self.place).map_err(Error::internal)?;
        Ok(SourceSpec { metadata: self.metadata.clone(), readers: self.readers.clone(), place })
    }
}

impl SourceView {
    pub(super) async fn of(catalog: &Catalog, source: BaseSource) -> Result<Self> {
        let credentials = match catalog.credentials_of(&source).await {
            // They are under a key that is not here, so the form should ask for them.
            Err(error) if error.code == Code::SourceDenied => None,
            credentials => credentials?,
        };
        Ok(Self {
            credentials_set: Credentials::unpack(credentials)?.names(),
            place: Place::of(&source)?,
            name: source.name,
            documents: source.documents,
            metadata: source.spec.metadata,
            readers: source.spec.readers,
        })
    }
}
