//! Where a repository lies, and the settings that keep `git` from going anywhere else.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Result};
use url::Url;
use walkdir::WalkDir;

use crate::Context;
use crate::context::{Roots, unreadable};
use crate::net::address;

pub struct Remote {
    pub settings: Arc<Settings>,
    /// For a local one, that of its own Git folder, free of links.
    pub url: Url,
    authorization: Option<String>,
}

impl Remote {
    /// Blocks.
    pub fn new(context: &Context, written: &str) -> Result<Self> {
        let Context { settings, credentials, .. } = context;
        credentials.expect(&[&["user", "password"], &[]])?;
        let url = match Url::parse(written) {
            Ok(url) if url.scheme() == "file" => local(settings, &url)?,
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                address::parse(&settings.sources, written)?
            }
            // SSH would sign in with the service's own keys.
            _ => {
                return Err(Code::SourceNotAllowed.because(
                    "a repository's address must start with https://, http:// or file://",
                ));
            }
        };
        Ok(Self {
            settings: settings.clone(),
            url,
            authorization: credentials.basic("user", "password"),
        })
    }

    /// The end of a command's options, and the address.
    pub fn arguments(&self) -> [&str; 3] {
        // Otherwise it also tries the path with `.git` at its end, which nothing has checked.
        let option =
            if self.is_local() { "--upload-pack=git upload-pack --strict" } else { "--quiet" };
        [option, "--", self.url.as_str()]
    }

    /// Its address in a browser.
    pub fn site(&self) -> Option<Url> {
        let mut site = Some(self.url.clone()).filter(|_| !self.is_local())?;
        site.set_path(self.url.path().trim_end_matches('/').trim_end_matches(".git"));
        Some(site)
    }

    /// Git's settings for a connection. They tie it to addresses that have passed the rule.
    pub async fn connection(&self) -> Result<Vec<(&'static str, String)>> {
        let mut settings = vec![("http.followRedirects", "false".into())];
        if self.is_local() {
            return Ok(settings);
        }
        let found = address::resolve(&self.settings.sources, &self.url).await?;
        if let Some((host, port)) = self.url.domain().zip(self.url.port_or_known_default()) {
            let spell = |found: &SocketAddr| match found.ip() {
                IpAddr::V4(address) => address.to_string(),
                IpAddr::V6(address) => format!("[{address}]"),
            };
            let addresses = found.iter().map(spell).collect::<Vec<_>>().join(",");
            settings.push(("http.curloptResolve", format!("{host}:{port}:{addresses}")));
        }
        let header = self.authorization.as_ref().map(|value| format!("Authorization: {value}"));
        settings.extend(header.map(|header| ("http.extraHeader", header)));
        Ok(settings)
    }

    fn is_local(&self) -> bool {
        self.url.scheme() == "file"
    }
}

fn local(settings: &Settings, url: &Url) -> Result<Url> {
    let not_a_path = |()| Code::InvalidRequest.because("write a local address as file:///PATH");
    let (roots, path) = Roots::around(settings, &url.to_file_path().map_err(not_a_path)?)?;
    let inner = path.join(".git");
    let folder = if inner.exists() { inner.canonicalize().map_err(unreadable)? } else { path };
    roots.confine(&folder)?;
    if folder.is_file() || borrows(&folder) {
        return Err(Code::SourceNotAllowed.because(
            "the repository keeps objects elsewhere, as a work tree or a shared clone does; follow the one that holds them",
        ));
    }
    if !folder.join("objects").is_dir() {
        return Err(Code::SourceUnavailable.because("the path holds no Git repository"));
    }
    Url::from_file_path(folder).map_err(not_a_path)
}

/// Whether Git would read objects from another folder, which may lie outside the roots.
fn borrows(folder: &Path) -> bool {
    let mut objects = WalkDir::new(folder.join("objects")).max_depth(2).into_iter().flatten();
    ["commondir", "objects/info/alternates"].iter().any(|name| folder.join(name).exists())
        || folder.join("objects").is_symlink()
        || objects.any(|entry| entry.path_is_symlink())
}
