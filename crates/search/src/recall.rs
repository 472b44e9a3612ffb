//! The two recalls, side by side.

use std::sync::Arc;

use lorebase_catalog::Base;
use lorebase_common::config::Profile;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::{Followers, KeywordRecall, Predicate, Recalled};
use tokio::sync::OnceCell;

use super::query::{Mode, Query};
use super::{Report, Searcher, Stage, check_model};

pub struct Recall<'a> {
    searcher: &'a Searcher,
    base: &'a Base,
    profile: &'a Profile,
    query: &'a Arc<Query>,
    report: &'a Report,
    indexes: Followers,
    /// An entry of the change log beyond the promised one. An index that cannot reach it still answers.
    hoped_change: Option<i64>,
    embedded: OnceCell<Result<Vec<f32>>>,
}

/// A recall that was not asked for, or failed, is empty.
#[derive(Clone, Default)]
pub struct Recalls {
    pub keyword: KeywordRecall,
    pub vector: Vec<Recalled>,
    pub depth: usize,
}

impl Recalls {
    pub fn may_have_more(&self) -> bool {
        self.keyword.hits.len().max(self.vector.len()) >= self.depth
    }
}

impl<'a> Recall<'a> {
    pub fn new(
        searcher: &'a Searcher,
        base: &'a Base,
        profile: &'a Profile,
        query: &'a Arc<Query>,
        report: &'a Report,
    ) -> Self {
        let indexes = searcher.indexes.of(&base.generation);
        Self {
            searcher,
            base,
            profile,
            query,
            report,
            indexes,
            hoped_change: None,
            embedded: OnceCell::new(),
        }
    }

    pub fn wait_for(&mut self, change: i64) {
        self.hoped_change = Some(change);
    }

    /// Fails only if every recall that was asked for does.
    pub async fn run(&self, depth: usize, filter: Option<Predicate>) -> Result<Recalls> {
        let mut recalls = Recalls { depth, ..Recalls::default() };
        let (by_keyword, by_vector) =
            (self.by_keyword(depth, filter.clone()), self.by_vector(depth, filter));
        match self.query.mode {
            Mode::Keyword => recalls.keyword = by_keyword.await?,
            Mode::Vector => recalls.vector = by_vector.await?,
            Mode::Hybrid => match tokio::join!(by_vector, by_keyword) {
                (Err(error), Err(_)) => return Err(error),
                (vector, keyword) => {
                    recalls.vector = vector
                        .inspect_err(|error| self.report.degrade(Stage::Vector, error))
                        .unwrap_or_default();
                    recalls.keyword = keyword
                        .inspect_err(|error| self.report.degrade(Stage::Keyword, error))
                        .unwrap_or_default();
                }
            },
        }
        Ok(recalls)
    }

    async fn by_keyword(&self, depth: usize, filter: Option<Predicate>) -> Result<KeywordRecall> {
        let search = async {
            if let Some(change) = self.hoped_change {
                let _ = self.indexes.keyword.at(change).await;
            }
            let index = self.indexes.keyword.at(self.base.promised_change).await?;
            let query = self.query.clone();
            cpu::run(Urgency::Question, move || {
                index.search(&query.keywords, filter.as_ref(), depth)
            })
            .await?
        };
        self.report.time(Stage::Keyword, search).await
    }

    async fn by_vector(&self, depth: usize, filter: Option<Predicate>) -> Result<Vec<Recalled>> {
        // A base with no vectors yet needs no model to say so.
        if self.base.generation.model.is_none() {
            return Ok(Vec::new());
        }
        let vector = self
            .embedded
            .get_or_init(|| self.report.time(Stage::Embed, self.embed()))
            .await
            .clone()?;
        let search = async {
            let index = &self.indexes.vector;
            if let Some(change) = self.hoped_change {
                let _ = index.reach(change).await;
            }
            index.search(self.base.promised_change, vector, filter.as_ref(), depth).await
        };
        self.report.time(Stage::Vector, search).await
    }

    async fn embed(&self) -> Result<Vec<f32>> {
        let model = self.searcher.models.embedder(&self.profile.embedding).await?;
        let (vector, seen) = model.identify_with_query(self.query.text()).await?;
        check_model(&self.searcher.catalog, &self.base.generation, &model, &seen).await?;
        Ok(vector)
    }
}
