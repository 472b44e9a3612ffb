//! Checks a backup by restoring it, so that no check of a restore can be missing.

use std::io::Read;
use std::path::Path;

use lorebase_catalog::{
    BackupReader, BackupRow, Catalog, DataFolder, Destination, Manifest, RestorePlan, RestoredKeys,
};
use lorebase_common::config::{Errand, Settings};
use lorebase_common::error::{Error, Result};
use tokio::task::spawn_blocking;

use super::restore::write_rows;
use crate::service::bases::check_name;

/// Restores all of the file, without its bytes, texts and vectors, into a catalog in the empty folder `scratch`.
pub async fn rehearse_restore(
    settings: &Settings,
    file: impl Read + Send + 'static,
    scratch: &Path,
) -> Result<Manifest> {
    let reader = spawn_blocking(move || BackupReader::open(file)).await??;
    let manifest = reader.manifest.clone();
    let mut bases = Vec::new();
    for base in &manifest.bases {
        check_name(&base.name)?;
        bases.push(Destination { source: base.name.clone(), name: base.name.clone() });
    }
    let plan =
        RestorePlan { bases, replace: false, whole: manifest.whole, keys: RestoredKeys::Always };

    let mut settings = settings.clone();
    (settings.database_url, settings.min_free_mb, settings.errand) = (None, 0, Errand::Restore);
    let folder = DataFolder::open(scratch).map_err(Error::internal)?;
    let catalog = Catalog::open(&settings, &folder).await?;
    let outcome = async {
        let mut restore = catalog.begin_restore(&manifest, plan).await?;
        write_rows(reader, &mut restore, BackupRow::hollow).await?;
        restore.offer_to_indexes().await?;
        restore.publish().await
    };
    let outcome = outcome.await;
    catalog.close().await;
    outcome.map(|_| manifest)
}
