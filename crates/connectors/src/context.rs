//! What a connector is opened with, and what it may reach.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lorebase_catalog::Grants;
use lorebase_common::config::{List, Settings};
use lorebase_common::error::{Code, Error, Result};

use crate::Credentials;

pub struct Context {
    pub settings: Arc<Settings>,
    /// The source's name.
    pub name: String,
    pub credentials: Credentials,
    /// With these, it reaches only the folders and private hosts that are among them.
    pub grants: Option<Grants>,
}

/// The folders in which a source may read. Its paths are free of links, and its methods block.
pub(crate) struct Roots {
    roots: Vec<PathBuf>,
    /// It holds every base's text, so it is left out even under a root.
    data_folder: PathBuf,
}

impl Context {
    /// Leaves in its settings only those roots and hosts that the grants allow too. Blocks.
    pub(crate) fn confined(self) -> Self {
        let Some(grants) = &self.grants else { return self };
        let real = |path: &String| Path::new(path).canonicalize().ok();
        let under = |paths: &[String], folders: &[String]| -> Vec<String> {
            let folders: Vec<_> = folders.iter().filter_map(real).collect();
            let is_under = |path: &&String| {
                real(path).is_some_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
            };
            paths.iter().filter(is_under).cloned().collect()
        };
        let (mut confined, roots) =
            (Settings::clone(&self.settings), &self.settings.sources.roots.0);
        confined.sources.roots =
            List([under(&grants.folders, roots), under(roots, &grants.folders)].concat());
        let is_granted =
            |host: &String| grants.hosts.iter().any(|granted| granted.eq_ignore_ascii_case(host));
        confined.sources.allowed_hosts.0.retain(is_granted);
        Self { settings: confined.into(), ..self }
    }
}

impl Roots {
    /// Also returns where `written` really lies, which must be within them.
    pub fn around(settings: &Settings, written: &Path) -> Result<(Self, PathBuf)> {
        if !written.is_absolute() || written.components().any(|part| part == Component::ParentDir) {
            return Err(Code::InvalidRequest.because("`path` must be absolute, and without `..`"));
        }
        let named_roots = || settings.sources.roots.0.iter().map(Path::new);
        let roots: Vec<_> = named_roots().filter_map(|root| root.canonicalize().ok()).collect();
        // Whether a path outside the roots exists is none of the caller's business.
        let path = written.canonicalize().map_err(|error| {
            let mut roots = named_roots().chain(roots.iter().map(PathBuf::as_path));
            if roots.any(|root| written.starts_with(root)) { unreadable(error) } else { outside() }
        })?;
        let roots = Self { roots, data_folder: settings.data.canonicalize()? };
        roots.confine(&path)?;
        Ok((roots, path))
    }

    pub fn confine(&self, real: &Path) -> Result<()> {
        if real.starts_with(&self.data_folder) {
            return Err(Code::SourceNotAllowed.because("the data folder cannot be followed"));
        }
        if self.roots.iter().any(|root| real.starts_with(root)) { Ok(()) } else { Err(outside()) }
    }
}

fn outside() -> Error {
    Code::SourceNotAllowed
        .because("the path leads outside `sources.roots` in the settings, or outside the `allowed_folders` that \
         a base's own administrator may follow; the service's administrator can add it there")
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    Code::SourceUnavailable
        .because(format!("the path cannot be read; check that it is mounted and readable: {error}"))
}

pub(crate) fn check_entries(settings: &Settings, entries: usize) -> Result<()> {
    let most = settings.sources.max_entries;
    if entries <= most {
        return Ok(());
    }
    Err(Code::LimitExceeded.because(format!(
        "it has more than {most} entries; split it, or raise `sources.max_entries`"
    )))
}

pub(crate) fn fetch_limit(settings: &Settings) -> Duration {
    Duration::from_secs(settings.sources.fetch_seconds.get().into())
}

/// Refuses a name that could mean something else in an address, a query or a command.
pub(crate) fn check_name(field: &str, name: &str, signs: &str) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || signs.contains(letter);
    if (1..=255).contains(&name.len()) && !name.starts_with('.') && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(Code::InvalidRequest
        .because(format!("write `{field}` with only Latin letters, digits and any of `{signs}`")))
}
