//! OpenAI's API. A `model` and a vector store are both a base.
//!
//! Fields that mean nothing here are ignored, since clients send many unasked.

mod batches;
mod chat;
mod chores;
mod files;
mod list;
mod models;
mod search;
mod store_files;
mod stores;

use serde::Serialize;
use utoipa::ToSchema;

use crate::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .merge(models::routes())
        .merge(chat::routes())
        .merge(files::routes())
        .merge(stores::routes())
        .merge(store_files::routes())
        .merge(batches::routes())
        .merge(search::routes())
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::Deleted)]
struct Deleted {
    id: String,
    object: &'static str,
    deleted: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = openai::TextPart)]
struct TextPart {
    r#type: &'static str,
    text: String,
}

impl Deleted {
    fn new(object: &'static str, id: String) -> axum::Json<Self> {
        axum::Json(Self { id, object, deleted: true })
    }
}

impl From<String> for TextPart {
    fn from(text: String) -> Self {
        Self { r#type: "text", text }
    }
}

fn unix_seconds(rfc3339: &str) -> i64 {
    chrono::DateTime::parse_from_rfc3339(rfc3339).map_or(0, |time| time.timestamp())
}
