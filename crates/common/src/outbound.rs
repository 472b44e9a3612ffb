//! HTTP clients for calls to other servers.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

use crate::error::{Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// A client for this machine and one for all others, each made on first use.
pub struct Clients {
    redirects: fn() -> Policy,
    direct: OnceLock<Result<Client>>,
    proxied: OnceLock<Result<Client>>,
}

impl Clients {
    pub const fn new(redirects: fn() -> Policy) -> Self {
        Self { redirects, direct: OnceLock::new(), proxied: OnceLock::new() }
    }

    /// A proxy that is set for downloading models must not catch calls to a server on this machine.
    pub fn for_url(&self, url: &str) -> Result<Client> {
        let make = |builder: ClientBuilder| builder.redirect((self.redirects)());
        let client = if Url::parse(url).is_ok_and(|url| is_this_machine(&url)) {
            self.direct.get_or_init(|| client(|builder| make(builder).no_proxy()))
        } else {
            self.proxied.get_or_init(|| client(make))
        };
        client.clone()
    }
}

/// Blocks while it loads the system's certificates.
pub fn client(adjust: impl Fn(ClientBuilder) -> ClientBuilder) -> Result<Client> {
    let agent = concat!("lorebase/", env!("CARGO_PKG_VERSION"));
    // A download is resumed by its bytes' count, and a stream must not be held back, so only `adjust` asks for compression.
    let plain = || Client::builder().no_gzip().no_deflate().no_brotli();
    let builder = || adjust(plain().user_agent(agent).connect_timeout(CONNECT_LIMIT));
    // A system with no root certificates can still speak plain HTTP.
    builder().build().or_else(|_| builder().tls_certs_only([]).build()).map_err(Error::internal)
}

fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_loopback_is_this_machine_and_nothing_else_is() {
        let is_ours = |host| is_this_machine(&Url::parse(&format!("http://{host}:80/v1")).unwrap());
        for host in ["localhost", "LOCALHOST", "127.0.0.1", "127.0.1.1", "[::1]"] {
            assert!(is_ours(host), "{host}");
        }
        for host in ["localhost.example.com", "127.0.0.1.example.com", "192.0.2.1"] {
            assert!(!is_ours(host), "{host}");
        }
    }
}
