//! MinerU's `mineru-api`, which replies with a content list: the page's parts in order, with Markdown for their text.

use std::collections::HashMap;

use lorebase_document::{Content, Region, RegionContent};
use serde::Deserialize;

use super::Protocol;

pub(super) const PROTOCOL: Protocol = Protocol {
    name: "the MinerU server",
    route: "/file_parse",
    key_header: None,
    // Every installation has this backend, also one without a GPU.
    fields: &[("backend", "pipeline"), ("return_content_list", "true"), ("return_md", "false")],
    regions,
};

#[derive(Deserialize)]
struct Reply {
    /// By the file's name.
    results: HashMap<String, Parsed>,
}

#[derive(Deserialize)]
struct Parsed {
    /// JSON in a string.
    content_list: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    /// In thousandths of the page.
    bbox: Option<[f32; 4]>,
    text: String,
    text_level: u8,
    list_items: Vec<String>,
    table_body: String,
    code_body: String,
    #[serde(alias = "image_caption", alias = "chart_caption")]
    #[serde(alias = "table_caption", alias = "code_caption")]
    captions: Vec<String>,
    #[serde(alias = "image_footnote", alias = "chart_footnote")]
    #[serde(alias = "table_footnote", alias = "code_footnote")]
    footnotes: Vec<String>,
}

fn regions(reply: &[u8]) -> Option<Vec<Region>> {
    let Reply { results } = serde_json::from_slice(reply).ok()?;
    let entries: Vec<Entry> = serde_json::from_str(&results.values().next()?.content_list).ok()?;
    Some(entries.into_iter().flat_map(Entry::into_regions).collect())
}

impl Entry {
    /// Captions and footnotes have no place of their own in the list.
    fn into_regions(self) -> Vec<Region> {
        let (rect, text) =
            (self.bbox.map(|bbox| bbox.map(|edge| edge / 1_000.0)), plain(&self.text));
        let placed = |content| Region { content, rect };
        let worded = |content| placed(RegionContent::Text(content));
        let note = |text: &String| Region {
            content: RegionContent::Text(Content::Paragraph { text: plain(text) }),
            rect: None,
        };
        let mut regions: Vec<_> = self.captions.iter().map(note).collect();
        match self.kind.as_str() {
            "image" | "chart" => {
                let caption = self.captions.first().map(|caption| plain(caption));
                regions.insert(0, placed(RegionContent::Figure(caption)));
            }
            "table" => regions.push(placed(RegionContent::Html(self.table_body))),
            "code" => {
                regions.push(worded(Content::Code { text: unfenced(&self.code_body).into() }))
            }
            "list" => {
                let items = self.list_items.iter();
                regions.extend(items.map(|item| worded(Content::ListItem { text: plain(item) })));
            }
            "page_number" => {}
            "header" | "footer" => regions.push(placed(RegionContent::Margin(text))),
            _ if self.text_level > 0 => {
                regions.push(worded(Content::Heading { level: self.text_level.min(6), text }));
            }
            _ => regions.push(worded(Content::Paragraph { text })),
        }
        regions.extend(self.footnotes.iter().map(note));
        regions
    }
}

/// Without the backslashes that keep signs from being read as Markdown. Formulas stay in LaTeX.
fn plain(markdown: &str) -> String {
    let signs = ['*', '_', '`', '~', '$', '#', '+', '-'];
    signs.iter().fold(markdown.trim().into(), |text: String, sign| {
        text.replace(&format!("\\{sign}"), &sign.to_string())
    })
}

fn unfenced(code: &str) -> &str {
    let inside = || code.strip_prefix("```")?.split_once('\n')?.1.strip_suffix("\n```");
    inside().unwrap_or(code)
}
