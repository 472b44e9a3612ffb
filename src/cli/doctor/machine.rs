//! What this machine has: models, OCR and room on the disk.

use std::path::Path;

use anyhow::Context;
use lorebase_common::config::Settings;
use lorebase_common::error::Result;
use lorebase_document::Ocr;
use lorebase_models::Models;
use tokio::process::Command;

use super::{Check, Verdict};

const LOW_DISK_MB: u64 = 2_000;
const TESSERACT_PACKAGES: &str =
    "on Debian: tesseract-ocr tesseract-ocr-chi-sim tesseract-ocr-chi-tra";

/// Runs the profile's models on one word, if that needs no download.
pub async fn models(settings: &Settings, name: &str) -> Check {
    let mut offline = settings.clone();
    offline.offline = true;
    let models = Models::new(&offline);
    let tried: Result<Check> = async {
        let profile = settings.profile(name)?;
        if let Err(error) = models.pull(profile).await {
            // Any other fault is one that no download mends.
            if settings.offline || !error.detail.contains("is not on disk") {
                return Err(error);
            }
            let detail = format!(
                "those of `{name}` will be downloaded on first use; `lorebase models pull {name}` does it now"
            );
            return Ok(Verdict::Warning.of("models", detail));
        }
        models.embedder(&profile.embedding).await?.embed_query("test").await?;
        if let Some(spec) = &profile.reranker {
            models.reranker(spec).await?.score("test", vec!["test".into()]).await?;
        }
        Ok(Verdict::Ok.of("models", format!("those of `{name}` work")))
    }
    .await;
    tried.unwrap_or_else(|error| Verdict::Failed.of("models", error.detail))
}

pub async fn ocr(settings: &Settings) -> Check {
    let if_missing = match settings.ocr {
        Ocr::Off => return Verdict::Ok.of("ocr", "it is off, so scans are not read"),
        Ocr::Vision => {
            return Verdict::Ok.of("ocr", "it is left to the vision model, which was not called");
        }
        Ocr::Docling | Ocr::Mineru => {
            return Verdict::Ok
                .of("ocr", "it is left to the server at `ocr_url`, which was not called");
        }
        Ocr::Auto => Verdict::Warning,
        Ocr::Tesseract => Verdict::Failed,
    };
    let listing =
        output_of(Command::new("tesseract").arg("--list-langs")).await.unwrap_or_default();
    let languages: Vec<_> = listing.lines().skip(1).filter(|name| *name != "osd").collect();
    if languages.is_empty() {
        let detail = format!("scans cannot be read; install Tesseract ({TESSERACT_PACKAGES})");
        return if_missing.of("ocr", detail);
    }
    let missing: Vec<_> = ["eng", "chi_sim", "chi_tra"]
        .into_iter()
        .filter(|name| !languages.contains(name))
        .collect();
    match missing.join(", ").as_str() {
        "" => Verdict::Ok.of("ocr", "Tesseract reads English and Chinese"),
        missing => Verdict::Warning
            .of("ocr", format!("Tesseract lacks {missing}; install that ({TESSERACT_PACKAGES})")),
    }
}

pub async fn disk(settings: &Settings) -> Check {
    let data = settings.data.display();
    match free_megabytes(&settings.data).await {
        Ok(free) if free >= LOW_DISK_MB => {
            Verdict::Ok.of("disk", format!("{} GB are free for {data}", free / 1_000))
        }
        Ok(free) => Verdict::Warning
            .of("disk", format!("only {free} MB are free for {data}; free some, or move it")),
        Err(error) => Verdict::Failed.of("disk", format!("{error:#}")),
    }
}

async fn free_megabytes(data: &Path) -> anyhow::Result<u64> {
    let data = std::path::absolute(data)?;
    let folder = data.ancestors().find(|folder| folder.exists()).unwrap_or(&data);
    tempfile::tempfile_in(folder).with_context(|| {
        format!(
            "cannot write in {}; mend its permissions, or give another --data",
            folder.display()
        )
    })?;
    Ok(lorebase_catalog::free_bytes(folder)? / 1_000_000)
}

async fn output_of(command: &mut Command) -> Option<String> {
    String::from_utf8(command.output().await.ok()?.stdout).ok()
}
