//! A source's first items, and the proof that one of them can be fetched. It stores nothing.

use std::sync::Arc;
use std::time::Duration;

use lorebase_catalog::{Catalog, Readers};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Result};
use lorebase_connectors::{Connector, Download, Entry, Fetched, Item, Listing};
use serde::Serialize;
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;
use utoipa::ToSchema;

use super::report::Reason;

const SHOWN: usize = 100;
const LIST_LIMIT: Duration = Duration::from_secs(20);
const FETCH_LIMIT: Duration = Duration::from_secs(10);
/// How many of the smallest items may fail before the source does.
const TRIES: usize = 3;

#[derive(Serialize, ToSchema)]
#[schema(as = SourcePreview)]
pub struct Preview {
    /// Up to 100.
    items: Vec<PreviewItem>,
    left_out: Vec<LeftOut>,
    /// Whether these are all.
    is_complete: bool,
}

#[derive(Serialize, ToSchema)]
struct PreviewItem {
    id: String,
    title: Option<String>,
    /// In bytes, if the source says it.
    size: Option<u64>,
    #[schema(format = DateTime)]
    date: Option<String>,
    link: Option<String>,
    /// Null for all of the base's members.
    readers: Option<Readers>,
}

#[derive(Serialize, ToSchema)]
struct LeftOut {
    id: String,
    #[serde(flatten)]
    reason: Reason,
}

/// `readers` are the source's own.
pub async fn preview(
    settings: &Arc<Settings>,
    catalog: &Catalog,
    connector: &dyn Connector,
    readers: Option<&Readers>,
) -> Result<Preview> {
    let (listing, mut entries) = Listing::new(settings.clone());
    let (mut items, mut left_out) = (Vec::new(), Vec::new());
    let list = async move {
        connector.list(None, &listing).await?;
        drop(listing);
        std::future::pending().await
    };
    let is_complete = tokio::select! {
        failure = list => return failure,
        is_complete = timeout(LIST_LIMIT, collect(&mut entries, &mut items, &mut left_out)) => is_complete,
    };
    if is_complete.is_err() && items.is_empty() {
        return Err(Code::SourceUnavailable.because(format!(
            "the source listed nothing in {} s; check its address, or save it and let a sync try for longer",
            LIST_LIMIT.as_secs()
        )));
    }
    let download = || Download::new(settings.clone(), catalog.stage());
    for item in std::mem::take(&mut items) {
        match download().check_size(item.size.unwrap_or_default()) {
            Ok(()) => items.push(item),
            Err(error) => left_out.push(LeftOut { id: item.id, reason: error.into() }),
        }
    }
    // One that is still coming has not been refused.
    timeout(FETCH_LIMIT, try_fetching(connector, &items, download)).await.unwrap_or(Ok(()))?;
    let shown = |item: Item| {
        let details = item.details();
        PreviewItem {
            readers: details.readers_under(readers),
            title: details.title,
            date: item.date.map(|date| lorebase_catalog::rfc3339(date.timestamp_millis())),
            id: item.id,
            size: item.size,
            link: item.link,
        }
    };
    let items = items.into_iter().map(shown).collect();
    Ok(Preview { items, left_out, is_complete: is_complete == Ok(true) })
}

/// Returns whether the listing has ended.
async fn collect(
    entries: &mut Receiver<Entry>,
    items: &mut Vec<Item>,
    left_out: &mut Vec<LeftOut>,
) -> bool {
    while let Some(entry) = entries.recv().await {
        match entry {
            Entry::Item(item) if items.iter().any(|other| other.id == item.id) => {}
            Entry::Item(_) if items.len() == SHOWN => return false,
            Entry::Item(item) => items.push(*item),
            Entry::Gap(gap) if left_out.len() < SHOWN => {
                left_out.push(LeftOut { id: gap.id, reason: gap.error.into() });
            }
            Entry::Gap(_) | Entry::Doubt(_) => {}
        }
    }
    true
}

/// An account may be allowed to list and not to read.
async fn try_fetching(
    connector: &dyn Connector,
    items: &[Item],
    download: impl Fn() -> Download,
) -> Result<()> {
    let mut smallest = Vec::from_iter(items);
    smallest.sort_by_key(|item| item.size.unwrap_or(u64::MAX));
    let mut first_fault = None;
    for item in smallest.into_iter().take(TRIES) {
        match connector.fetch(item, None, &mut download()).await {
            Ok(Fetched::Gone(error)) | Err(error) => {
                first_fault.get_or_insert(error.code.because(format!("{}: {error}", item.id)));
            }
            Ok(_) => return Ok(()),
        }
    }
    first_fault.map_or(Ok(()), Err)
}
