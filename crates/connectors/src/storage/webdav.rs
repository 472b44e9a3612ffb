//! A folder on a WebDAV server.

use lorebase_common::error::{Error, Result};
use opendal::services::Webdav;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Storage, invalid};
use crate::Context;
use crate::credentials::secret_header;
use crate::net::address;
use crate::tree::FileChoice;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WebdavSource {
    /// The address of the folder.
    pub url: String,
    #[serde(flatten)]
    pub files: FileChoice,
}

impl Storage {
    pub fn webdav(context: &Context, spec: WebdavSource) -> Result<Self> {
        let given = &context.credentials;
        given.expect(&[&["user", "password"], &["token"], &[]])?;
        secret_header(given.text("token"))?;
        let url = address::parse(&context.settings.sources, &spec.url)?;
        let folder = percent_decode_str(url.path()).decode_utf8().ok();
        let folder = folder.filter(|_| url.query().is_none());
        let folder = folder.ok_or_else(|| invalid("give a `url` in UTF-8, and without a query"))?;
        let root = url.join("/").map_err(Error::internal)?;
        let webdav = Webdav::default().endpoint(root.as_str().trim_end_matches('/'));
        let webdav = webdav.username(given.text("user")).password(given.text("password"));
        Self::new(context, webdav.token(given.text("token")), root, &folder, &spec.files)
    }
}
