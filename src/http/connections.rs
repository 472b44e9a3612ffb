//! Accepts connections, and keeps those that send nothing from crowding out the others.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rlimit::Resource;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::service::Service;

const MOST_CONNECTIONS: u64 = 16_384;
/// For a reply that is under way, whose client may have stopped reading.
const CLOSING_TIME: Duration = Duration::from_secs(60);

/// Returns once `stopping` is cancelled and the requests under way have ended.
pub async fn serve(mut listener: TcpListener, service: Arc<Service>, stopping: CancellationToken) {
    let patience = Duration::from_secs(service.settings.limits.idle_seconds.into());
    // The indexes need the other half.
    let most = (Resource::NOFILE.get_soft().unwrap_or(1_024) / 2).min(MOST_CONNECTIONS) as usize;
    let (router, mut tasks) = (super::router(service), JoinSet::new());
    let (mut open, mut count) = (BTreeMap::<u64, CancellationToken>::new(), 0);
    loop {
        tokio::select! {
            (stream, peer) = Listener::accept(&mut listener) => {
                if open.len() >= most && let Some((_, oldest)) = open.pop_first() {
                    oldest.cancel();
                }
                count += 1;
                let closing = open.entry(count).or_insert(stopping.child_token()).clone();
                let conversation = converse(stream, peer, router.clone(), patience, closing);
                tasks.spawn(async move {
                    conversation.await;
                    count
                });
            }
            Some(Ok(number)) = tasks.join_next() => drop(open.remove(&number)),
            () = stopping.cancelled() => break,
        }
    }
    drop(listener);
    while tasks.join_next().await.is_some() {}
}

/// On `closing`, a request that is under way still gets its reply.
async fn converse(
    stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    patience: Duration,
    closing: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let (router, has_asked) = (TowerToHyperService::new(router), AtomicBool::new(false));
    let reply = service_fn(|mut request: Request<Incoming>| {
        has_asked.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut options = http1::Builder::new();
    options.timer(TokioTimer::new()).header_read_timeout(patience);
    let mut connection = std::pin::pin!(options.serve_connection(TokioIo::new(stream), reply));
    let has_ended = closing.run_until_cancelled(connection.as_mut()).await.is_some();
    if !has_ended && has_asked.load(Ordering::Relaxed) {
        connection.as_mut().graceful_shutdown();
        let _ = tokio::time::timeout(CLOSING_TIME, connection).await;
    }
}
