//! Web pages, and the HTML in mail and Markdown.

mod confluence;
mod forms;
mod furniture;
mod list;
mod style;
mod table;
mod walk;

use std::sync::LazyLock;

use dom_query::Document;
use encoding_rs::Encoding;
use lorebase_document::{Block, Content, Extracted, Failure, script};

use crate::block;
use crate::budget::Budget;
pub(crate) use style::look_of_tag;

/// Reads a page without its navigation.
pub(crate) fn read(text: &str, budget: &mut Budget) -> Result<Extracted, Failure> {
    let page = parse(text);
    let named = script::one_line(&page.select_single("head > title").text());
    let root = furniture::strip(&page);
    let blocks = walk::blocks(root, budget)?;
    // The `<title>` tends to add the site's name to the page's own.
    let own = blocks.iter().find_map(|block| match &block.content {
        Content::Heading { level: 1, text } if named.contains(text) => Some(text.clone()),
        _ => None,
    });
    let title = own
        .or(Some(named).filter(|named| !named.is_empty()))
        .or_else(|| block::leading_heading(&blocks));
    Ok(Extracted { title, ..blocks.into() })
}

/// Everything that is visible in a piece of HTML.
pub(crate) fn blocks(text: &str, budget: &mut Budget) -> Result<Vec<Block>, Failure> {
    walk::blocks(parse(text).root(), budget)
}

/// A page whose macros, styles and forms have become plain elements and text.
fn parse(text: &str) -> Document {
    let is_storage = confluence::is_storage(text);
    let page = Document::from(&*if is_storage { confluence::as_html(text) } else { text.into() });
    if is_storage {
        confluence::expand_macros(&page);
    }
    style::apply(&page);
    forms::write_out(&page);
    confluence::tick_tasks(&page);
    page
}

pub(crate) fn is_page(text: &str) -> bool {
    static START: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r"(?is-u)\A(\s|<\?xml[^>]*>|<!--([^-]|-[^-])*-->)*<(!doctype\s+html|html|head|body|meta)[\s>]";
        regex::bytes::Regex::new(pattern).expect("valid")
    });
    START.is_match(text.as_bytes())
        || text.trim_start().starts_with('<')
            && !text.contains("```")
            && confluence::is_storage(text)
}

/// The encoding that a `<meta>` names, in a file that starts with a tag.
pub(crate) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    static CHARSET: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r#"(?is-u)\A\s*(?:<.*?)?<meta[^>]+charset\s*=\s*["']?([\w-]+)"#)
            .expect("valid")
    });
    let label = CHARSET.captures(&bytes[..bytes.len().min(4_096)])?.get(1)?;
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}
