//! What one caller may reach: bases at their levels, and in them the documents that pass a filter.

use std::collections::BTreeMap;

use crate::{BaseId, DocumentMetadata, Filter, Level};

#[derive(Debug, Clone)]
pub struct Clearance {
    /// The level in all bases, also future ones.
    pub everywhere: Option<Level>,
    /// Otherwise the level in each base that it reaches, by name.
    pub bases: BTreeMap<String, (BaseId, Level)>,
    /// A key's filter.
    filter: Option<Filter>,
    /// That, and the documents' readers.
    scope: Filter,
}

impl Clearance {
    /// `principals` are the names under which the caller is a reader.
    pub fn new(
        everywhere: Option<Level>,
        bases: BTreeMap<String, (BaseId, Level)>,
        filter: Option<Filter>,
        principals: Vec<String>,
    ) -> Self {
        let readable = Filter::ReadBy(principals);
        let scope = match filter.clone() {
            Some(filter) => Filter::And(vec![readable, filter]),
            None => readable,
        };
        Self { everywhere, bases, filter, scope }
    }

    pub fn level_in(&self, base_id: BaseId) -> Option<Level> {
        let own = || self.bases.values().find(|(id, _)| *id == base_id).map(|(_, level)| *level);
        self.everywhere.or_else(own)
    }

    pub fn highest_level(&self) -> Level {
        let levels = self.bases.values().map(|(_, level)| *level);
        levels.chain(self.everywhere).max().unwrap_or(Level::Read)
    }

    pub fn filter(&self) -> Option<&Filter> {
        self.filter.as_ref()
    }

    /// What every document that the caller sees must pass. A base's administrator sees all.
    pub fn scope_in(&self, base_id: BaseId) -> Option<&Filter> {
        Some(&self.scope).filter(|_| self.level_in(base_id) != Some(Level::Admin))
    }

    pub fn sees(&self, base_id: BaseId, document_id: &str, metadata: &DocumentMetadata) -> bool {
        self.level_in(base_id).is_some()
            && self.scope_in(base_id).is_none_or(|scope| scope.matches(document_id, metadata))
    }
}
