//! Counts over the log of questions.

use std::collections::BTreeMap;

use chrono::{DateTime, Days, NaiveDate};
use chrono_tz::Tz;
use lorebase_common::error::{Code, Result};
use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::Outcome;
use crate::sql::{DAY_MS, now};
use crate::{BaseId, Catalog};

/// Every time zone starts its days on one of these.
const QUARTER_HOUR_MS: i64 = 900_000;

macro_rules! never_cited {
    () => {
        "FROM documents d JOIN versions v ON v.document_id = d.id AND v.number = d.version
        WHERE d.base_id = $1 AND d.status = 'ready' AND d.is_enabled = 1
            AND NOT EXISTS (SELECT 1 FROM documents m WHERE m.archive_id = d.id)
            AND NOT EXISTS (SELECT 1 FROM asked_sources s WHERE s.document_id = d.id AND s.is_cited = 1)"
    };
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Day {
    /// As `2026-03-05`.
    day: String,
    /// By documents or by a curated answer.
    answered: i64,
    refused: i64,
    searched: i64,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct TitledDocument {
    document_id: String,
    title: String,
}

#[derive(Debug, Serialize, ToSchema, FromRow)]
pub struct CitedDocument {
    #[serde(flatten)]
    #[sqlx(flatten)]
    document: TitledDocument,
    /// How many answers cite it.
    count: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct NeverCited {
    /// The oldest of the documents that nothing in the log cites.
    never_cited: Vec<TitledDocument>,
    never_cited_count: i64,
}

impl Catalog {
    /// Each of the last `days` in that time zone, oldest first.
    pub async fn questions_by_day(
        &self,
        base_id: BaseId,
        days: u32,
        time_zone: &str,
    ) -> Result<Vec<Day>> {
        let zone: Tz = time_zone.parse().map_err(|_| {
            Code::InvalidRequest.because("`time_zone` is an IANA name, such as Asia/Shanghai")
        })?;
        let day_of = |millis: i64| {
            DateTime::from_timestamp_millis(millis)
                .unwrap_or_default()
                .with_timezone(&zone)
                .date_naive()
        };
        let blank = |day: NaiveDate| (day, Day { day: day.to_string(), ..Day::default() });
        let today = day_of(now());
        let mut counts: BTreeMap<_, _> =
            (0..days).map(|back| blank(today - Days::new(back.into()))).collect();
        let select = sqlx::query_as(
            "SELECT created_at / $3, outcome, COUNT(*) FROM asked WHERE base_id = $1 AND created_at >= $2 GROUP BY 1, 2",
        );
        let select = select.bind(base_id).bind(now() - i64::from(days + 1) * DAY_MS);
        let rows: Vec<(i64, Outcome, i64)> =
            select.bind(QUARTER_HOUR_MS).fetch_all(&self.readers).await?;
        for (quarter, outcome, count) in rows {
            let Some(day) = counts.get_mut(&day_of(quarter * QUARTER_HOUR_MS)) else { continue };
            match outcome {
                Outcome::Answered | Outcome::Curated => day.answered += count,
                Outcome::Refused => day.refused += count,
                Outcome::Searched => day.searched += count,
                Outcome::SmallTalk => {}
            }
        }
        Ok(counts.into_values().collect())
    }

    pub async fn most_cited(
        &self,
        base_id: BaseId,
        since: i64,
        limit: i64,
    ) -> Result<Vec<CitedDocument>> {
        let select = sqlx::query_as(
            "SELECT d.name AS document_id, COALESCE(v.title, v.own_title, v.file_name, d.name) AS title, c.count
            FROM (SELECT s.document_id, COUNT(*) AS count FROM asked a JOIN asked_sources s ON s.asked_id = a.id
                WHERE a.base_id = $1 AND a.created_at >= $2 AND s.is_cited = 1 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $3) c
            JOIN documents d ON d.id = c.document_id JOIN versions v ON v.document_id = d.id AND v.number = d.version
            ORDER BY c.count DESC, d.id",
        );
        Ok(select.bind(base_id).bind(since).bind(limit).fetch_all(&self.readers).await?)
    }

    pub async fn never_cited(&self, base_id: BaseId, limit: i64) -> Result<NeverCited> {
        let select = sqlx::query_as(concat!(
            "SELECT d.name AS document_id, COALESCE(v.title, v.own_title, v.file_name, d.name) AS title ",
            never_cited!(),
            " ORDER BY d.id LIMIT $2"
        ));
        let count = sqlx::query_scalar(concat!("SELECT COUNT(*) ", never_cited!())).bind(base_id);
        Ok(NeverCited {
            never_cited: select.bind(base_id).bind(limit).fetch_all(&self.readers).await?,
            never_cited_count: count.fetch_one(&self.readers).await?,
        })
    }
}
