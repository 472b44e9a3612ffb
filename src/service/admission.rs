//! Which questions and uploads are let in when there are many.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lorebase_common::config::{Limits, Role};
use lorebase_common::cpu::{self, Precedence};
use lorebase_common::error::{Code, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Session;

/// What a question is taken to cost before any has been answered, in time on one core.
const FIRST_COST: Duration = Duration::from_millis(500);

/// A key's id, and where it calls from.
type Client = (String, Option<IpAddr>);

pub(super) struct Admission {
    pub questions: Arc<Semaphore>,
    pub uploads: Arc<Semaphore>,
    line: Mutex<Line>,
    uploaders: Mutex<HashMap<Client, u16>>,
}

/// The questions that are still looking for their passages.
struct Line {
    /// By precedence.
    lengths: [u32; 3],
    /// A moving mean.
    cost: Duration,
}

struct InLine<'a>(&'a Admission, Precedence);

/// Held while an upload is received and stored.
pub struct UploadPlace {
    admission: Arc<Admission>,
    client: Client,
    _place: OwnedSemaphorePermit,
}

impl Admission {
    pub fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self {
            questions: Arc::new(Semaphore::new(limits.concurrent_questions.into())),
            uploads: Arc::new(Semaphore::new(limits.concurrent_uploads.into())),
            line: Mutex::new(Line { lengths: [0; 3], cost: FIRST_COST }),
            uploaders: Mutex::default(),
        })
    }

    /// What has the first precedence needs next to no computing, and is never refused.
    fn join_line(&self, precedence: Precedence, patience: Duration) -> Result<InLine<'_>> {
        let mut line = self.line.lock();
        let ahead: u32 = line.lengths.iter().take(precedence as usize + 1).skip(1).sum();
        let wait = line.cost * ahead / cpu::cores() as u32;
        if wait > patience {
            return Err(Code::Overloaded
                .because(
                    "this question would wait too long (`limits.wait_seconds`); try again shortly",
                )
                .retry_after(wait - patience / 2));
        }
        line.lengths[precedence as usize] += 1;
        Ok(InLine(self, precedence))
    }
}

impl Session {
    /// A place among the searches and answers under way.
    pub(super) fn admit(&self) -> Result<OwnedSemaphorePermit> {
        if self.0.settings.role == Role::Ingest {
            return Err(Code::WrongReplica.because(
                "this replica only ingests (`role`); send searches and questions to another",
            ));
        }
        let detail =
            "too many questions are under way (`limits.concurrent_questions`); try again shortly";
        let place = self.0.admission.questions.clone().try_acquire_owned();
        place.map_err(|_| Code::Overloaded.because(detail))
    }

    /// Computes `work` after the questions that came before it, or refuses it at once if they are too many.
    pub(super) async fn in_line<T>(
        &self,
        precedence: Precedence,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let patience = Duration::from_secs(self.0.settings.limits.wait_seconds.into());
        let _in_line = self.0.admission.join_line(precedence, patience)?;
        let (outcome, cost) = cpu::in_line(precedence, work).await;
        if precedence != Precedence::First && outcome.is_ok() {
            let mut line = self.0.admission.line.lock();
            line.cost = (7 * line.cost + cost.min(cpu::LONGEST_TURN)) / 8;
        }
        outcome
    }

    /// No client gets more than half of the places.
    pub fn admit_upload(&self) -> Result<UploadPlace> {
        let busy = || {
            Code::Overloaded.because(
                "too many uploads are under way (`limits.concurrent_uploads`); try again shortly",
            )
        };
        let (admission, client) = (&self.0.admission, (self.owner().to_owned(), self.address()));
        let place = admission.uploads.clone().try_acquire_owned().map_err(|_| busy())?;
        let mut uploaders = admission.uploaders.lock();
        let held = uploaders.entry(client.clone()).or_default();
        if *held >= self.0.settings.limits.concurrent_uploads.div_ceil(2) {
            return Err(busy());
        }
        *held += 1;
        Ok(UploadPlace { admission: admission.clone(), client, _place: place })
    }
}

impl Drop for InLine<'_> {
    fn drop(&mut self) {
        self.0.line.lock().lengths[self.1 as usize] -= 1;
    }
}

impl Drop for UploadPlace {
    fn drop(&mut self) {
        let mut uploaders = self.admission.uploaders.lock();
        uploaders.entry(self.client.clone()).and_modify(|held| *held -= 1);
        uploaders.retain(|_, held| *held > 0);
    }
}
