//! Numbers the lists and headings of an OpenDocument file.

use std::collections::HashMap;

use roxmltree::Node;

use super::styles::{OUTLINE, Styles};
use crate::office::numbering::Numbering;
use crate::office::xml;

/// The counter of the headings.
const HEADINGS: u32 = 0;

#[derive(Default)]
pub(super) struct Lists<'a> {
    numbering: Numbering,
    /// The counters of earlier lists, for those that go on from them.
    by_id: HashMap<&'a str, u32>,
    by_style: HashMap<&'a str, u32>,
    /// The lists that are open, outermost first.
    open: Vec<u32>,
    /// Whether the next paragraph is the first of an item.
    starts_item: bool,
}

impl<'a> Lists<'a> {
    pub fn new(styles: &Styles) -> Self {
        let mut lists = Self::default();
        lists.numbering.lists.insert(HEADINGS, styles.list(OUTLINE).cloned().unwrap_or_default());
        lists
    }

    pub fn open(&mut self, node: Node<'a, 'a>, styles: &Styles<'a>) {
        let number = self.numbering.lists.len() as u32;
        let outer = self.open.last().and_then(|outer| self.numbering.lists.get(outer));
        let of_paragraph = || {
            styles.attribute(
                node.descendants().take(32).find(|found| matches!(xml::name(*found), "p" | "h"))?,
                "list-style-name",
            )
        };
        let style = node.attribute("style-name").or_else(|| outer.is_none().then(of_paragraph)?);
        let mut list =
            style.and_then(|style| styles.list(style)).or(outer).cloned().unwrap_or_default();
        let style = style.unwrap_or_default();
        let earlier = match node.attribute("continue-list") {
            Some(id) => self.by_id.get(id),
            None => self
                .by_style
                .get(style)
                .filter(|_| node.attribute("continue-numbering") == Some("true")),
        };
        list.counter = outer.map(|outer| outer.counter).or(earlier.copied()).unwrap_or(number);
        self.by_id.extend(node.attribute("id").map(|id| (id, list.counter)));
        self.by_style.insert(style, list.counter);
        self.numbering.lists.insert(number, list);
        self.open.push(number);
    }

    pub fn close(&mut self) {
        self.open.pop();
        self.starts_item = false;
    }

    pub fn start_item(&mut self, item: Node) {
        self.starts_item = xml::name(item) == "list-item";
        if let Some(list) = self.open.last() {
            self.jump(*list, self.open.len() - 1, item);
        }
    }

    fn jump(&mut self, list: u32, depth: usize, node: Node) {
        if let Some((list, start)) =
            self.numbering.lists.get_mut(&list).zip(xml::number(node, "start-value"))
        {
            list.jump_to(depth, start);
        }
    }

    /// Counts a paragraph, and gives its label. `level` is that of a heading that the outline numbers.
    pub fn next(&mut self, paragraph: Node, level: Option<u8>) -> Option<String> {
        let Some(list) = self.open.last() else {
            let depth = usize::from(level?.checked_sub(1)?);
            self.jump(HEADINGS, depth, paragraph);
            return self.numbering.next(HEADINGS, depth);
        };
        let is_first = std::mem::take(&mut self.starts_item);
        Some(
            is_first
                .then(|| self.numbering.next(*list, self.open.len() - 1))
                .flatten()
                .unwrap_or_default(),
        )
    }

    /// Keeps a note, box or cell out of the list in which it stands.
    pub fn suspend(&mut self) -> (Vec<u32>, bool) {
        (std::mem::take(&mut self.open), std::mem::take(&mut self.starts_item))
    }

    pub fn resume(&mut self, suspended: (Vec<u32>, bool)) {
        (self.open, self.starts_item) = suspended;
    }
}
