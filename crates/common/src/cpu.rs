//! Threads for computation, so that none of it runs on the async runtime.
//!
//! There are two pools of one thread a core. The background pool runs at a low priority, so a
//! question takes a core even from the middle of a long embedding. Callers bound the queues:
//! questions by admission, ingestion by its number of jobs.
//!
//! A pool serves the oldest request first, so that of many at once the first ends as soon as it would alone.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::process;

/// Work passes that of the next precedence, unless that has waited for this long.
const HEAD_START: Duration = Duration::from_secs(60);
/// A request that has computed for this long goes to the back.
pub const LONGEST_TURN: Duration = Duration::from_secs(5);

/// Who is waiting for a piece of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Question,
    Background,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    First,
    Second,
    Usual,
}

/// A request's place in line.
struct Ticket {
    precedence: Precedence,
    drawn: Instant,
    used_in_turn: Duration,
    used: Duration,
}

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Pool {
    /// By when each is due, and then in the order in which they came.
    tasks: Mutex<BTreeMap<(Instant, u64), Task>>,
    count: AtomicU64,
    has_task: Condvar,
}

static QUESTIONS: LazyLock<Arc<Pool>> = LazyLock::new(|| Pool::start(Urgency::Question));
static BACKGROUND: LazyLock<Arc<Pool>> = LazyLock::new(|| Pool::start(Urgency::Background));

tokio::task_local! {
    static TICKET: Arc<Mutex<Ticket>>;
}

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Gives all that `request` computes one place in line. Also returns how long it computed.
pub async fn in_line<T>(precedence: Precedence, request: impl Future<Output = T>) -> (T, Duration) {
    let ticket = Ticket::draw(precedence);
    let outcome = TICKET.scope(ticket.clone(), request).await;
    let used = ticket.lock().used;
    (outcome, used)
}

/// Runs `work` on a pool. If the future is dropped before its turn, the work is skipped.
pub async fn run<T: Send + 'static>(
    urgency: Urgency,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let ticket = TICKET.try_with(Arc::clone).unwrap_or_else(|_| Ticket::draw(Precedence::Usual));
    let (due, (reply, result)) = (ticket.lock().due(), oneshot::channel());
    let task = Box::new(move || {
        if !reply.is_closed() {
            let started = Instant::now();
            let outcome = work();
            ticket.lock().charge(started.elapsed());
            let _ = reply.send(outcome);
        }
    });
    match urgency {
        Urgency::Question => QUESTIONS.add(due, task),
        Urgency::Background => BACKGROUND.add(due, task),
    }
    result
        .await
        .map_err(|_| Error::internal("a computation stopped unexpectedly; the log names the place"))
}

impl Ticket {
    fn draw(precedence: Precedence) -> Arc<Mutex<Self>> {
        let (used, used_in_turn) = Default::default();
        Arc::new(Mutex::new(Self { precedence, drawn: Instant::now(), used, used_in_turn }))
    }

    fn due(&self) -> Instant {
        self.drawn + HEAD_START * self.precedence as u32
    }

    fn charge(&mut self, time: Duration) {
        (self.used, self.used_in_turn) = (self.used + time, self.used_in_turn + time);
        if self.used_in_turn >= LONGEST_TURN {
            (self.drawn, self.used_in_turn) = (Instant::now(), Duration::ZERO);
        }
    }
}

impl Pool {
    fn start(urgency: Urgency) -> Arc<Self> {
        let pool = Arc::<Self>::default();
        for _ in 0..cores() {
            let pool = pool.clone();
            std::thread::spawn(move || {
                if urgency == Urgency::Background {
                    process::lower_thread_priority();
                }
                loop {
                    let _ = catch_unwind(AssertUnwindSafe(pool.next()));
                }
            });
        }
        pool
    }

    fn add(&self, due: Instant, task: Task) {
        self.tasks.lock().insert((due, self.count.fetch_add(1, Ordering::Relaxed)), task);
        self.has_task.notify_one();
    }

    fn next(&self) -> Task {
        let mut tasks = self.tasks.lock();
        loop {
            if let Some((_, task)) = tasks.pop_first() {
                return task;
            }
            self.has_task.wait(&mut tasks);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::task::{JoinSet, yield_now};

    use super::*;

    #[tokio::test]
    async fn requests_are_served_by_precedence_and_then_in_the_order_in_which_they_came() {
        let (mut requests, mut holds) = (JoinSet::new(), Vec::new());
        for _ in 0..cores() {
            let ((hold, held), (start, started)) = (mpsc::channel::<()>(), oneshot::channel());
            let block = move || {
                start.send(()).unwrap();
                held.recv().unwrap_err();
            };
            requests.spawn(async { run(Urgency::Question, block).await.unwrap() });
            started.await.unwrap();
            holds.push(hold);
        }
        let (served, mut order) = tokio::sync::mpsc::unbounded_channel();
        let mut gates = Vec::new();
        for (name, precedence) in [
            ("early", Precedence::Usual),
            ("late", Precedence::Usual),
            ("quick", Precedence::First),
        ] {
            let (served, (arrive, arrived), (open, gate)) =
                (served.clone(), oneshot::channel(), oneshot::channel());
            let request = async move {
                arrive.send(()).unwrap();
                gate.await.unwrap();
                run(Urgency::Question, move || served.send(name).unwrap()).await.unwrap()
            };
            requests.spawn(async move { in_line(precedence, request).await.0 });
            arrived.await.unwrap();
            gates.push(open);
        }
        // The one that came later is the first to have something to compute.
        gates.swap(0, 1);
        gates.into_iter().for_each(|open| open.send(()).unwrap());
        while QUESTIONS.tasks.lock().len() < 3 {
            yield_now().await;
        }
        holds.pop();
        for name in ["quick", "early", "late"] {
            assert_eq!(order.recv().await, Some(name));
        }
    }
}
