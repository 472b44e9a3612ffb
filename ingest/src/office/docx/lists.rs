//! The definitions of a document's lists.

use std::collections::HashMap;

use roxmltree::Node;

use super::styles::{self, ParagraphStyle, number};
use crate::office::flow::Font;
use crate::office::numbering::{self, Level, List, Numbering};
use crate::office::numerals::Numeral;
use crate::office::symbols;
use crate::office::xml::{self, child, children, descendant, is_on, value};

#[derive(Default)]
pub(super) struct Lists<'a> {
    numbering: Numbering,
    /// The levels that are tied to a style, by their list's counter and that style.
    tied: HashMap<(u32, &'a str), usize>,
}

impl<'a> Lists<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let mut lists = Self::default();
        let (mut by_id, mut by_style) = (HashMap::new(), HashMap::new());
        for definition in children(root, "abstractNum") {
            let Some(id) = xml::number(definition, "abstractNumId") else { continue };
            let mut list = List::new(id);
            children(definition, "lvl").for_each(|level| lists.define(&mut list, level, level));
            by_style.extend(value(definition, "styleLink").map(|style| (style, list.clone())));
            by_id.insert(id, (list, value(definition, "numStyleLink")));
        }
        for instance in children(root, "num") {
            let definition = number(instance, "abstractNumId").and_then(|id: u32| by_id.get(&id));
            let Some((list, style)) = definition else { continue };
            let mut list = style.and_then(|style| by_style.get(style)).unwrap_or(list).clone();
            for change in children(instance, "lvlOverride") {
                children(change, "lvl").for_each(|level| lists.define(&mut list, level, change));
                if let Some(start) = number(change, "startOverride") {
                    list.start_at(xml::number(change, "ilvl").unwrap_or(0), start);
                }
            }
            lists.numbering.lists.extend(xml::number(instance, "numId").map(|id| (id, list)));
        }
        lists
    }

    /// `place` is the element that says which level this is.
    fn define(&mut self, list: &mut List, level: Node<'a, 'a>, place: Node) {
        let depth = xml::number(place, "ilvl").unwrap_or(0);
        self.tied.extend(value(level, "pStyle").map(|style| ((list.counter, style), depth)));
        let format = descendant(level, "numFmt");
        let numeral = match format.and_then(|format| format.attribute("format")) {
            Some(sample) => Numeral::like(sample),
            None => format
                .and_then(|format| format.attribute("val"))
                .map(Numeral::named)
                .unwrap_or_default(),
        };
        let mut font = Font::default();
        styles::apply(&mut font, child(level, "rPr"));
        let text = value(level, "lvlText").filter(|_| !font.is_hidden).unwrap_or_default();
        let symbols = font.symbols.filter(|_| numeral == Numeral::Bullet);
        let level = Level {
            numeral,
            start: number(level, "start").unwrap_or(0),
            pattern: numbering::pattern(&symbols::shown(text, symbols)),
            restarted_by: number(level, "lvlRestart"),
            is_legal: child(level, "isLgl").is_some_and(is_on),
        };
        list.define(depth, level);
    }

    /// Counts a paragraph, and gives its label.
    pub fn next(&mut self, style: &ParagraphStyle<'a>) -> Option<String> {
        let list = style.list.filter(|list| *list != 0)?;
        let counter = self.numbering.lists.get(&list)?.counter;
        let tied = style.numbered_style.and_then(|id| self.tied.get(&(counter, id)).copied());
        self.numbering.next(list, tied.or(style.depth).unwrap_or(0))
    }
}
