//! Pages of a list, which go on after an item's id.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const DEFAULT_LIMIT: usize = 20;
const MAX_LIMIT: usize = 1_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Window {
    /// 20 by default, and never more than 1,000.
    limit: Option<usize>,
    /// The `last_id` of the page before.
    pub after: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Sorting {
    /// By the time of creation; `desc` by default.
    #[param(inline)]
    order: Option<Order>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    Asc,
    Desc,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::List)]
pub struct List<T> {
    object: &'static str,
    data: Vec<T>,
    first_id: Option<String>,
    last_id: Option<String>,
    has_more: bool,
}

impl Window {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)
    }

    /// Starts again if `after` is not among the items, so that a caller can delete them as it goes.
    pub fn page<T>(&self, mut items: Vec<T>, id: fn(&T) -> &String) -> Json<List<T>> {
        let seen = items.iter().position(|item| Some(id(item)) == self.after.as_ref());
        items.drain(..seen.map_or(0, |position| position + 1));
        List::cut(items, self.limit(), id)
    }
}

impl Sorting {
    pub fn apply<T>(&self, mut oldest_first: Vec<T>) -> Vec<T> {
        if !matches!(self.order, Some(Order::Asc)) {
            oldest_first.reverse();
        }
        oldest_first
    }
}

impl<T> List<T> {
    pub fn cut(mut data: Vec<T>, limit: usize, id: fn(&T) -> &String) -> Json<Self> {
        let has_more = data.len() > limit;
        data.truncate(limit);
        let [first_id, last_id] = [data.first(), data.last()].map(|item| item.map(id).cloned());
        Json(Self { object: "list", data, first_id, last_id, has_more })
    }
}
