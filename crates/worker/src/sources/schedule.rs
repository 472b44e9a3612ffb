//! Starts the runs that are due.

use std::sync::Arc;
use std::time::Duration;

use chrono::DateTime;
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::parser::{CronParser, FixedTimeRule, Year};
use lorebase_common::error::{Code, Error, Result};

use super::Order;
use crate::Worker;

const TICK: Duration = Duration::from_secs(1);
const MAX_CRON_BYTES: usize = 256;

impl Worker {
    /// Runs on every replica that takes jobs.
    pub(crate) async fn follow_schedules(self: Arc<Self>) {
        loop {
            if let Err(error) = self.fire_due_schedules().await {
                tracing::warn!(%error, "cannot start the scheduled runs");
            }
            tokio::time::sleep(TICK).await;
        }
    }

    async fn fire_due_schedules(&self) -> Result<()> {
        for due in self.catalog.due_schedules().await? {
            // Counted from now, so that one run makes up for all that were missed.
            let Ok(next) = next_run(&due.cron, &due.time_zone, lorebase_catalog::now()) else {
                tracing::warn!(base = due.base_id.0, "a schedule cannot be read; set it again");
                continue;
            };
            let order = Order { scheduled: true, reindex: due.reindex.clone(), ..Order::default() };
            self.catalog.fire_schedule(&due, next, &order).await?;
            self.notify_queue_changed();
        }
        Ok(())
    }
}

/// The first time after `now`. Both are milliseconds since 1970.
pub fn next_run(cron: &str, time_zone: &str, now: i64) -> Result<i64> {
    let zone: Option<&Tz> =
        TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(time_zone));
    let zone = zone.ok_or_else(|| {
        Code::InvalidRequest.because("`time_zone` must be a name such as `Asia/Shanghai` or `UTC`")
    })?;
    let refuse = |fault: &dyn std::fmt::Display| {
        Code::InvalidRequest.because(format!(
            "`cron` must be five fields such as `30 2 * * *`, or six with seconds first: {fault}"
        ))
    };
    if cron.len() > MAX_CRON_BYTES || !cron.is_ascii() || cron.contains('\0') {
        return Err(refuse(&format_args!("use up to {MAX_CRON_BYTES} ASCII characters")));
    }
    let parser = CronParser::builder().year(Year::Disallowed);
    let parser = parser.fixed_time_rule(FixedTimeRule::NoWildcard).build();
    let cron = parser.parse(cron).map_err(|error| refuse(&error))?;
    let now = DateTime::from_timestamp(now / 1_000, 0)
        .ok_or_else(|| Error::internal("the system's clock is out of range"))?;
    let next = cron.find_next_occurrence(&now.with_timezone(zone), false);
    let never = |_| Code::InvalidRequest.because("`cron` names a day that never comes");
    Ok(next.map_err(never)?.timestamp_millis())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_daily_run_happens_once_when_clocks_change() {
        let millis = |time: &str| DateTime::parse_from_rfc3339(time).unwrap().timestamp_millis();
        for (now, next) in [
            ("2027-01-10T02:29:59.999+01:00", "2027-01-10T02:30:00+01:00"),
            ("2027-01-10T02:30:00+01:00", "2027-01-11T02:30:00+01:00"),
            // This day has no half past two, and the one after it has two of them.
            ("2027-03-28T00:00:00+01:00", "2027-03-28T03:00:00+02:00"),
            ("2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"),
            ("2027-10-31T00:00:00+02:00", "2027-10-31T02:30:00+02:00"),
            ("2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"),
            ("2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"),
        ] {
            let found = next_run("30 2 * * *", "europe/berlin", millis(now)).unwrap();
            assert_eq!(found, millis(next), "after {now}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_cron_is_refused_or_lies_ahead(
            cron in r"((\*|\*|\*|[0-9]|[-0-9*/,#LW+?@]{1,5}|MON|FEB) ){5,6}",
        ) {
            let now = 1_800_000_000_500;
            match next_run(&cron, "America/New_York", now) {
                Ok(next) => prop_assert!(next > now),
                Err(error) => prop_assert_eq!(error.code, Code::InvalidRequest),
            }
        }
    }
}
