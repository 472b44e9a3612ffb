//! Builds a generation beside the live one, or brings the previous one up to date, and switches to it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use lorebase_catalog::{
    Base, BaseId, Chunking, DocumentError, DocumentId, Generation, GenerationState, Job,
    ModelIdentity, Operation, OperationProgress, Part, Plan, Rebuild, Rendition, Ticket,
};
use lorebase_common::config::Settings;
use lorebase_common::cpu;
use lorebase_common::error::{Code, Error, Result};
use lorebase_models::EmbeddingModel;
use lorebase_search::{EvaluationRequest, Searcher, check_model};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{RETRY_INTERVAL, Worker};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const DOCUMENTS_IN_A_ROUND: i64 = 64;
/// Uploads are held up for the last pass, so earlier ones are made until little is left.
const MOST_PASSES: usize = 3;
const EMBEDDING: &str = "embedding";

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReindexRequest {
    pub profile: Option<String>,
    #[schema(minimum = 32, maximum = 8192)]
    pub chunk_tokens: Option<usize>,
    pub chunk_overlap: Option<usize>,
    /// Parse the stored files again, and retry those that failed.
    pub extract: Option<bool>,
    /// Switch even if the labelled questions score worse.
    pub force: Option<bool>,
    /// Do nothing if the model and the chunking are those that the base has.
    pub if_changed: Option<bool>,
}

#[derive(Default, Serialize)]
struct Outcome {
    /// False if `if_changed` found nothing to do.
    was_needed: bool,
    /// nDCG@10 on the base's labelled questions.
    ndcg_before: Option<f64>,
    ndcg_after: Option<f64>,
}

impl ReindexRequest {
    pub fn plan(&self, live: &Generation, settings: &Settings) -> Result<Plan> {
        let profile = self.profile.clone().unwrap_or_else(|| live.profile.clone());
        let usual_tokens = settings.profile(&profile)?.chunk_tokens;
        // A size that the base only took from its profile follows the profile.
        let took_usual = settings
            .profile(&live.profile)
            .is_ok_and(|old| old.chunk_tokens == live.chunking.tokens);
        let tokens = self.chunk_tokens.unwrap_or(if took_usual {
            usual_tokens
        } else {
            live.chunking.tokens
        });
        let chunking = Chunking::new(
            tokens,
            self.chunk_overlap.unwrap_or(live.chunking.overlap.min(tokens / 2)),
        )?;
        Ok(Plan { profile, chunking, reads_again: self.extract == Some(true) })
    }
}

/// The state of the generation whose indexes the operation is filling, if it has come that far.
pub(super) fn is_being_indexed(operation: &Operation) -> Option<GenerationState> {
    let progress = operation.progress.as_ref().filter(|_| operation.is_under_way())?;
    let state =
        if operation.is_rollback { GenerationState::Previous } else { GenerationState::Building };
    (progress.step != EMBEDDING).then_some(state)
}

impl Worker {
    pub(super) async fn reindex(
        self: &Arc<Self>,
        operation: &Operation,
        base: Base,
    ) -> Result<(), DocumentError> {
        if operation.is_rollback {
            return self.roll_back(operation, base).await;
        }
        let request = ReindexRequest::deserialize(&operation.request).map_err(Error::internal)?;
        let (live, plan) = (&base.generation, request.plan(&base.generation, &self.settings)?);
        let model = self.models.embedder(&self.settings.profile(&plan.profile)?.embedding).await?;
        let (_, identity) = model.identify_with_passages(&[]).await?;
        let kin = self.generations_of(&model, &identity, base.id).await?;
        let has_model =
            live.model.is_none() || kin.iter().any(|generation| generation.id == live.id);
        let is_same = has_model && plan.profile == live.profile && plan.chunking == live.chunking;
        if is_same && !plan.reads_again && request.if_changed == Some(true) {
            return Ok(self.catalog.save_result(operation, &Outcome::default()).await?);
        }

        // Whoever asks to extract a second time has changed something, unless it is only to add `force`.
        let starts_afresh =
            plan.reads_again && request.force != Some(true) && operation.attempt == 1;
        let target =
            self.catalog.begin_generation(operation, &plan, &identity, &kin, starts_afresh).await?;
        let mut rebuild = Rebuild {
            operation: operation.clone(),
            live: live.clone(),
            target,
            reads_again: plan.reads_again,
        };
        self.render_lacking(&rebuild, EMBEDDING).await?;
        self.catalog.renew_indexes(&mut rebuild).await?;
        self.catch_up(&rebuild).await?;

        let outcome = self.compare(&rebuild).await?;
        self.catalog.save_result(operation, &outcome).await?;
        if let (Some(before), Some(after)) = (outcome.ndcg_before, outcome.ndcg_after)
            && after < before - 1e-9
            && request.force != Some(true)
        {
            return Err(Code::NeedsForce
                .because(format!(
                    "the labelled questions score {after:.3} on the new generation and {before:.3} on the live one, \
                     which stays; ask again with `force` to switch, or cancel this job to discard the new one"
                ))
                .into());
        }
        let repeats = is_same && !self.catalog.has_other_contents(&rebuild).await?;
        self.switch(&rebuild, repeats).await
    }

    /// The base's generations that were built with this model, the live one first.
    async fn generations_of(
        &self,
        model: &EmbeddingModel,
        identity: &ModelIdentity,
        base_id: BaseId,
    ) -> Result<Vec<Generation>> {
        let mut kin = Vec::new();
        for state in [GenerationState::Live, GenerationState::Building, GenerationState::Previous] {
            let generation = self.catalog.generation(base_id, state).await?;
            let Some(generation) = generation.filter(|generation| generation.model.is_some())
            else {
                continue;
            };
            match check_model(&self.catalog, &generation, model, identity).await {
                Err(error) if error.code == Code::ModelChanged => {}
                checked => kin.push(checked.map(|()| generation)?),
            }
        }
        Ok(kin)
    }

    async fn roll_back(
        self: &Arc<Self>,
        operation: &Operation,
        base: Base,
    ) -> Result<(), DocumentError> {
        let target = self.previous_generation(&base).await?;
        if target.model.is_some() {
            self.check_its_model(&target).await?;
        }
        let rebuild = Rebuild {
            operation: operation.clone(),
            live: base.generation,
            target,
            reads_again: false,
        };
        self.catch_up(&rebuild).await?;
        self.switch(&rebuild, false).await
    }

    pub async fn previous_generation(&self, base: &Base) -> Result<Generation> {
        self.catalog.generation(base.id, GenerationState::Previous).await?.ok_or_else(|| {
            Code::InvalidRequest
                .because("this base has not been re-indexed, so there is nothing to roll back to")
        })
    }

    async fn catch_up(self: &Arc<Self>, rebuild: &Rebuild) -> Result<(), DocumentError> {
        for _ in 0..MOST_PASSES {
            self.report(rebuild, "indexing").await?;
            // Starting over would build the keyword index again while a Qdrant server is away.
            while let Err(error) = self.indexes.of(&rebuild.target).catch_up().await {
                if error.code != Code::IndexUnavailable {
                    return Err(error.into());
                }
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
            if self.render_lacking(rebuild, "catching_up").await? < DOCUMENTS_IN_A_ROUND as u64 {
                break;
            }
        }
        Ok(())
    }

    async fn switch(
        self: &Arc<Self>,
        rebuild: &Rebuild,
        repeats: bool,
    ) -> Result<(), DocumentError> {
        self.render_lacking(rebuild, "catching_up").await?;
        self.catalog.hold_queue(rebuild).await?;
        while self.render_lacking(rebuild, "switching").await? > 0 {}
        self.indexes.of(&rebuild.target).catch_up().await?;
        Ok(self.catalog.switch(rebuild, repeats).await?)
    }

    /// One pass over the base. Returns how many documents were lacking at its start.
    async fn render_lacking(
        self: &Arc<Self>,
        rebuild: &Rebuild,
        step: &str,
    ) -> Result<u64, DocumentError> {
        let (documents, chunks) = self.catalog.count_lacking(rebuild).await?;
        let total = self.catalog.count_chunks(&rebuild.live).await?.max(chunks);
        let mut progress = OperationProgress {
            step: step.into(),
            done: total - chunks,
            total,
            seconds_left: None,
        };
        let at_once = if rebuild.reads_again { cpu::cores() } else { 4 * cpu::cores() };
        let (started, mut after, mut rendered) = (Instant::now(), DocumentId::default(), 0);
        loop {
            self.catalog.report_operation(&rebuild.operation, &progress).await?;
            let jobs = self.catalog.lacking(rebuild, after, DOCUMENTS_IN_A_ROUND).await?;
            let Some(last) = jobs.last() else { return Ok(documents) };
            after = last.document_id;
            for job in &jobs {
                if let Ticket::Reindex { chunks, .. } = job.ticket {
                    rendered += chunks;
                }
            }
            let (embedded, round_ends_at) =
                (Arc::default(), total - chunks.saturating_sub(rendered));
            let renditions =
                stream::iter(jobs).map(|job| self.clone().render(job, Arc::clone(&embedded)));
            let renditions: Vec<_> = tokio::select! {
                renditions = renditions.buffer_unordered(at_once).try_collect() => renditions?,
                never = self.report_meanwhile(rebuild, &progress, &embedded, round_ends_at) => match never {},
            };
            let mut renditions: Vec<_> = renditions.into_iter().flatten().collect();
            // Chunks are numbered as the documents are, so that ties in ranking fall the same way on every run.
            renditions.sort_by_key(|rendition| rendition.job.document_id);
            self.catalog
                .complete_renditions(rebuild.live.base_id, &mut renditions, step != EMBEDDING)
                .await?;
            let left = chunks.saturating_sub(rendered);
            progress.done = total - left;
            progress.seconds_left = Some(
                (started.elapsed().as_secs_f64() * left as f64 / rendered.max(1) as f64).ceil()
                    as u64,
            );
            // Documents that came during the pass are left to the next, or it might never end.
            if rendered > chunks {
                return Ok(documents);
            }
        }
    }

    /// A round of a few long documents takes minutes.
    async fn report_meanwhile(
        &self,
        rebuild: &Rebuild,
        before: &OperationProgress,
        embedded: &AtomicU64,
        most: u64,
    ) -> Infallible {
        loop {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            let done = most.min(before.done + embedded.load(Ordering::Relaxed));
            // Whatever fails here fails the round too.
            let _ = self
                .catalog
                .report_operation(&rebuild.operation, &OperationProgress { done, ..before.clone() })
                .await;
        }
    }

    /// `None` if the document was deleted or replaced meanwhile.
    async fn render(
        self: Arc<Self>,
        job: Job,
        embedded: Arc<AtomicU64>,
    ) -> Result<Option<Rendition>, DocumentError> {
        match self.prepare_counting(job.clone(), Part::Whole, &embedded).await {
            Err(_) if !self.catalog.is_wanted(&job).await? => Ok(None),
            rendition => rendition.map(Some),
        }
    }

    async fn compare(&self, rebuild: &Rebuild) -> Result<Outcome> {
        let (mut outcome, base_id) =
            (Outcome { was_needed: true, ..Outcome::default() }, rebuild.live.base_id);
        let questions = self.catalog.questions(base_id, 0, i64::MAX).await?.into_iter();
        let labelled: Vec<_> =
            questions.flat_map(|(_, question)| question.relevant.into_keys()).collect();
        if self.catalog.ids_in_use(base_id, &labelled).await?.is_empty() {
            return Ok(outcome);
        }
        self.report(rebuild, "scoring").await?;
        // A live generation whose model is gone has no score to keep.
        outcome.ndcg_before = match self.score(&rebuild.live).await {
            Err(_) if self.check_its_model(&rebuild.live).await.is_err() => None,
            score => Some(score?),
        };
        outcome.ndcg_after = Some(self.score(&rebuild.target).await?);
        Ok(outcome)
    }

    async fn check_its_model(&self, generation: &Generation) -> Result<()> {
        let model =
            self.models.embedder(&self.settings.profile(&generation.profile)?.embedding).await?;
        let (_, seen) = model.identify_with_passages(&[]).await?;
        check_model(&self.catalog, generation, &model, &seen).await
    }

    async fn score(&self, generation: &Generation) -> Result<f64> {
        let base = Base {
            generation: generation.clone(),
            promised_change: self.catalog.last_change(generation.base_id).await?,
            may_switch: false,
            ..self.catalog.base_by_id(generation.base_id).await?
        };
        let searcher = Searcher {
            settings: self.settings.clone(),
            catalog: self.catalog.clone(),
            indexes: self.indexes.clone(),
            models: self.models.clone(),
        };
        let evaluation = searcher.evaluate(&base, EvaluationRequest::default()).await?;
        Ok(evaluation.ways.last().map_or(0.0, |default| default.ndcg))
    }

    async fn report(&self, rebuild: &Rebuild, step: &str) -> Result<()> {
        let total = self.catalog.count_chunks(&rebuild.live).await?;
        let progress =
            OperationProgress { step: step.into(), done: total, total, seconds_left: None };
        self.catalog.report_operation(&rebuild.operation, &progress).await
    }
}
