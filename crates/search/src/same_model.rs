//! Whether the embedding model that answers is the one that a generation was built with.

use lorebase_catalog::{Catalog, Generation, ModelIdentity, are_alike};
use lorebase_common::error::Result;
use lorebase_models::EmbeddingModel;

const SAMPLES: usize = 3;

/// Fails with `model_changed` if `seen` is another. A generation without a model takes any.
pub async fn check_model(
    catalog: &Catalog,
    generation: &Generation,
    model: &EmbeddingModel,
    seen: &ModelIdentity,
) -> Result<()> {
    generation.check_model(seen)?;
    let lacks_probes = generation.model.as_ref().is_some_and(|known| known.probes.is_empty());
    if seen.probes.is_empty() || !lacks_probes {
        return Ok(());
    }
    // Format 1 stored no probes, and the model may have been swapped before the upgrade.
    let mut samples = catalog.sample_vectors(generation).await?;
    samples.truncate(SAMPLES);
    let texts: Vec<&str> = samples.iter().map(|(text, _)| text.as_str()).collect();
    let (vectors, now) = model.identify_with_passages(&texts).await?;
    let is_same = samples.iter().zip(&vectors).all(|((_, stored), new)| are_alike(stored, new));
    if !is_same || !now.matches(seen) {
        return Err(generation.has_another_model());
    }
    if let Err(error) = catalog.add_probes(generation, &now).await {
        tracing::warn!(%error, "a model's probes could not be stored, so it will be checked again");
    }
    Ok(())
}
