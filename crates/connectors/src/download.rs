//! The bytes of one item on their way into the catalog, within `limits.file_mb`.

use std::sync::Arc;

use lorebase_catalog::{Stage, StagedFile};
use lorebase_common::config::Settings;
use lorebase_common::error::{Code, Result};
use reqwest::Response;

use crate::net::unreachable;

pub struct Download {
    settings: Arc<Settings>,
    stage: Stage,
    file: StagedFile,
}

impl Download {
    pub fn new(settings: Arc<Settings>, stage: Stage) -> Self {
        Self { settings, stage, file: StagedFile::default() }
    }

    /// The stage must outlive the commit that publishes the file.
    pub fn finish(self) -> (StagedFile, Stage) {
        (self.file, self.stage)
    }

    pub fn check_size(&self, bytes: u64) -> Result<()> {
        if bytes <= self.settings.limits.file_bytes() {
            return Ok(());
        }
        Err(Code::TooLarge.because(format!(
            "it is over {} MB; leave it out of the source, or raise `limits.file_mb`",
            self.settings.limits.file_mb
        )))
    }

    pub fn size(&self) -> u64 {
        self.file.size()
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_size(self.size() + bytes.len() as u64)?;
        self.stage.append(&mut self.file, bytes).await
    }

    pub(crate) async fn receive(&mut self, mut response: Response) -> Result<()> {
        self.check_size(response.content_length().unwrap_or_default())?;
        while let Some(piece) = response.chunk().await.map_err(unreachable)? {
            self.write(&piece).await?;
        }
        Ok(())
    }
}
