//! What a source says of one item beside its bytes. A caller's edit of any of it lasts until the source says otherwise.

use serde::{Deserialize, Serialize};

use crate::{Metadata, Readers};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub title: Option<String>,
    pub metadata: Metadata,
    pub readers: Option<Readers>,
}

crate::columns::json_fields!(Details);

impl Details {
    /// Where both the item and its source have readers, only those that both name.
    pub fn readers_under(&self, of_source: Option<&Readers>) -> Option<Readers> {
        self.readers.iter().chain(of_source).cloned().reduce(Readers::shared_with)
    }

    /// `given`, with this item's keys in place of those that it had `before`. The source's own keys come first.
    pub(super) fn merged(
        &self,
        mut given: Metadata,
        before: &Self,
        of_source: &Metadata,
    ) -> Metadata {
        let is_own = |key: &String| !of_source.0.contains_key(key);
        given.0.retain(|key, _| !is_own(key) || !before.metadata.0.contains_key(key));
        given.0.extend(self.metadata.0.clone().into_iter().filter(|(key, _)| is_own(key)));
        given
    }
}
