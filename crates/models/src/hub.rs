//! Model files: from a folder, or from the Hugging Face hub through its usual cache.
//!
//! This speaks to the hub itself because the `hf-hub` crate starts a broken download again from zero.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use backon::{ExponentialBuilder, Retryable};
use indicatif::{ProgressBar, ProgressStyle};
use lorebase_common::config::Secret;
use lorebase_common::error::{Code, Result};
use reqwest::header::RANGE;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;

use super::remote;

const REMEDY: &str = "set HF_ENDPOINT to a mirror of the model hub or HTTPS_PROXY to a proxy, \
    or name a folder that holds the model in the profile";
const STALL_LIMIT: Duration = Duration::from_secs(120);

pub struct Hub {
    endpoint: String,
    token: Option<Secret>,
    cache: PathBuf,
    offline: bool,
}

#[derive(Deserialize)]
struct Revision {
    sha: String,
    siblings: Vec<Sibling>,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
}

impl Hub {
    pub fn from_environment(offline: bool) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let folder = |name| variable(name).map(PathBuf::from);
        let caches = folder("XDG_CACHE_HOME")
            .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
        let home = folder("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        Self {
            endpoint: variable("HF_ENDPOINT")
                .as_deref()
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .into(),
            token: variable("HF_TOKEN").map(Secret::from),
            cache: folder("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            offline,
        }
    }

    /// A folder with the `required` files of `model`, and those of the `optional` ones that it has.
    pub async fn folder(
        &self,
        model: &str,
        required: &[&str],
        optional: &[&str],
    ) -> Result<PathBuf> {
        if Path::new(model).is_dir() {
            return Ok(model.into());
        }
        let unavailable = |cause: &str| {
            Code::ModelUnavailable.because(format!("the model {model} {cause}; {REMEDY}"))
        };
        if model.split('/').count() > 2 || !model.split('/').all(is_plain_name) {
            return Err(unavailable("is neither a folder nor a name on the model hub"));
        }
        let repository =
            Repository(self.cache.join(format!("models--{}", model.replace('/', "--"))));
        let cached = repository
            .commit()
            .filter(|commit| required.iter().all(|file| repository.has(commit, file)));
        if let Some(commit) = &cached
            && (self.offline || optional.iter().all(|file| repository.knows_of(commit, file)))
        {
            return Ok(repository.snapshot(commit));
        }
        if self.offline {
            return Err(unavailable(
                "is not on disk and `offline` is set, so run `lorebase models pull` where there is a network; \
                 if the hub is out of reach there",
            ));
        }
        match (
            self.download(model, &repository, cached.as_deref(), required, optional).await,
            cached,
        ) {
            (Ok(commit), _) | (Err(_), Some(commit)) => Ok(repository.snapshot(&commit)),
            (Err(error), None) => Err(unavailable(&format!("could not be downloaded ({error:#})"))),
        }
    }

    /// A cached commit is completed rather than updated, since other weights would not fit stored vectors.
    async fn download(
        &self,
        model: &str,
        repository: &Repository,
        cached: Option<&str>,
        required: &[&str],
        optional: &[&str],
    ) -> anyhow::Result<String> {
        let url =
            format!("{}/api/models/{model}/revision/{}", self.endpoint, cached.unwrap_or("main"));
        let list = || async {
            let request = self.get(&url)?.timeout(STALL_LIMIT);
            let revision = async { request.send().await?.error_for_status()?.json().await };
            anyhow::Ok(revision.await.map_err(reqwest::Error::without_url)?)
        };
        let revision: Revision = list
            .retry(ExponentialBuilder::new().with_max_times(2))
            .when(|error| status_of(error).is_some_and(remote::is_transient))
            .await?;
        let commit = revision.sha;
        ensure!(is_plain_name(&commit), "the hub named no commit");
        let _lock = repository.lock().await?;
        for file in optional.iter().chain(required) {
            if revision.siblings.iter().any(|sibling| sibling.rfilename == *file) {
                let url = format!("{}/{model}/resolve/{commit}/{file}", self.endpoint);
                self.fetch(
                    &url,
                    &repository.snapshot(&commit).join(file),
                    &format!("{model}/{file}"),
                )
                .await?;
            } else {
                ensure!(optional.contains(file), "it has no {file}");
                write(&repository.absence(&commit, file), "").await?;
            }
        }
        write(&repository.0.join("refs/main"), &commit).await?;
        Ok(commit)
    }

    async fn fetch(&self, url: &str, target: &Path, name: &str) -> anyhow::Result<()> {
        if target.exists() {
            return Ok(());
        }
        tracing::info!(file = name, "downloading");
        let partial = target.with_added_extension("partial");
        create_parent(&partial).await?;
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}",
        )?;
        let bar = ProgressBar::no_length().with_style(style).with_message(name.to_owned());
        let is_final = |error: &anyhow::Error| {
            error.is::<std::io::Error>()
                || status_of(error).is_some_and(|status| !remote::is_transient(status))
        };
        let fetched = (|| self.fetch_rest(url, &partial, &bar))
            .retry(ExponentialBuilder::new().with_max_times(4))
            .when(|error| !is_final(error))
            .await;
        bar.finish_and_clear();
        fetched?;
        Ok(tokio::fs::rename(partial, target).await?)
    }

    /// Adds to `partial` what it lacks.
    async fn fetch_rest(&self, url: &str, partial: &Path, bar: &ProgressBar) -> anyhow::Result<()> {
        let mut file =
            tokio::fs::OpenOptions::new().create(true).append(true).open(partial).await?;
        let mut have = file.metadata().await?.len();
        let request = if have > 0 {
            self.get(url)?.header(RANGE, format!("bytes={have}-"))
        } else {
            self.get(url)?
        };
        let response = tokio::time::timeout(STALL_LIMIT, request.send())
            .await?
            .map_err(reqwest::Error::without_url)?;
        if matches!(response.status(), StatusCode::OK | StatusCode::RANGE_NOT_SATISFIABLE) {
            file.set_len(0).await?;
            have = 0;
        }
        ensure!(
            response.status() != StatusCode::RANGE_NOT_SATISFIABLE,
            "the part on disk did not fit"
        );
        let mut response = response.error_for_status().map_err(reqwest::Error::without_url)?;
        bar.set_length(have + response.content_length().unwrap_or(0));
        bar.set_position(have);
        while let Some(bytes) = tokio::time::timeout(STALL_LIMIT, response.chunk()).await?? {
            file.write_all(&bytes).await?;
            file.flush().await?;
            bar.inc(bytes.len() as u64);
        }
        Ok(file.sync_all().await?)
    }

    fn get(&self, url: &str) -> anyhow::Result<RequestBuilder> {
        Ok(remote::request(Method::GET, url, self.token.as_ref())?)
    }
}

fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
    error.downcast_ref::<reqwest::Error>()?.status()
}

/// One model's folder in the cache, laid out as the hub's own clients do.
struct Repository(PathBuf);

impl Repository {
    fn commit(&self) -> Option<String> {
        Some(std::fs::read_to_string(self.0.join("refs/main")).ok()?.trim().to_owned())
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        self.0.join("snapshots").join(commit)
    }

    /// The marker of a file that the model does not have.
    fn absence(&self, commit: &str, file: &str) -> PathBuf {
        self.0.join(".no_exist").join(commit).join(file)
    }

    fn has(&self, commit: &str, file: &str) -> bool {
        self.snapshot(commit).join(file).exists()
    }

    fn knows_of(&self, commit: &str, file: &str) -> bool {
        self.has(commit, file) || self.absence(commit, file).exists()
    }

    /// Keeps two processes from writing one partial file.
    async fn lock(&self) -> anyhow::Result<std::fs::File> {
        let path = self.0.join("lorebase.lock");
        create_parent(&path).await?;
        let file = fs_err::File::create(path)?.into_file();
        Ok(tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await??)
    }
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

async fn create_parent(file: &Path) -> anyhow::Result<()> {
    let folder = file.parent().unwrap_or(file);
    tokio::fs::create_dir_all(folder)
        .await
        .with_context(|| format!("cannot create {}; set HF_HOME", folder.display()))
}

async fn write(file: &Path, text: &str) -> anyhow::Result<()> {
    create_parent(file).await?;
    Ok(tokio::fs::write(file, text).await?)
}
