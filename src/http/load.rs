//! Bounds on the requests under way, and on the memory of their bodies.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use lorebase_common::config::Limits;
use lorebase_common::error::{Code, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::problem::Reply;

const MEGABYTE: usize = 1_000_000;
/// A busy service must not look dead, and is when its metrics matter most.
const ALWAYS_SERVED: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

#[derive(Clone)]
pub struct Load {
    requests: Arc<Semaphore>,
    megabytes: Arc<Semaphore>,
}

/// One request's share of the memory for bodies, which it keeps until its reply begins.
#[derive(Clone)]
pub struct BodyMemory {
    free: Arc<Semaphore>,
    taken: Arc<Mutex<Vec<OwnedSemaphorePermit>>>,
}

impl Load {
    pub fn new(limits: &Limits) -> Self {
        let megabytes = (limits.request_bytes() / MEGABYTE as u64).min(u32::MAX.into());
        Self {
            requests: Arc::new(Semaphore::new(limits.concurrent_requests.into())),
            megabytes: Arc::new(Semaphore::new(megabytes as usize)),
        }
    }
}

impl BodyMemory {
    /// Only whole megabytes count, so that large bodies never crowd out small ones.
    pub fn grow_to(&self, bytes: usize) -> Result<()> {
        let mut taken = self.taken.lock();
        while taken.len() < bytes / MEGABYTE {
            taken.push(self.free.clone().try_acquire_owned().map_err(|_| {
                Code::Overloaded.because(
                    "too many large requests are under way (`limits.request_mb`); try again shortly",
                )
            })?);
        }
        Ok(())
    }
}

pub async fn refuse_overload(
    State(load): State<Load>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    if ALWAYS_SERVED.contains(&request.uri().path()) {
        return Ok(next.run(request).await);
    }
    let _place = load.requests.try_acquire().map_err(|_| {
        Code::Overloaded.because(
            "too many requests are under way (`limits.concurrent_requests`); try again shortly",
        )
    })?;
    let memory = BodyMemory { free: load.megabytes.clone(), taken: Arc::default() };
    request.extensions_mut().insert(memory.clone());
    Ok(next.run(request).await)
}
