//! The vector index, in this process or on a Qdrant server.

pub(super) mod embedded;
pub(super) mod payload;
pub(super) mod server;

use std::sync::Arc;

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;

use super::{Follower, Predicate, Recalled};

/// How many candidates a search of the graph keeps, at the least.
const SEARCH_WIDTH: usize = 128;

#[derive(Clone)]
pub enum Vectors {
    Embedded(Arc<Follower<embedded::VectorIndex>>),
    Server(Arc<server::Collection>),
}

impl Vectors {
    /// Waits until the log has been applied up to `change`, for as long as a search would.
    pub async fn reach(&self, change: i64) -> Result<()> {
        match self {
            Self::Embedded(follower) => follower.at(change).await.map(drop),
            Self::Server(collection) => collection.reach(change).await,
        }
    }

    /// The nearest chunks that pass the filter, best first, once the log has been applied up to `change`.
    pub async fn search(
        &self,
        change: i64,
        vector: Vec<f32>,
        filter: Option<&Predicate>,
        depth: usize,
    ) -> Result<Vec<Recalled>> {
        match self {
            Self::Embedded(follower) => {
                let (index, filter) = (follower.at(change).await?, filter.cloned());
                cpu::run(Urgency::Question, move || index.search(vector, filter.as_ref(), depth))
                    .await?
            }
            Self::Server(collection) => {
                collection.reach(change).await?;
                collection.search(vector, filter, depth).await
            }
        }
    }
}
