//! Web pages, from a list or from a crawl.

mod crawl;
mod listed;
mod outline;
mod pages;
mod sign_in;
mod sitemap;

use url::Url;

pub use crawl::{Site, SiteSource};
pub use listed::{ListedPages, WebSource};
pub use sign_in::leads_to_sign_in;

use crate::Item;

fn page_item(url: &Url) -> Item {
    Item { id: url.to_string(), link: Some(url.to_string()), ..Item::default() }
}
