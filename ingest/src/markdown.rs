//! Markdown, with GitHub's tables and footnotes.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::budget::Budget;
use crate::script::line_joiner;
use crate::{Block, Content, Extracted, Limits, block, front_matter, html};

/// Tags that only style their text. Any other, such as the `<T>` of a type, is more likely meant as
/// text.
const STYLE_TAGS: &[&str] = &[
    "a", "b", "big", "center", "code", "del", "div", "em", "font", "i", "img", "ins", "kbd",
    "mark", "ol", "s", "small", "span", "strong", "sub", "sup", "u", "ul",
];

/// Reads a file, whose front matter becomes metadata.
pub(crate) fn read(text: &str) -> Extracted {
    let (metadata, body) = front_matter::split(text).unwrap_or((Default::default(), text));
    let blocks = blocks(body);
    let named = metadata
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case("title"))
        .and_then(|(_, title)| title.as_str());
    let title = named
        .filter(|title| !title.is_empty())
        .map(str::to_owned)
        .or_else(|| block::leading_heading(&blocks));
    Extracted { title, metadata, ..blocks.into() }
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
    let mut reader = Reader::default();
    for event in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES) {
        reader.take(event);
    }
    reader.blocks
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
