//! Turns elements into blocks.

use dom_query::NodeRef;
use lorebase_document::{Block, Content, Failure, script};

use crate::block;
use crate::budget::Budget;
use crate::table::Grid;

/// Below this depth, only text is kept, so that no page can overflow the stack.
const DEEPEST: usize = 200;
/// The widest `colspan` that browsers honour.
const WIDEST_CELL: u32 = 1_000;
/// Stands for `<br>` until the source's own line breaks are folded.
const LINE_BREAK: char = '\u{2028}';
const INVISIBLE: &[&str] = &[
    "head",
    "title",
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "canvas",
    "iframe",
    "object",
    "select",
    "textarea",
    "audio",
    "video",
    "rt",
    "rp",
    "annotation",
    "annotation-xml",
];
const BLOCKS: &[&str] = &[
    "p",
    "div",
    "section",
    "article",
    "main",
    "header",
    "footer",
    "aside",
    "nav",
    "blockquote",
    "figure",
    "figcaption",
    "dl",
    "dt",
    "dd",
    "details",
    "summary",
    "address",
    "form",
    "fieldset",
    "legend",
    "center",
    "hr",
    "caption",
    "tr",
    "td",
    "th",
];

pub(super) fn blocks(root: NodeRef, budget: &mut Budget) -> Result<Vec<Block>, Failure> {
    Ok(Walker::inside(root, 0, budget)?.into_iter().map(Block::from).collect())
}

/// Folded answers and tabs are hidden until clicked, so only what a style attribute hides is left
/// out.
pub(super) fn is_invisible(node: &NodeRef) -> bool {
    node.node_name().is_some_and(|name| INVISIBLE.contains(&&*name))
        || node
            .attr("style")
            .is_some_and(|style| style.replace(' ', "").to_lowercase().contains("display:none"))
}

struct Walker<'a> {
    contents: Vec<Content>,
    text: String,
    budget: &'a mut Budget,
}

impl Walker<'_> {
    fn inside(node: NodeRef, depth: usize, budget: &mut Budget) -> Result<Vec<Content>, Failure> {
        let mut walker = Walker { contents: Vec::new(), text: String::new(), budget };
        walker.children(node, depth)?;
        walker.end_paragraph();
        walker.contents.retain(|content| !content.is_blank());
        Ok(walker.contents)
    }

    fn children(&mut self, node: NodeRef, depth: usize) -> Result<(), Failure> {
        node.children_it(false).try_for_each(|child| self.node(child, depth + 1))
    }

    fn node(&mut self, node: NodeRef, depth: usize) -> Result<(), Failure> {
        if node.is_text() || node.is_element() && depth > DEEPEST {
            self.text.push_str(&node.text());
            return Ok(());
        }
        let Some(name) = node.node_name().filter(|_| !is_invisible(&node)) else { return Ok(()) };
        let contents = match &*name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                let text = block::in_one_cell(&Self::inside(node, depth, self.budget)?);
                vec![Content::Heading {
                    level: name.as_bytes()[1] - b'0',
                    text: script::one_line(&text),
                }]
            }
            "pre" => vec![Content::Code { text: preformatted(node) }],
            "ul" | "ol" | "menu" => self.list(node, depth)?,
            "li" => as_items(Self::inside(node, depth, self.budget)?, None),
            "table" if holds_data(node) => self.table(node, depth)?,
            // The mark that links to a heading.
            "a" if node.has_attr("href")
                && matches!(node.immediate_text().trim(), "#" | "¶" | "§") =>
            {
                return Ok(());
            }
            "br" => {
                self.text.push(LINE_BREAK);
                return Ok(());
            }
            name if BLOCKS.contains(&name) => {
                self.end_paragraph();
                self.children(node, depth)?;
                Vec::new()
            }
            _ => return self.children(node, depth),
        };
        self.end_paragraph();
        self.contents.extend(contents);
        Ok(())
    }

    fn end_paragraph(&mut self) {
        let lines: Vec<String> =
            std::mem::take(&mut self.text).split(LINE_BREAK).map(script::one_line).collect();
        for paragraph in lines.split(String::is_empty).filter(|lines| !lines.is_empty()) {
            self.contents.push(Content::Paragraph { text: paragraph.join("\n") });
        }
    }

    fn list(&mut self, list: NodeRef, depth: usize) -> Result<Vec<Content>, Failure> {
        let first = list.attr("start").and_then(|start| start.parse::<i32>().ok()).unwrap_or(1);
        let mut numbers = i64::from(first)..;
        let mut walker = Walker { contents: Vec::new(), text: String::new(), budget: self.budget };
        for child in list.children_it(false) {
            if list.has_name("ol") && child.has_name("li") && !is_invisible(&child) {
                walker.end_paragraph();
                walker.contents.extend(as_items(
                    Self::inside(child, depth + 1, walker.budget)?,
                    numbers.next(),
                ));
            } else {
                walker.node(child, depth + 1)?;
            }
        }
        walker.end_paragraph();
        Ok(walker.contents)
    }

    fn table(&mut self, table: NodeRef, depth: usize) -> Result<Vec<Content>, Failure> {
        let mut contents = Vec::new();
        for caption in table.children_it(false).filter(|child| child.has_name("caption")) {
            contents.extend(Self::inside(caption, depth + 1, self.budget)?);
        }
        let mut grid = Grid::default();
        // For each column, the first row that no cell from above covers.
        let mut free_from: Vec<u32> = Vec::new();
        for (row, line) in (0u32..).zip(rows(table)) {
            let mut column = 0;
            for cell in cells(line) {
                column += free_from.iter().skip(column).take_while(|free| **free > row).count();
                let span = |name| {
                    cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1u32).max(1)
                };
                let (height, width) = (span("rowspan"), span("colspan").min(WIDEST_CELL));
                let text = block::in_one_cell(&Self::inside(cell, depth + 3, self.budget)?);
                grid.set(row, column as u32, &text, self.budget)?;
                grid.merge((row, column as u32), height, width);
                let end = column + width as usize;
                free_from.resize(free_from.len().max(end), 0);
                free_from[column..end].fill(row.saturating_add(height));
                column = end;
            }
        }
        contents.extend(grid.into_table(self.budget)?);
        Ok(contents)
    }
}

fn as_items(contents: Vec<Content>, number: Option<i64>) -> Vec<Content> {
    let mut marker = number.map(|number| format!("{number}. "));
    let as_item = |content| match content {
        Content::Paragraph { text } => {
            Content::ListItem { text: marker.take().unwrap_or_default() + &text }
        }
        other => other,
    };
    contents.into_iter().map(as_item).collect()
}

fn preformatted(node: NodeRef) -> String {
    let mut text = String::new();
    for part in node.descendants_it() {
        if part.is_text() {
            text.push_str(&part.text());
        } else if part.has_name("br") || part.has_name("div") && !text.ends_with('\n') {
            text.push('\n');
        }
    }
    text.trim_start_matches('\n').trim_end().to_owned()
}

/// Mail and older pages lay themselves out with tables.
fn holds_data(table: NodeRef) -> bool {
    let is_layout =
        |node: NodeRef| ["table", "h1", "h2", "h3", "pre"].iter().any(|name| node.has_name(name));
    table.attr("role").is_none_or(|role| &*role != "presentation")
        && rows(table).filter(|row| cells(*row).count() > 1).count() > 1
        && (rows(table).flat_map(cells).any(|cell| cell.has_name("th"))
            || !table.descendants_it().any(is_layout))
}

/// The parser puts every row in a `thead`, `tbody` or `tfoot`.
fn rows(table: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    table
        .children_it(false)
        .flat_map(|group| group.children_it(false))
        .filter(|row| row.has_name("tr") && !is_invisible(row))
}

fn cells(row: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    row.children_it(false)
        .filter(|cell| (cell.has_name("td") || cell.has_name("th")) && !is_invisible(cell))
}
