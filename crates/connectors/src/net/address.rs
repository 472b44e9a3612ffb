//! The rule that keeps sources out of private networks.
//!
//! A name is checked when it is resolved, so the addresses that pass are the ones connected to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use lorebase_common::config::SourceSettings;
use lorebase_common::error::{Code, Error, Result};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Networks that are private, local, reserved or not for single hosts.
const CLOSED_V4: [([u8; 4], u32); 13] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// Parses an address and refuses what can be refused without asking for its name.
pub fn parse(settings: &SourceSettings, address: &str) -> Result<Url> {
    let mut url = Url::parse(address).map_err(|error| {
        Code::InvalidRequest.because(format!("`{address}` is not a whole web address: {error}"))
    })?;
    url.set_fragment(None);
    check(settings, &url)?;
    Ok(url)
}

/// Where a protocol that has no HTTP client of ours may connect to. It must not resolve the name again.
pub async fn resolve(settings: &SourceSettings, url: &Url) -> Result<Vec<SocketAddr>> {
    check_host(settings, url)?;
    let port = url.port_or_known_default().unwrap_or_default();
    let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    lookup(name, port, is_allowed(settings, url)).await
}

async fn lookup(name: &str, port: u16, may_be_private: bool) -> Result<Vec<SocketAddr>> {
    let found = tokio::net::lookup_host((name, port)).await.map_err(|error| {
        Code::SourceUnavailable.because(format!("the host `{name}` cannot be found: {error}"))
    })?;
    let open: Vec<_> = found.filter(|found| may_be_private || is_public(found.ip())).collect();
    if open.is_empty() { Err(refusal(name)) } else { Ok(open) }
}

pub fn check(settings: &SourceSettings, url: &Url) -> Result<()> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(
            Code::SourceNotAllowed.because("an address must start with http:// or https://")
        );
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Code::SourceNotAllowed.because(
            "an address cannot hold a user or password, since readers see it; use `credentials`",
        ));
    }
    check_host(settings, url)
}

fn check_host(settings: &SourceSettings, url: &Url) -> Result<()> {
    let is_closed = match url.host() {
        Some(Host::Ipv4(address)) => !is_public_v4(address),
        Some(Host::Ipv6(address)) => !is_public_v6(address),
        _ => false,
    };
    if is_closed && !is_allowed(settings, url) {
        return Err(refusal(url.host_str().unwrap_or_default()));
    }
    Ok(())
}

pub fn is_allowed(settings: &SourceSettings, url: &Url) -> bool {
    let Some((host, port)) = url.host_str().zip(url.port_or_known_default()) else { return false };
    let with_port = format!("{host}:{port}");
    let mut allowed = settings.allowed_hosts.0.iter();
    allowed.any(|entry| entry.eq_ignore_ascii_case(host) || entry.eq_ignore_ascii_case(&with_port))
}

fn refusal(host: &str) -> Error {
    Code::SourceNotAllowed.because(format!(
        "`{host}` is on a loopback or private network; to follow it, add it to `sources.allowed_hosts`, \
         and for a base's own administrator also to the base's `allowed_hosts`"
    ))
}

pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            Ok(Box::new(lookup(name.as_str(), 0, false).await?.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    CLOSED_V4.iter().all(|(network, bits)| {
        (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - bits) != 0
    })
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses stand for one in IPv4.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        // Teredo and other protocols' own, and those for documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// These apply the rule alone, and connect to nothing.
#[cfg(test)]
mod tests {
    use super::*;
    use lorebase_common::config::List;

    #[test]
    fn only_addresses_on_the_open_internet_are_public() {
        let closed = "0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.2 169.254.0.1 172.16.0.0 \
            172.31.255.255 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 fe80::1 fd00::1 \
            fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:c0a8:101::1 2001::1 2001:db8::1";
        let open = "1.0.0.0 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
            ::ffff:11.0.0.0 64:ff9b::b00:0 2002:b00::1 2001:200::1 2a00::1";
        for (addresses, expected) in [(closed, false), (open, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn no_spelling_hides_an_address_and_only_the_named_host_is_allowed() {
        let allowed_hosts =
            List(["10.0.0.1", "10.0.0.2:443", "[fd00::1]"].map(String::from).into());
        let settings = SourceSettings { allowed_hosts, ..SourceSettings::default() };
        for address in ["http://10.0.0.1:81/", "https://10.0.0.2/", "http://[fd00::1]:81/"] {
            assert!(parse(&settings, address).is_ok(), "{address}");
        }
        let refused = "http://2130706433/ http://0x7f.1/ http://0177.0.0.1/ http://127.1/ http://①②⑦.0.0.1/ \
            http://[::ffff:127.0.0.1]/ http://10.0.0.2/ http://10.0.0.11/ http://me:pw@10.0.0.1/ file:///a";
        for address in refused.split_whitespace() {
            assert_eq!(
                parse(&settings, address).unwrap_err().code,
                Code::SourceNotAllowed,
                "{address}"
            );
        }
    }
}
