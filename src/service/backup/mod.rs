//! Backups, restores and exports. Each is a stream, so its size costs no memory.

mod export;
mod rehearse;
mod restore;

use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use lorebase_catalog::Action;
use lorebase_common::error::{Code, Result};
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

pub use export::Exported;
pub use rehearse::rehearse_restore;
pub use restore::{RestoreRequest, Restored, check_profile};

use super::Session;
use super::audit::Deed;

/// A backup holds one of the catalog's few readers throughout.
static BACKUPS: Semaphore = Semaphore::const_new(2);
/// A caller who stops reading must not hold a snapshot, or a turn, for ever.
const STALL_LIMIT: Duration = Duration::from_secs(120);

/// Takes the pieces of a download.
#[derive(Clone)]
struct Sink(mpsc::Sender<Bytes>);

impl Session {
    /// A backup of one base, or of everything.
    ///
    /// One base needs an administrator of all, too: it holds the conversations of every caller.
    pub async fn back_up(
        &self,
        base: Option<&str>,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.administer()?;
        let base = match base {
            Some(name) => Some(self.0.catalog.base(name).await?),
            None => None,
        };
        let (permit, catalog) = (admit(&BACKUPS, "backups")?, self.0.catalog.clone());
        base.iter().fold(self.deed(Action::Backup), Deed::in_base).note().await;
        Ok(download(permit, |sink| async move {
            catalog.back_up(base.as_ref(), move |piece| sink.clone().send(piece)).await
        }))
    }
}

fn admit(turns: &'static Semaphore, what: &str) -> Result<SemaphorePermit<'static>> {
    let busy = |_| {
        Code::Overloaded
            .because(format!("other {what} are under way; try again when one has ended"))
    };
    turns.try_acquire().map_err(busy)
}

/// What `produce` sends, followed by its error if it fails. It runs as a task, so that it notices a stall.
fn download<F, Done>(
    permit: SemaphorePermit<'static>,
    produce: F,
) -> impl Stream<Item = Result<Bytes>> + use<F, Done>
where
    F: FnOnce(Sink) -> Done,
    Done: Future<Output = Result<()>> + Send + 'static,
{
    let (sender, mut pieces) = mpsc::channel(2);
    let producing = produce(Sink(sender));
    let task = tokio::spawn(async move {
        let _permit = permit;
        producing.await.inspect_err(|error| tracing::warn!(%error, "a download was broken off"))
    });
    let failure = stream::once(async { task.await? })
        .filter_map(|done: Result<()>| async { done.err().map(Err) });
    stream::poll_fn(move |context| pieces.poll_recv(context)).map(Ok).chain(failure)
}

impl Sink {
    async fn send(self, piece: Vec<u8>) -> Result<()> {
        let sent = self.0.send_timeout(piece.into(), STALL_LIMIT).await;
        sent.map_err(|_| Code::RequestTimeout.because("the caller stopped reading"))
    }
}
