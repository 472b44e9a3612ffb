//! Values that are loaded once, on first use, however many callers want them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use lorebase_common::error::{Error, Result};
use parking_lot::Mutex;

/// A failure is remembered this long, so that a thousand queued documents do not each wait for it.
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// How long a caller waits for another try at a load that has failed before.
const RETRY_PATIENCE: Duration = Duration::from_secs(3);

type Load<V> = Shared<BoxFuture<'static, Result<Arc<V>, (Error, Instant)>>>;

/// A load, with the error of the try before it.
type Attempt<V> = (Load<V>, Option<Error>);

pub struct Lazy<K, V> {
    loads: Mutex<HashMap<K, Attempt<V>>>,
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
        let (load, earlier_error) = {
            let mut loads = self.loads.lock();
            match loads.get(key).map(|entry| (entry, entry.0.peek())) {
                Some((_, Some(Err((error, at))))) if at.elapsed() > RETRY_AFTER => {
                    let retry = (start(load()), Some(error.clone()));
                    loads.entry(key.clone()).insert_entry(retry).get().clone()
                }
                Some((entry, _)) => entry.clone(),
                None => loads.entry(key.clone()).insert_entry((start(load()), None)).get().clone(),
            }
        };
        let outcome = match earlier_error {
            Some(error) => tokio::time::timeout(RETRY_PATIENCE, load).await.map_err(|_| error)?,
            None => load.await,
        };
        outcome.map_err(|(error, _)| error)
    }

    pub fn problems(&self) -> Vec<String> {
        let problem = |(load, earlier_error): &Attempt<V>| match load.peek() {
            Some(outcome) => outcome.as_ref().err().map(|(error, _)| error.detail.clone()),
            None => earlier_error.as_ref().map(|error| error.detail.clone()),
        };
        self.loads.lock().values().filter_map(problem).collect()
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
