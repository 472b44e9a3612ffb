//! `lorebase backup` and `lorebase restore`.

use std::fs::TryLockError;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use fs_err::os::unix::fs::OpenOptionsExt;
use futures::TryStreamExt;
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use lorebase_catalog::{BackupReader, DataFolder, Manifest};
use lorebase_common::config::{Errand, Role, Settings};
use reqwest::{Body, Method};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_blocking;
use tokio_util::io::ReaderStream;

use super::client::{self, Client};
use crate::service::{Restored, check_profile, rehearse_restore};

const PIECE_BYTES: usize = 1 << 18;

#[derive(clap::Args)]
pub struct BackupArguments {
    /// The file to write
    file: PathBuf,
    /// Only this base, with no keys or chat models
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Write over the file if it exists, once the new backup is whole
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Args)]
pub struct RestoreArguments {
    /// A file that `lorebase backup` wrote
    file: PathBuf,
    /// Only this base of the backup
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Give the base this name
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Delete bases of the same names, once the restored ones are whole
    #[arg(long)]
    replace: bool,
    /// Add the backup's users and keys also to an installation that is in use, even keys that were revoked since
    #[arg(long)]
    keys: bool,
    /// Only check the file and list what it holds; needs no data folder
    #[arg(long, conflicts_with_all = ["base", "name", "replace", "keys"])]
    verify: bool,
}

/// `FILE.partial`, which is removed unless it becomes `FILE`. The next backup takes over one that a kill left.
struct Partial {
    path: PathBuf,
    /// Holds the lock.
    file: std::fs::File,
}

pub async fn back_up(
    mut settings: Settings,
    arguments: BackupArguments,
) -> anyhow::Result<ExitCode> {
    let BackupArguments { file, base, replace } = arguments;
    // A mistyped folder would otherwise give a sound backup of nothing.
    ensure!(
        settings.url.is_some()
            || settings.database_url.is_some()
            || settings.data.join("catalog.sqlite").exists()
            || DataFolder::has_been_used(&settings.data),
        "{} is not a data folder; give the service's --data",
        settings.data.display()
    );
    check_destination(&file, replace)?;
    let partial = Partial::create(&file)?;
    settings.errand = Errand::BackUp;
    let client = connect(settings.clone()).await?;
    let downloaded = download(&client, base, &partial).await;
    client.close().await;
    downloaded?;

    let (manifest, size) = verify(&settings, &partial.path, partial.scratch()?).await?;
    check_destination(&file, replace)?;
    partial.persist(&file)?;
    list(&manifest)?;
    writeln!(std::io::stdout(), "wrote {} ({})", file.display(), DecimalBytes(size))?;
    Ok(ExitCode::SUCCESS)
}

pub async fn restore(
    mut settings: Settings,
    arguments: RestoreArguments,
) -> anyhow::Result<ExitCode> {
    let RestoreArguments { file: path, base, name, replace, keys, verify: only_verify } = arguments;
    let mut out = std::io::stdout();
    if only_verify {
        let (manifest, _) = verify(&settings, &path, TempDir::new()?).await?;
        list(&manifest)?;
        // The file may be meant for another machine, with other settings.
        for fault in manifest.bases.iter().filter_map(|base| check_profile(&settings, base).err()) {
            eprintln!("warning: {fault}");
        }
        let Manifest { whole, created_at, release, .. } = manifest;
        let what = if whole { "everything" } else { "one base" };
        writeln!(
            out,
            "{} is a sound backup of {what}, taken at {created_at} by Lorebase {release}",
            path.display()
        )?;
        return Ok(ExitCode::SUCCESS);
    }

    let (file, size) = read_through(&path).await?;
    settings.errand = Errand::Restore;
    let client = connect(settings).await?;
    let bar = progress("restoring", Some(size));
    let shown = bar.clone();
    let pieces = ReaderStream::with_capacity(tokio::fs::File::from_std(file), PIECE_BYTES)
        .inspect_ok(move |piece| shown.inc(piece.len() as u64));
    let query = [
        ("base", base),
        ("as", name),
        ("replace", Some(replace.to_string())),
        ("keys", Some(keys.to_string())),
    ];
    let request = client.request(Method::POST, &with_query("/api/v1/restore", &query));
    let reply = client::json(request.body(Body::wrap_stream(pieces))).await;
    bar.finish_and_clear();
    client.close().await;

    let Restored { bases, keys, users, chat_models, warnings } = serde_json::from_value(reply?)?;
    for base in bases {
        let verb = if base.replaced { "replaced" } else { "restored" };
        writeln!(out, "{verb} {}: {}", base.name, contents(base.documents, base.chunks))?;
    }
    for (what, names) in [("users", users), ("keys", keys), ("chat models", chat_models)] {
        if !names.is_empty() {
            writeln!(out, "added {what}: {}", names.join(", "))?;
        }
    }
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(ExitCode::SUCCESS)
}

/// A service that runs for this command alone leaves the queue as it is.
async fn connect(mut settings: Settings) -> anyhow::Result<Client> {
    settings.role = Role::Serve;
    Client::connect(settings).await
}

fn check_destination(file: &Path, replace: bool) -> anyhow::Result<()> {
    let Ok(existing) = std::fs::metadata(file) else { return Ok(()) };
    let file = file.display();
    ensure!(existing.is_file(), "{file} is not a plain file; give the name of the file to write");
    ensure!(replace || existing.len() == 0, "{file} exists; give another name, or add --replace");
    Ok(())
}

async fn download(client: &Client, base: Option<String>, to: &Partial) -> anyhow::Result<()> {
    let path = with_query("/api/v1/backup", &[("base", base)]);
    let mut response = client::send(client.request(Method::GET, &path)).await?;
    let (mut file, bar) =
        (tokio::fs::File::from_std(to.file.try_clone()?), progress("writing", None));
    let cannot_write = || format!("cannot write {}", to.path.display());
    while let Some(piece) =
        response.chunk().await.context("the service broke off the backup; see its log")?
    {
        file.write_all(&piece).await.with_context(cannot_write)?;
        bar.inc(piece.len() as u64);
    }
    file.flush().await.with_context(cannot_write)?;
    file.sync_all().await.with_context(cannot_write)
}

/// Checks all that a restore checks. Also returns the file's size.
async fn verify(
    settings: &Settings,
    path: &Path,
    scratch: TempDir,
) -> anyhow::Result<(Manifest, u64)> {
    let (file, size) = open(path)?;
    let file = progress("checking", Some(size)).wrap_read(file);
    let manifest = rehearse_restore(settings, file, scratch.path()).await;
    Ok((manifest.with_context(|| path.display().to_string())?, size))
}

/// Refuses a file that is cut short or altered, before any service is troubled. Returns it at its start, and its size.
async fn read_through(path: &Path) -> anyhow::Result<(std::fs::File, u64)> {
    let ((mut file, size), name) = (open(path)?, path.display().to_string());
    spawn_blocking(move || {
        BackupReader::read_through(progress("checking", Some(size)).wrap_read(&mut file))
            .context(name)?;
        file.rewind()?;
        Ok((file, size))
    })
    .await?
}

fn open(path: &Path) -> anyhow::Result<(std::fs::File, u64)> {
    let file = fs_err::File::open(path)?;
    let (metadata, name) = (file.metadata()?, path.display());
    ensure!(
        metadata.is_file(),
        "{name} is not a plain file; give a file that `lorebase backup` wrote"
    );
    Ok((file.into_file(), metadata.len()))
}

fn with_query(path: &str, query: &[(&str, Option<String>)]) -> String {
    let given = query.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
    format!(
        "{path}?{}",
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    )
}

fn list(manifest: &Manifest) -> std::io::Result<()> {
    manifest.bases.iter().try_for_each(|base| {
        let contents = contents(base.documents, base.chunks);
        writeln!(std::io::stdout(), "{}: {contents}, profile {}", base.name, base.profile)
    })
}

fn contents(documents: u64, chunks: u64) -> String {
    let ending = |count| if count == 1 { "" } else { "s" };
    format!("{documents} document{}, {chunks} chunk{}", ending(documents), ending(chunks))
}

/// Shown only on a terminal.
fn progress(doing: &'static str, size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => {
            (ProgressBar::new(size), "{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}")
        }
        None => (ProgressBar::no_length(), "{msg} {decimal_bytes}"),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

impl Partial {
    fn create(destination: &Path) -> anyhow::Result<Self> {
        let path = destination.with_added_extension("partial");
        if let Ok(left) = std::fs::File::open(&path) {
            if let Err(TryLockError::WouldBlock) = left.try_lock() {
                bail!("another backup is writing {}; give another name", destination.display());
            }
            fs_err::remove_file(&path)?;
        }
        // A new file, so that it is the owner's alone whatever lay there.
        let file = fs_err::OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?
            .into_file();
        file.lock()?;
        Ok(Self { path, file })
    }

    /// A folder beside it, where there is sure to be a writable disk. It takes the place of one that a kill left.
    fn scratch(&self) -> anyhow::Result<TempDir> {
        let path = std::path::absolute(&self.path)?.with_added_extension("check");
        let _ = std::fs::remove_dir_all(&path);
        let (parent, name) = path.parent().zip(path.file_name()).context("the file has no name")?;
        Ok(tempfile::Builder::new().prefix(name).rand_bytes(0).tempdir_in(parent)?)
    }

    fn persist(self, destination: &Path) -> anyhow::Result<()> {
        fs_err::rename(&self.path, destination)?;
        let destination = std::path::absolute(destination)?;
        Ok(fs_err::File::open(destination.parent().unwrap_or(&destination))?.sync_all()?)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
