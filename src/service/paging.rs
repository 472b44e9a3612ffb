//! Pages of a list. A cursor is the position of the page's last item.

use lorebase_common::error::{Code, Error, Result};
use serde::Deserialize;
use utoipa::IntoParams;

const DEFAULT_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1_000;

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

impl Paging {
    /// How many items to read: one more than a page, to see if there is a next.
    pub(super) fn size(&self) -> Result<i64> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(
                Code::InvalidRequest.because(format!("`limit` must be between 1 and {MAX_LIMIT}"))
            );
        }
        Ok(i64::from(limit) + 1)
    }

    /// The position to go on after, and how many items to read.
    pub(super) fn window(&self) -> Result<(i64, i64)> {
        let (size, after) = (
            self.size()?,
            match self.cursor.as_deref() {
                None | Some("") => Some(0),
                Some(cursor) => cursor.parse().ok().filter(|position| *position >= 0),
            },
        );
        Ok((after.ok_or_else(wrong_cursor)?, size))
    }

    /// The same for a list that starts with the newest.
    pub(super) fn window_backwards(&self) -> Result<(i64, i64)> {
        self.window().map(|(before, size)| (if before == 0 { i64::MAX } else { before }, size))
    }

    /// Cuts `items` to a page, and returns the cursor of the next one.
    pub(super) fn cut<T, Position: ToString>(
        &self,
        items: &mut Vec<T>,
        position: impl Fn(&T) -> Position,
    ) -> Option<String> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT) as usize;
        let has_more = items.len() > limit;
        items.truncate(limit);
        items.last().filter(|_| has_more).map(|last| position(last).to_string())
    }
}

pub(super) fn wrong_cursor() -> Error {
    Code::InvalidRequest.because("`cursor` must be a page's `next_cursor`")
}
