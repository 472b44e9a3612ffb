//! Markdown, with GitHub's tables and footnotes.

mod line;
mod sections;

use lorebase_document::script::line_joiner;
use lorebase_document::{Block, Content, Extracted, Failure, Limits};
use pulldown_cmark::{BrokenLink, Event, Options, Parser, Tag, TagEnd};

use crate::block::LeadingHeading;
use crate::budget::Budget;
use crate::marked::tick;
use crate::outlet::Outlet;
use crate::table::Grid;
use crate::{front_matter, html};
use line::Line;
use sections::Sections;

const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES).union(Options::ENABLE_TASKLISTS);
/// The parser keeps a tree of all that it is given, which can be thirty times as large.
const SECTION_BYTES: usize = 256_000;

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
    line: Line,
    in_code: bool,
    /// The open table's rows, each with whether it starts in bold.
    rows: Vec<(Vec<String>, bool)>,
    /// How many blocks came before a `<del>` that stands on a line of its own.
    struck_from: Option<usize>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// The number or label that starts the next text.
    marker: String,
    after_line_break: bool,
}

impl Reader {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) if !self.in_code => self.line(&text).write_prose(&text),
            Event::Text(text) | Event::Code(text) | Event::Html(text) => self.write(&text),
            Event::InlineHtml(tag) => self.line(&tag).write_tag(&tag),
            Event::TaskListMarker(is_done) => self.marker.extend([tick(is_done), ' ']),
            Event::FootnoteReference(label) => self.write(&format!("[^{label}]")),
            Event::SoftBreak => self.after_line_break = true,
            Event::HardBreak => self.write("\n"),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        self.line(text).write(text);
    }

    /// The open line, ready for what comes `next`.
    fn line(&mut self, next: &str) -> &mut Line {
        if std::mem::take(&mut self.after_line_break) {
            self.line.write(line_joiner(&self.line.text, next));
        }
        &mut self.line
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
            Tag::CodeBlock(_) | Tag::HtmlBlock => {
                self.end_paragraph();
                self.in_code = true;
            }
            Tag::Paragraph | Tag::Heading { .. } | Tag::Table(_) => self.end_paragraph(),
            Tag::TableHead | Tag::TableRow => self.rows.push(Default::default()),
            Tag::Strong if self.line.text.is_empty() => {
                if let Some((cells, is_bold)) = self.rows.last_mut() {
                    *is_bold |= cells.iter().all(String::is_empty);
                }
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
                self.in_code = false;
                Content::Code { text: self.line.take().trim_end().to_owned() }
            }
            TagEnd::TableCell => {
                let cell = self.take_text();
                return self.rows.last_mut().map_or((), |(cells, _)| cells.push(cell));
            }
            TagEnd::Table => return self.end_table(),
            TagEnd::List(_) => return self.lists.truncate(self.lists.len().saturating_sub(1)),
            TagEnd::Item => {
                self.end_paragraph();
                return self.marker.clear();
            }
            TagEnd::Paragraph => return self.end_paragraph(),
            TagEnd::HtmlBlock => return self.end_html(),
            _ => return,
        };
        self.push(content);
    }

    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        let contents = table(&rows).unwrap_or_else(|_| {
            rows.into_iter().map(|(cells, _)| Content::TableRow { cells }).collect()
        });
        contents.into_iter().for_each(|content| self.push(content));
    }

    fn end_html(&mut self) {
        self.in_code = false;
        let text = self.take_text();
        match &*text {
            "<del>" | "<s>" | "<strike>" => self.struck_from = Some(self.blocks.len()),
            "</del>" | "</s>" | "</strike>" => {
                self.blocks.truncate(self.struck_from.take().unwrap_or(usize::MAX));
            }
            _ => match html::blocks(&text, &mut Budget::new(Limits::default())) {
                Ok(blocks) => self.blocks.extend(blocks),
                Err(_) => self.push(Content::Code { text }),
            },
        }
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
        self.line.take().trim().to_owned()
    }

    fn push(&mut self, content: Content) {
        if !content.is_blank() {
            self.blocks.push(content.into());
        }
    }
}

/// Markdown has one row for a header, so the others stand among the rows.
fn table(rows: &[(Vec<String>, bool)]) -> Result<Vec<Content>, Failure> {
    let (mut grid, budget) = (Grid::default(), &mut Budget::new(Limits::default()));
    grid.mark_header(0);
    for (row, (cells, is_bold)) in (0..).zip(rows) {
        (0..).zip(cells).try_for_each(|(column, cell)| grid.set(row, column, cell, budget))?;
        if *is_bold {
            grid.mark_bold(row);
        }
    }
    grid.into_table(budget)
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
