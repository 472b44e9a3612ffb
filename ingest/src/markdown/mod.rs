//! Markdown, with GitHub's tables and footnotes.

mod sections;

use lorebase_document::script::line_joiner;
use lorebase_document::{Block, Content, Extracted, Failure, Limits};
use pulldown_cmark::{BrokenLink, Event, Options, Parser, Tag, TagEnd};

use crate::block::LeadingHeading;
use crate::budget::Budget;
use crate::outlet::Outlet;
use crate::{front_matter, html};
use sections::Sections;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES);
/// The parser keeps a tree of all that it is given, which can be thirty times as large.
const SECTION_BYTES: usize = 256_000;

/// Tags that only style their text. Any other, such as the `<T>` of a type, is more likely meant as
/// text.
const STYLE_TAGS: &[&str] = &[
    "a", "b", "big", "center", "code", "del", "div", "em", "font", "i", "img", "ins", "kbd",
    "mark", "ol", "s", "small", "span", "strong", "sub", "sup", "u", "ul",
];

/// Reads a file, whose front matter becomes metadata.
pub(crate) fn read(text: &str, outlet: Outlet) -> Result<Extracted, Failure> {
    let (metadata, body) = front_matter::split(text).unwrap_or((Default::default(), text));
    let mut leading = LeadingHeading::default();
    let read = outlet.pass(in_sections(body, SECTION_BYTES).inspect(|block| leading.see(block)))?;
    let named = metadata
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case("title"))
        .and_then(|(_, title)| title.as_str());
    let title = named.filter(|title| !title.is_empty()).map(str::to_owned).or(leading.text);
    Ok(Extracted { title, metadata, ..read })
}

/// Whether a text that is not named as Markdown plainly is: it has headings, and front matter,
/// links or tables.
pub(crate) fn is_marked_up(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("# ") || line.starts_with("## "))
        && (front_matter::split(text).is_some()
            || ["](", "|--", "| --", "|:-"].iter().any(|mark| text.contains(mark)))
}

/// The text that a reader of the rendered Markdown sees.
pub(crate) fn blocks(text: &str) -> Vec<Block> {
    in_sections(text, SECTION_BYTES).collect()
}

fn in_sections(text: &str, section_bytes: usize) -> impl Iterator<Item = Block> {
    let Sections { texts, labels } = Sections::of(text, section_bytes);
    texts.into_iter().flat_map(move |section| {
        let defined_elsewhere = |link: BrokenLink| {
            labels.contains(&link.reference.to_lowercase()).then(|| ("".into(), "".into()))
        };
        let mut reader = Reader::default();
        Parser::new_with_broken_link_callback(section, OPTIONS, Some(defined_elsewhere))
            .for_each(|event| reader.take(event));
        reader.blocks
    })
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    cells: Vec<String>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// The number or label that starts the next text.
    marker: String,
    after_line_break: bool,
}

impl Reader {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) => self.write(&text),
            Event::InlineHtml(tag) => self.inline_html(&tag),
            Event::FootnoteReference(label) => self.write(&format!("[^{label}]")),
            Event::SoftBreak => self.after_line_break = true,
            Event::HardBreak => self.write("\n"),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if std::mem::take(&mut self.after_line_break) {
            self.text.push_str(line_joiner(&self.text, text));
        }
        self.text.push_str(text);
    }

    fn inline_html(&mut self, tag: &str) {
        let name = tag
            .trim_start_matches(['<', '/'])
            .split([' ', '\n', '/', '>'])
            .next()
            .unwrap_or_default();
        match name {
            "br" | "BR" | "li" | "p" => self.write("\n"),
            _ if STYLE_TAGS.contains(&name) || name.starts_with("!--") => {}
            _ => self.write(tag),
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::List(first) => {
                self.end_paragraph();
                self.lists.push(first);
            }
            Tag::Item => {
                if let Some(Some(number)) = self.lists.last_mut() {
                    self.marker = format!("{number}. ");
                    *number += 1;
                }
            }
            Tag::FootnoteDefinition(label) => self.marker = format!("[^{label}]: "),
            Tag::Paragraph
            | Tag::Heading { .. }
            | Tag::CodeBlock(_)
            | Tag::HtmlBlock
            | Tag::Table(_) => {
                self.end_paragraph();
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        let content = match tag {
            TagEnd::Heading(level) => {
                Content::Heading { level: level as u8, text: self.take_text() }
            }
            TagEnd::CodeBlock => {
                Content::Code { text: std::mem::take(&mut self.text).trim_end().to_owned() }
            }
            TagEnd::TableHead => Content::TableHeader { cells: std::mem::take(&mut self.cells) },
            TagEnd::TableRow => Content::TableRow { cells: std::mem::take(&mut self.cells) },
            TagEnd::TableCell => {
                let cell = self.take_text();
                return self.cells.push(cell);
            }
            TagEnd::List(_) => return self.lists.truncate(self.lists.len().saturating_sub(1)),
            TagEnd::Item => {
                self.end_paragraph();
                return self.marker.clear();
            }
            TagEnd::Paragraph => return self.end_paragraph(),
            TagEnd::HtmlBlock => {
                match html::blocks(&self.text, &mut Budget::new(Limits::default())) {
                    Ok(blocks) => {
                        self.text.clear();
                        return self.blocks.extend(blocks);
                    }
                    Err(_) => Content::Code { text: self.take_text() },
                }
            }
            _ => return,
        };
        self.push(content);
    }

    fn end_paragraph(&mut self) {
        let text = self.take_text();
        if !text.is_empty() {
            let text = std::mem::take(&mut self.marker) + &text;
            self.push(if self.lists.is_empty() {
                Content::Paragraph { text }
            } else {
                Content::ListItem { text }
            });
        }
    }

    fn take_text(&mut self) -> String {
        self.after_line_break = false;
        std::mem::take(&mut self.text).trim().to_owned()
    }

    fn push(&mut self, content: Content) {
        if !content.is_blank() {
            self.blocks.push(content.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const LINES: &[&str] = &[
        "",
        "",
        "",
        "Plain words",
        "# Heading",
        "===",
        "---",
        "- item",
        "2. step",
        "  indented",
        "    code",
        "```",
        "> quoted",
        "| a | b |",
        "|---|---|",
        "<div>",
        "</div>",
        "See [the Site].",
        "[the site]: https://example.com",
        "A note[^1].",
        "中文段落",
    ];

    proptest! {
        #![proptest_config(Config { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn sections_read_as_the_whole_does(
            lines in prop::collection::vec(prop::sample::select(LINES), 0..40),
            section_bytes in 1..120_usize,
        ) {
            let text = lines.join("\n");
            prop_assert_eq!(Vec::from_iter(in_sections(&text, section_bytes)), blocks(&text));
        }
    }
}
