//! Keeps an MCP server connected, and its list of tools current.

mod connect;
mod remote;

use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebase_common::config::McpServerSpec;
use lorebase_common::cpu::{self, Urgency};
use rmcp::model::SubscriptionFilter;
use rmcp::{ClientCacheConfig, Peer, RoleClient};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use remote::Remote;

use super::Fault;
use super::outside::Secrets;
use super::tool::{self, Tool};
use connect::Address;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Not every server announces changes, and one over HTTP can die without a sign.
const LIST_EVERY: Duration = Duration::from_secs(30);
const LIST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 1_000;

pub struct Server {
    /// `None` until the first try has ended.
    state: watch::Receiver<Option<State>>,
    wanted: Arc<Notify>,
}

#[derive(Default)]
struct State {
    tools: Vec<Arc<Tool>>,
    problems: Vec<String>,
}

/// What the tools of one connection share.
struct Link {
    server: String,
    peer: Peer<RoleClient>,
    secrets: Secrets,
    /// Asks for the list to be read again, which also shows whether the server lives.
    recheck: Arc<Notify>,
}

struct Supervisor {
    name: String,
    address: Address,
    secrets: Secrets,
    state: watch::Sender<Option<State>>,
    stopping: CancellationToken,
}

impl Server {
    pub fn new(
        name: &str,
        spec: &McpServerSpec,
        tasks: &TaskTracker,
        stopping: CancellationToken,
    ) -> Result<Self, Fault> {
        tool::check_name(name)?;
        let mut secrets = Secrets::default();
        let address = Address::new(spec, &mut secrets)?;
        let (state, receiver) = watch::channel(None);
        let wanted = Arc::new(Notify::new());
        let supervisor = Supervisor { name: name.into(), address, secrets, state, stopping };
        tasks.spawn(supervisor.run(wanted.clone()));
        Ok(Self { state: receiver, wanted })
    }

    pub fn start(&self) {
        self.wanted.notify_one();
    }

    /// None while it is down. Waits for the first try to reach it.
    pub async fn tools(&self) -> Vec<Arc<Tool>> {
        let _ = self.state.clone().wait_for(Option::is_some).await;
        self.state.borrow().iter().flat_map(|state| state.tools.clone()).collect()
    }

    pub fn problems(&self) -> Vec<String> {
        self.state.borrow().iter().flat_map(|state| state.problems.clone()).collect()
    }
}

impl Supervisor {
    async fn run(self, wanted: Arc<Notify>) {
        self.stopping.run_until_cancelled(wanted.notified()).await;
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            let Some(Fault(fault)) = self.serve().await else { return };
            self.publish(State {
                problems: vec![format!("the MCP server `{}` {fault}", self.name)],
                ..State::default()
            });
            if started.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            if self.stopping.run_until_cancelled(sleep(pause)).await.is_none() {
                return;
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// One connection, until it fails. `None` if the service stops.
    async fn serve(&self) -> Option<Fault> {
        let recheck = Arc::new(Notify::new());
        let running = match self.stopping.run_until_cancelled(self.address.open(&recheck)).await? {
            Ok(running) => running,
            Err(fault) => return Some(fault),
        };
        let (peer, secrets) = (running.peer().clone(), self.secrets.clone());
        let link = Arc::new(Link { server: self.name.clone(), peer, secrets, recheck });
        let closer = running.cancellation_token();
        let mut ended = std::pin::pin!(running.waiting());
        let fault = tokio::select! {
            _ = &mut ended => return Some("has stopped, and is being started again".into()),
            fault = self.follow_list(&link) => Some(fault),
            () = listen(&link) => None,
            () = self.stopping.cancelled() => None,
        };
        closer.cancel();
        let _ = ended.await;
        fault
    }

    async fn follow_list(&self, link: &Arc<Link>) -> Fault {
        link.peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let mut known = None;
        loop {
            let listing = link.peer.list_all_tools_with_max_pages(MAX_PAGES);
            let Ok(Ok(listed)) = timeout(LIST_TIMEOUT, listing).await else {
                return "did not list its tools".into();
            };
            if known.as_ref() != Some(&listed.items) {
                let (link, items) = (link.clone(), known.insert(listed.items).clone());
                match cpu::run(Urgency::Question, move || remote::adopt(&link, items)).await {
                    Ok(state) => self.publish(state),
                    Err(error) => return error.into(),
                }
            }
            // The pause bounds the work for a server that announces changes without end.
            sleep(FIRST_PAUSE).await;
            let _ = timeout(LIST_EVERY, link.recheck.notified()).await;
        }
    }

    fn publish(&self, state: State) {
        let problems = state.problems.clone();
        let before = self.state.send_replace(Some(state)).unwrap_or_default();
        for problem in problems.iter().filter(|problem| !before.problems.contains(problem)) {
            tracing::warn!(problem, "tools are unavailable");
        }
    }
}

/// Since 2026-07-28 a server announces changes only to those who subscribe. Never returns.
async fn listen(link: &Link) {
    let version = link.peer.peer_info().map(|info| info.protocol_version.clone());
    if version.is_some_and(|version| version > rmcp::model::ProtocolVersion::LATEST_WITH_INITIALIZE)
    {
        let changes = SubscriptionFilter::builder().tools_list_changed().build();
        while let Ok(mut subscription) = link.peer.listen(changes.clone()).await {
            link.recheck.notify_one();
            while let Ok(Some(_)) = subscription.next().await {
                link.recheck.notify_one();
            }
            link.recheck.notify_one();
            sleep(LIST_EVERY).await;
        }
    }
    std::future::pending().await
}
