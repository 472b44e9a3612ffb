//! A base's sources and schedule. Paths and runs name documents beyond any filter, so all of it needs `admin`.

mod description;

use std::sync::Arc;

use lorebase_catalog::{
    Action, Base, BaseSource, CredentialsEdit, Operation, OperationKind, Schedule,
};
use lorebase_common::error::{Error, Result};
use lorebase_connectors::{Connector, Context, Credentials, Place};
use lorebase_worker::ReindexRequest;
use lorebase_worker::sources::{Preview, SyncRequest, next_run, preview};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use description::{NewSource, SourceView};

use super::bases::check_name;
use super::{Level, Session};

#[derive(Serialize, ToSchema)]
pub struct SourceList {
    sources: Vec<SourceView>,
}

/// A description that this caller may use.
struct Admitted {
    connector: Arc<dyn Connector>,
    needs_grant: bool,
    /// The stored source, if the description goes on with its credentials.
    lender: Option<BaseSource>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    /// Five fields, or six with seconds first.
    #[schema(example = "30 2 * * *")]
    cron: String,
    /// An IANA name. The default is `UTC`.
    #[schema(example = "Asia/Shanghai")]
    time_zone: Option<String>,
    /// A re-index to start after each run. Here `if_changed` defaults to true.
    reindex: Option<ReindexRequest>,
}

/// All null if the base has no schedule.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = Schedule)]
pub struct ScheduleView {
    cron: Option<String>,
    time_zone: Option<String>,
    reindex: Option<ReindexRequest>,
    /// In the past while it waits for a sync that is under way.
    #[schema(format = DateTime)]
    next_run: Option<String>,
}

impl Session {
    pub async fn sources(&self, base: &str) -> Result<SourceList> {
        let base = self.open(base, Level::Admin).await?;
        let mut sources = Vec::new();
        for source in self.0.catalog.sources(base.id).await? {
            sources.push(SourceView::of(&self.0.catalog, source).await?);
        }
        Ok(SourceList { sources })
    }

    /// Other readers hold at once, and all else from the next sync.
    pub async fn put_source(&self, base: &str, name: &str, new: NewSource) -> Result<SourceView> {
        let base = self.open(base, Level::Admin).await?;
        let Admitted { needs_grant, lender, .. } = self.admit_source(&base, name, &new).await?;
        let credentials = match &lender {
            Some(old) => CredentialsEdit::KeepOf(old),
            None => CredentialsEdit::Set(new.credentials.as_ref().and_then(Credentials::pack)),
        };
        let (catalog, spec) = (&self.0.catalog, new.spec()?);
        let deed =
            self.deed(Action::PutSource).in_base(&base).on(name).with("readers", &spec.readers);
        let source =
            deed.by(catalog.put_source(base.id, name, &spec, needs_grant, credentials)).await?;
        SourceView::of(catalog, source).await
    }

    pub async fn preview_source(&self, base: &str, name: &str, new: NewSource) -> Result<Preview> {
        let base = self.open(base, Level::Admin).await?;
        let Admitted { connector, .. } = self.admit_source(&base, name, &new).await?;
        preview(&self.0.settings, &self.0.catalog, &*connector, new.readers.as_ref()).await
    }

    async fn admit_source(&self, base: &Base, name: &str, new: &NewSource) -> Result<Admitted> {
        check_name(name)?;
        new.metadata.check()?;
        let old = self.0.catalog.sources(base.id).await?.into_iter().find(|old| old.name == name);
        let old = old.map(|old| Place::of(&old).map(|place| (old, place))).transpose()?;
        // A base's own administrator may keep or narrow what the service's has described, and no more.
        let is_narrowed =
            |(old, place): &(BaseSource, Place)| !old.needs_grant && new.place.lies_within(place);
        let needs_grant = self.administer().is_err() && !old.as_ref().is_some_and(is_narrowed);
        // The same goes for its credentials, which may open more than it follows.
        let lends = |(old, place): &(BaseSource, Place)| {
            new.credentials.is_none()
                && new.place.has_servers_of(place)
                && (old.needs_grant || !needs_grant)
        };
        let lender = old.filter(lends).map(|(old, _)| old);
        let credentials = match &lender {
            Some(old) => Credentials::unpack(self.0.catalog.credentials_of(old).await?)?,
            None => new.credentials.clone().unwrap_or_default(),
        };
        let (settings, grants) =
            (self.0.settings.clone(), needs_grant.then(|| base.grants.clone()));
        let connector =
            new.place.open(Context { settings, name: name.into(), credentials, grants }).await?;
        Ok(Admitted { connector, needs_grant, lender })
    }

    pub async fn delete_source(&self, base: &str, name: &str, keep_documents: bool) -> Result<()> {
        let base = self.open(base, Level::Admin).await?;
        let deed = self
            .deed(Action::DeleteSource)
            .in_base(&base)
            .on(name)
            .with("keep_documents", keep_documents);
        let (service, name) = (self.0.clone(), name.to_owned());
        // A task of its own: a caller who leaves must not leave half of the documents.
        tokio::spawn(async move {
            let outcome =
                deed.by(service.catalog.delete_source(base.id, &name, keep_documents)).await;
            service.worker.notify_queue_changed();
            outcome
        })
        .await?
    }

    pub async fn start_sync(&self, base: &str, request: SyncRequest) -> Result<Operation> {
        let base = self.open(base, Level::Admin).await?;
        let start = self.0.catalog.start_operation(base.id, OperationKind::Sync, &request);
        let job = self.deed(Action::Sync).in_base(&base).with("request", request).by(start).await?;
        self.0.worker.notify_queue_changed();
        Ok(job)
    }

    pub async fn schedule(&self, base: &str) -> Result<ScheduleView> {
        let base = self.open(base, Level::Admin).await?;
        let Some(schedule) = self.0.catalog.schedule(base.id).await? else {
            return Ok(ScheduleView::default());
        };
        let reindex = schedule.reindex.map(serde_json::from_value);
        Ok(ScheduleView {
            cron: Some(schedule.cron),
            time_zone: Some(schedule.time_zone),
            reindex: reindex.transpose().map_err(Error::internal)?,
            next_run: Some(lorebase_catalog::rfc3339(schedule.next_run)),
        })
    }

    pub async fn put_schedule(&self, base: &str, new: NewSchedule) -> Result<ScheduleView> {
        let base = self.open(base, Level::Admin).await?;
        let NewSchedule { cron, time_zone, mut reindex } = new;
        if let Some(reindex) = &mut reindex {
            reindex.plan(&base.generation, &self.0.settings)?;
            reindex.if_changed.get_or_insert(true);
        }
        let reindex = reindex.map(serde_json::to_value).transpose().map_err(Error::internal)?;
        let time_zone = time_zone.unwrap_or_else(|| "UTC".into());
        let deed = self.deed(Action::PutSchedule).in_base(&base).with("cron", &cron);
        // The search for a day that never comes goes through thousands of years.
        let schedule = tokio::task::spawn_blocking(move || -> Result<Schedule> {
            let next_run = next_run(&cron, &time_zone, lorebase_catalog::now())?;
            Ok(Schedule { base_id: base.id, cron, time_zone, reindex, next_run })
        });
        deed.by(self.0.catalog.put_schedule(&schedule.await??)).await?;
        self.schedule(&base.name).await
    }

    pub async fn delete_schedule(&self, base: &str) -> Result<()> {
        let base = self.open(base, Level::Admin).await?;
        self.deed(Action::DeleteSchedule)
            .in_base(&base)
            .by(self.0.catalog.delete_schedule(base.id))
            .await
    }
}
