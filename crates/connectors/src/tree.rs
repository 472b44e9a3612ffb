//! What sources of files in folders share: which files count, and their ids and links.

use std::collections::HashSet;
use std::path::Path;

use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::net::below;
use crate::patterns::Patterns;
use crate::{Context, Item};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct FileChoice {
    /// Patterns such as `*.pdf` or `manuals/**`. With none, every file counts.
    include: Vec<String>,
    exclude: Vec<String>,
    /// The address under which people open the files. A file's path is added to it.
    link_base: Option<String>,
}

/// Its paths start at the source's folder.
pub struct Tree {
    source_name: String,
    pub patterns: Patterns,
    link_base: Option<Url>,
}

impl FileChoice {
    pub fn lies_within(&self, other: &Self) -> bool {
        is_part(&other.exclude, &self.exclude)
            && (other.include.is_empty()
                || !self.include.is_empty() && is_part(&self.include, &other.include))
    }
}

pub fn is_part(part: &[String], whole: &[String]) -> bool {
    let whole: HashSet<_> = whole.iter().collect();
    part.iter().all(|item| whole.contains(item))
}

impl Tree {
    pub fn new(context: &Context, choice: &FileChoice) -> Result<Self> {
        let link_base = choice.link_base.as_deref().map(|address| {
            let url = Url::parse(address).ok();
            url.filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none())
                .ok_or_else(|| {
                    Code::InvalidRequest.because(
                        "`link_base` must start with http:// or https://, and hold no password",
                    )
                })
        });
        Ok(Self {
            source_name: context.name.clone(),
            patterns: Patterns::new(&choice.include, &choice.exclude)?,
            link_base: link_base.transpose()?,
        })
    }

    pub fn wants_folder(&self, path: &str) -> bool {
        // `Path` would pass over a `.`, and take no `..` for a name.
        let has_dots = path.split('/').any(|part| part.starts_with('.'));
        let mut ancestors = Path::new(path).ancestors().filter(|path| path.file_name().is_some());
        !has_dots && !ancestors.any(|path| self.patterns.excludes(path))
    }

    pub fn wants_file(&self, path: &str) -> bool {
        self.wants_folder(path) && self.patterns.includes(Path::new(path))
    }

    pub fn id(&self, path: &str) -> String {
        format!("{}/{path}", self.source_name)
    }

    /// With its path as its handle. `own_link` gives way to the `link_base`.
    pub fn item(&self, path: &str, own_link: Option<String>) -> Item {
        let link = self.link_base.as_ref().map(|base| below(base, path.split('/')).into());
        Item { id: self.id(path), handle: path.into(), link: link.or(own_link), ..Item::default() }
    }
}
