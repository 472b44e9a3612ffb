//! What the log of questions says of a base.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lorebase_answer::group_questions;
use lorebase_catalog::{
    Asked, AskedFilter, Base, CitedDocument, DAY_MS, Day, NeverCited, Outcome, Vote, folded, now,
};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::service::{Level, Session};

const MOST_DAYS: u32 = 366;
const LISTED: i64 = 20;
/// Of the latest refusals, the commonest wordings are grouped.
const REFUSALS_READ: i64 = 5_000;
const WORDINGS_GROUPED: usize = 300;
const MOST_GAPS: usize = 50;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InsightsRequest {
    /// How far back to look; 30 by default.
    #[param(minimum = 1, maximum = 366)]
    days: Option<u32>,
    /// An IANA name, by which days begin. The default is `UTC`.
    time_zone: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Insights {
    days: Vec<Day>,
    /// Refused questions that ask much the same, the commonest first. Those that now have a curated answer are left out.
    gaps: Vec<Gap>,
    /// The latest.
    voted_down: Vec<Asked>,
    most_cited: Vec<CitedDocument>,
    #[serde(flatten)]
    never_cited: NeverCited,
}

#[derive(Serialize, ToSchema)]
struct Gap {
    /// Its commonest wording.
    question: String,
    /// How often it was refused.
    count: usize,
    wordings: Vec<String>,
}

impl Session {
    pub async fn insights(&self, base: &str, request: InsightsRequest) -> Result<Insights> {
        let (base, catalog) = (self.open(base, Level::Admin).await?, &self.0.catalog);
        let days = request.days.unwrap_or(30);
        if !(1..=MOST_DAYS).contains(&days) {
            return Err(
                Code::InvalidRequest.because(format!("`days` must be between 1 and {MOST_DAYS}"))
            );
        }
        let _admitted = self.admit()?;
        let recent = self.kept(
            &base,
            AskedFilter { since: now() - i64::from(days) * DAY_MS, ..AskedFilter::default() },
        );
        let disliked = AskedFilter { vote: Some(Vote::Down), ..recent };
        Ok(Insights {
            days: catalog
                .questions_by_day(base.id, days, request.time_zone.as_deref().unwrap_or("UTC"))
                .await?,
            gaps: self
                .gaps(&base, AskedFilter { outcome: Some(Outcome::Refused), ..recent })
                .await?,
            voted_down: catalog.asked(base.id, disliked, i64::MAX, LISTED).await?,
            most_cited: catalog.most_cited(base.id, recent.since, LISTED).await?,
            never_cited: catalog.never_cited(base.id, LISTED).await?,
        })
    }

    async fn gaps(&self, base: &Base, refused: AskedFilter) -> Result<Vec<Gap>> {
        let refusals = self.0.catalog.asked(base.id, refused, i64::MAX, REFUSALS_READ).await?;
        let curated = self.0.catalog.curated_answers(base.id, None).await?;
        let count = move || {
            let mut wordings = BTreeMap::new();
            for asked in &refusals {
                wordings
                    .entry(plain(asked.standalone()))
                    .or_insert((0, asked.row_id, asked.standalone().to_owned()))
                    .0 += 1;
            }
            for phrasing in curated.iter().flat_map(|answer| &answer.phrasings) {
                wordings.remove(&plain(phrasing));
            }
            let mut wordings: Vec<_> = wordings.into_values().collect();
            wordings.sort_by_key(|(count, latest, _)| Reverse((*count, *latest)));
            wordings
                .into_iter()
                .take(WORDINGS_GROUPED)
                .map(|(count, _, text)| (count, text))
                .unzip()
        };
        let (counts, texts): (Vec<usize>, Vec<String>) = tokio::task::spawn_blocking(count).await?;
        let gap = |group: Vec<usize>| Gap {
            question: texts[group[0]].clone(),
            count: group.iter().map(|at| counts[*at]).sum(),
            wordings: group.iter().map(|at| texts[*at].clone()).collect(),
        };
        let mut gaps: Vec<_> = group_questions(&self.0.searcher, base, texts.clone())
            .await?
            .into_iter()
            .map(gap)
            .collect();
        gaps.sort_by_key(|gap| Reverse(gap.count));
        gaps.truncate(MOST_GAPS);
        Ok(gaps)
    }
}

fn plain(question: &str) -> String {
    folded(question).replace(|letter: char| !letter.is_alphanumeric(), "")
}
