//! `lorebase serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use lorebase_catalog::DataFolder;
use lorebase_common::config::Settings;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::http;
use crate::service::Service;

/// How long requests under way get to finish after a signal.
const STOP_LIMIT: Duration = Duration::from_secs(60);
const OPEN_FILES: u64 = 65_536;

pub async fn run(settings: Settings) -> anyhow::Result<()> {
    check_origins(&settings)?;
    let listen = settings.listen.clone();
    let cannot_listen =
        || format!("cannot listen on {listen}; give another --listen, such as 127.0.0.1:8081");
    let addresses: Vec<SocketAddr> =
        tokio::net::lookup_host(&listen).await.with_context(cannot_listen)?.collect();
    let is_reachable = addresses.iter().any(|address| !address.ip().is_loopback());
    let unguarded = || {
        format!(
            "{listen} can be reached from other machines; set LOREBASE_API_KEY, add a user with `lorebase user add`, or listen on 127.0.0.1"
        )
    };
    let may_be_guarded =
        settings.api_key.is_some() || settings.oidc.is_some() || super::client::has_data(&settings);
    ensure!(!is_reachable || may_be_guarded, unguarded());
    let folder = DataFolder::open(&settings.data)?;
    let listener = TcpListener::bind(&addresses[..]).await.with_context(cannot_listen)?;
    let mut address = listener.local_addr()?;
    raise_file_limit();
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let service = Service::start(settings, &folder).await?;
    if is_reachable && !service.is_guarded().await? {
        service.stop().await;
        bail!(unguarded());
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}");
    folder.announce(&url)?;
    tracing::info!(url, data = %service.settings.data.display(), "serving");

    let stopping = CancellationToken::new();
    let server = http::serve(listener, service.clone(), stopping.clone());
    let mut next_signal =
        async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let patience_ends = async {
        next_signal().await;
        tracing::info!("stopping once the requests under way have finished");
        stopping.cancel();
        service.begin_to_stop();
        let _ = tokio::time::timeout(STOP_LIMIT, next_signal()).await;
    };
    tokio::select! {
        () = server => {}
        () = patience_ends => tracing::warn!("stopping with requests unfinished"),
    }
    // Whatever is not saved in time is replayed from the catalog.
    let _ = tokio::time::timeout(Duration::from_secs(20), service.stop()).await;
    tracing::info!("stopped");
    Ok(())
}

/// Browsers send an origin in one spelling, so any other would never match.
pub fn check_origins(settings: &Settings) -> anyhow::Result<()> {
    for origin in &settings.cors_origins.0 {
        if origin == "*" {
            ensure!(
                settings.api_key.is_some(),
                "`*` in `cors_origins` would let every web site in; set LOREBASE_API_KEY, or name the sites"
            );
            continue;
        }
        let url = url::Url::parse(origin).ok().filter(url::Url::has_host);
        let spelt = url.map(|url| url[..url::Position::BeforePath].to_owned());
        ensure!(
            spelt.as_ref() == Some(origin),
            "`{origin}` in `cors_origins` is not an origin; write it as {}",
            spelt.as_deref().unwrap_or("https://example.com")
        );
    }
    Ok(())
}

/// Each index keeps many files open, and the usual limit is 1,024.
pub fn raise_file_limit() {
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
}
