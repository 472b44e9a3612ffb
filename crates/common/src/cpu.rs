//! Threads for computation, so that none of it runs on the async runtime.
//!
//! There are two pools of one thread a core. The background pool runs at a low priority, so a
//! question takes a core even from the middle of a long embedding. Callers bound the queues:
//! questions by admission, ingestion by its number of jobs.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, mpsc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::process;

/// Who is waiting for a piece of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Question,
    Background,
}

type Task = Box<dyn FnOnce() + Send>;

static QUESTIONS: LazyLock<mpsc::Sender<Task>> = LazyLock::new(|| start_pool(Urgency::Question));
static BACKGROUND: LazyLock<mpsc::Sender<Task>> = LazyLock::new(|| start_pool(Urgency::Background));

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Runs `work` on a pool. If the future is dropped before its turn, the work is skipped.
pub async fn run<T: Send + 'static>(
    urgency: Urgency,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (reply, result) = oneshot::channel();
    let task = Box::new(move || {
        if !reply.is_closed() {
            let _ = reply.send(work());
        }
    });
    let pool = match urgency {
        Urgency::Question => &QUESTIONS,
        Urgency::Background => &BACKGROUND,
    };
    // A task that cannot be sent is dropped, which the next line reports.
    let _ = pool.send(task);
    result
        .await
        .map_err(|_| Error::internal("a computation stopped unexpectedly; the log names the place"))
}

fn start_pool(urgency: Urgency) -> mpsc::Sender<Task> {
    let (sender, receiver) = mpsc::channel::<Task>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..cores() {
        let receiver = receiver.clone();
        std::thread::spawn(move || {
            if urgency == Urgency::Background {
                process::lower_thread_priority();
            }
            loop {
                let Ok(task) = receiver.lock().recv() else { return };
                let _ = catch_unwind(AssertUnwindSafe(task));
            }
        });
    }
    sender
}
