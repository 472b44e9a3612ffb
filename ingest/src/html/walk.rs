//! Turns elements into blocks.

use dom_query::NodeRef;
use lorebase_document::{Block, Content, Failure, script};

use super::list::Numbers;
use super::table::{self, holds_data};
use crate::block;
use crate::budget::Budget;
use crate::marked::{Look, Runs, Shift};

/// Below this depth, only text is kept, so that no page can overflow the stack.
pub(super) const DEEPEST: usize = 200;
/// Stands for `<br>` until the source's own line breaks are folded.
const LINE_BREAK: &str = "\u{2028}";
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
    "datalist",
    "audio",
    "video",
    "rt",
    "rp",
    "rtc",
    "annotation",
    "annotation-xml",
];
pub(super) const BLOCKS: &[&str] = &[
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
    text: Runs,
    look: Look,
    budget: &'a mut Budget,
}

impl<'a> Walker<'a> {
    fn new(budget: &'a mut Budget) -> Self {
        Self { contents: Vec::new(), text: Runs::default(), look: Look::default(), budget }
    }

    fn inside(node: NodeRef, depth: usize, budget: &mut Budget) -> Result<Vec<Content>, Failure> {
        let mut walker = Walker::new(budget);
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
            self.text.push(&node.text(), self.look);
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
                self.text.push(LINE_BREAK, Look::default());
                return Ok(());
            }
            "sup" => return self.shifted(Shift::Raised, |walker| walker.children(node, depth)),
            "sub" => return self.shifted(Shift::Lowered, |walker| walker.children(node, depth)),
            "msup" => return self.scripts(node, &[Shift::Raised], depth),
            "msub" => return self.scripts(node, &[Shift::Lowered], depth),
            "msubsup" => return self.scripts(node, &[Shift::Lowered, Shift::Raised], depth),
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

    fn shifted(
        &mut self,
        shift: Shift,
        walk: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let outer = std::mem::replace(&mut self.look.shift, shift);
        walk(self)?;
        self.look.shift = outer;
        Ok(())
    }

    /// In MathML, the children after the first are its scripts.
    fn scripts(&mut self, node: NodeRef, shifts: &[Shift], depth: usize) -> Result<(), Failure> {
        let shifts = [self.look.shift].into_iter().chain(shifts.iter().copied());
        node.element_children().into_iter().zip(shifts).try_for_each(|(child, shift)| {
            self.shifted(shift, |walker| walker.node(child, depth + 1))
        })
    }

    fn end_paragraph(&mut self) {
        let lines: Vec<String> = self.text.take().split(LINE_BREAK).map(script::one_line).collect();
        for paragraph in lines.split(String::is_empty).filter(|lines| !lines.is_empty()) {
            self.contents.push(Content::Paragraph { text: paragraph.join("\n") });
        }
    }

    fn list(&mut self, list: NodeRef, depth: usize) -> Result<Vec<Content>, Failure> {
        let mut numbers = Numbers::of(list);
        let mut walker = Walker::new(self.budget);
        for child in list.children_it(false) {
            if list.has_name("ol") && child.has_name("li") && !is_invisible(&child) {
                walker.end_paragraph();
                walker.contents.extend(as_items(
                    Self::inside(child, depth + 1, walker.budget)?,
                    Some(numbers.marker(child)),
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
        let grid = table::grid(table, self.budget, |cell, budget| {
            Ok(block::in_one_cell(&Self::inside(cell, depth + 3, budget)?))
        })?;
        contents.extend(grid.into_table(self.budget)?);
        Ok(contents)
    }
}

fn as_items(contents: Vec<Content>, mut marker: Option<String>) -> Vec<Content> {
    let as_item = |content| match content {
        Content::Paragraph { text } => {
            Content::ListItem { text: marker.take().unwrap_or_default() + &text }
        }
        other => other,
    };
    contents.into_iter().map(as_item).collect()
}

fn preformatted(node: NodeRef) -> String {
    let mut text = Runs::default();
    for part in node.descendants_it() {
        if part.is_text() {
            let shift = match part.parent().and_then(|parent| parent.node_name()).as_deref() {
                Some("sup") => Shift::Raised,
                Some("sub") => Shift::Lowered,
                _ => Shift::Level,
            };
            text.push(&part.text(), Look { shift, ..Look::default() });
        } else if part.has_name("br") || part.has_name("div") && !text.so_far().ends_with('\n') {
            text.push("\n", Look::default());
        }
    }
    text.take().trim_start_matches('\n').trim_end().to_owned()
}
