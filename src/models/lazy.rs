//! Values that are loaded once, on first use, however many callers want them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use crate::error::{Error, Result};

/// A failure is remembered this long, so that a thousand queued documents do not each wait for it.
const RETRY_AFTER: Duration = Duration::from_secs(5);

type Load<V> = Shared<BoxFuture<'static, Result<Arc<V>, (Error, Instant)>>>;

pub struct Lazy<K, V> {
    loads: Mutex<HashMap<K, Load<V>>>,
}

impl<K, V> Default for Lazy<K, V> {
    fn default() -> Self {
        Self { loads: Mutex::default() }
    }
}

impl<K: Clone + Eq + Hash, V: Send + Sync + 'static> Lazy<K, V> {
    /// A load goes on even if every caller leaves.
    pub async fn get<F>(&self, key: &K, load: impl FnOnce() -> F) -> Result<Arc<V>>
    where
        F: Future<Output = Result<V>> + Send + 'static,
    {
        let is_current = |load: &&Load<V>| !matches!(load.peek(), Some(Err((_, at))) if at.elapsed() > RETRY_AFTER);
        let load = {
            let mut loads = self.loads.lock();
            match loads.get(key).filter(is_current) {
                Some(load) => load.clone(),
                None => loads.entry(key.clone()).insert_entry(start(load())).get().clone(),
            }
        };
        load.await.map_err(|(error, _)| error)
    }

    pub fn problems(&self) -> Vec<String> {
        let loads = self.loads.lock();
        loads
            .values()
            .filter_map(|load| Some(load.peek()?.as_ref().err()?.0.detail.clone()))
            .collect()
    }
}

fn start<V: Send + Sync + 'static>(
    load: impl Future<Output = Result<V>> + Send + 'static,
) -> Load<V> {
    let task = tokio::spawn(load);
    let outcome = async move {
        task.await.unwrap_or_else(|panic| Err(panic.into())).map(Arc::new).map_err(|error| {
            tracing::error!(%error, "a model is unavailable");
            (error, Instant::now())
        })
    };
    let shared = outcome.boxed().shared();
    tokio::spawn(shared.clone());
    shared
}
