//! Writing and reading the audit log.

use bytes::Bytes;
use futures::Stream;
use lorebase_catalog::{Action, AuditEntry, AuditFilter, Base, Catalog, NewAuditEntry, name_of};
use lorebase_common::error::Result;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::spreadsheet::{self, ROWS_IN_A_PAGE};
use super::{Paging, Session};

#[derive(Serialize, ToSchema)]
pub struct AuditPage {
    entries: Vec<AuditEntry>,
    next_cursor: Option<String>,
}

/// An entry that is still to be written.
#[must_use]
pub(super) struct Deed {
    catalog: Catalog,
    entry: NewAuditEntry,
}

/// Writes its entry if the caller leaves midway, since the work may have been committed by then.
struct UnderWay(Option<Deed>);

impl Deed {
    pub fn new(
        catalog: &Catalog,
        actor: String,
        address: Option<std::net::IpAddr>,
        action: Action,
    ) -> Self {
        let address = address.map(|address| address.to_string());
        let entry =
            NewAuditEntry { actor, address, action, base: None, target: None, detail: json!({}) };
        Self { catalog: catalog.clone(), entry }
    }

    pub fn in_base(mut self, base: &Base) -> Self {
        self.entry.base = Some(base.name.clone());
        self
    }

    pub fn on(mut self, target: &str) -> Self {
        self.entry.target = Some(target.into());
        self
    }

    /// No secret and no document's text belongs here.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.entry.detail[name] = json!(value);
        self
    }

    /// Unless the request left it out.
    pub fn with_any(self, name: &str, value: Option<impl Serialize>) -> Self {
        value.into_iter().fold(self, |deed, value| deed.with(name, value))
    }

    /// Writes the entry once the work has succeeded.
    pub async fn by<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut under_way = UnderWay(Some(self));
        let outcome = work.await;
        if let Some(deed) = under_way.0.take().filter(|_| outcome.is_ok()) {
            deed.note().await;
        }
        outcome
    }

    /// A failure only goes to the service's log, so that a full disk still lets people delete and back up.
    pub async fn note(self) {
        let write = async move {
            if let Err(error) = self.catalog.audit(&self.entry).await {
                let NewAuditEntry { actor, action, .. } = self.entry;
                tracing::error!(%error, actor, action = name_of(action), "an entry is missing from the audit log");
            }
        };
        let _ = tokio::spawn(write).await;
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        if let (Some(deed), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(deed.with("interrupted", true).note());
        }
    }
}

impl Session {
    pub(super) fn deed(&self, action: Action) -> Deed {
        let personal_key = self.key().filter(|key| key.user.is_some()).map(|key| &key.name);
        Deed::new(&self.0.catalog, self.actor(), self.address(), action)
            .with_any("key", personal_key)
    }

    pub async fn audit_log(&self, filter: AuditFilter, paging: Paging) -> Result<AuditPage> {
        self.administer()?;
        let (before, limit) = paging.window_backwards()?;
        let mut entries = self.0.catalog.audit_entries(&filter, before, limit).await?;
        let next_cursor = paging.cut(&mut entries, |entry| entry.row_id);
        Ok(AuditPage { entries, next_cursor })
    }

    pub async fn export_audit_log(
        &self,
        filter: AuditFilter,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.administer()?;
        self.deed(Action::Export).on("audit").note().await;
        let catalog = self.0.catalog.clone();
        let header = ["at", "by", "address", "action", "base", "target", "detail"];
        Ok(spreadsheet::pages(header, move |before| {
            let (catalog, filter) = (catalog.clone(), filter.clone());
            async move {
                let entries = catalog.audit_entries(&filter, before, ROWS_IN_A_PAGE).await?;
                let row = |AuditEntry {
                               row_id,
                               at,
                               by,
                               address,
                               action,
                               base,
                               target,
                               detail,
                               ..
                           }| {
                    let [address, base, target] =
                        [address, base, target].map(Option::unwrap_or_default);
                    (
                        row_id,
                        [at, by, address, name_of(action), base, target, Value::to_string(&detail)],
                    )
                };
                Ok(entries.into_iter().map(row).collect())
            }
        }))
    }
}
