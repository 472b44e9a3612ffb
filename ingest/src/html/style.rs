//! Applies the few styles that change what a text says. Only the page's own styles are known.

use std::collections::HashMap;
use std::rc::Rc;

use dom_query::{Document, Matcher, NodeRef};
use lorebase_document::patterns;

use super::walk::{BLOCKS, DEEPEST};
use crate::marked::{Look, Shift};

/// An element is tried against at most this many rules for its name, its id and each class.
const MOST_RULES_FOR_A_KEY: usize = 16;
/// Elements whose own name matters to the walk, and that a browser does not shift either.
const STRUCTURE: [&str; 12] =
    ["table", "thead", "tbody", "tfoot", "ul", "ol", "li", "pre", "h1", "h2", "h3", "input"];

patterns! {
    COMMENT = r"(?s)/\*.*?\*/|<!--|-->";
    /// Up to three names, classes or ids, each inside the one before.
    SIMPLE_SELECTOR = r"^(?:(?:[.#]?[\w-]+){1,4}(?:\s*>\s*|\s+|$)){1,3}$";
    DECLARATION = r#"(?i)(?:^|[;\s"'])(text-decoration(?:-line)?|vertical-align|list-style(?:-type)?)\s*:\s*([^;"']*)"#;
}

/// What some declarations set.
#[derive(Clone, Default, PartialEq)]
struct Style {
    is_struck: Option<bool>,
    shift: Option<Shift>,
    numeral: Option<Rc<str>>,
}

impl Style {
    fn of(declarations: &str) -> Self {
        let mut style = Self::default();
        for found in DECLARATION.captures_iter(declarations) {
            let value = found[2].to_lowercase();
            let first = value.split([' ', '!', '\n']).next().unwrap_or_default();
            match &*found[1].to_lowercase() {
                "vertical-align" => {
                    style.shift = Some(match first {
                        "super" => Shift::Raised,
                        "sub" => Shift::Lowered,
                        _ => Shift::Level,
                    });
                }
                "list-style" | "list-style-type" => style.numeral = Some(first.into()),
                _ => style.is_struck = Some(value.contains("line-through")),
            }
        }
        style
    }

    fn over(self, lower: Self) -> Self {
        Self {
            is_struck: self.is_struck.or(lower.is_struck),
            shift: self.shift.or(lower.shift),
            numeral: self.numeral.or(lower.numeral),
        }
    }

    /// Style sheets reset these elements and then draw them another way, so their names come first.
    fn look(&self, name: &str) -> Look {
        let shift = match name {
            "sup" => Shift::Raised,
            "sub" => Shift::Lowered,
            _ => self.shift.unwrap_or_default(),
        };
        Look {
            is_struck: ["s", "strike", "del"].contains(&name) || self.is_struck == Some(true),
            shift,
        }
    }
}

/// The look that an opening tag gives its text, as Markdown holds such tags one by one.
pub(crate) fn look_of_tag(name: &str, tag: &str) -> Look {
    Style::of(tag).look(name)
}

/// Empties what is struck out, renames what is shifted to `sup` or `sub`, and gives a list its
/// `type`. An emptied cell or item keeps its place.
pub(super) fn apply(page: &Document) {
    let rules = Rules::of(page);
    let mut pending = vec![(page.root(), 0)];
    while let Some((node, depth)) = pending.pop() {
        let name = node.node_name().unwrap_or_default();
        let own = node.attr("style").map(|style| Style::of(&style)).unwrap_or_default();
        let style = if depth <= DEEPEST { own.over(rules.style(&node, &name)) } else { own };
        let look = style.look(&name);
        if look.is_struck {
            node.remove_children();
        }
        let is_inline = || !BLOCKS.contains(&&*name) && !STRUCTURE.contains(&&*name);
        match look.shift {
            Shift::Raised if is_inline() => node.rename("sup"),
            Shift::Lowered if is_inline() => node.rename("sub"),
            _ => {}
        }
        if let Some(numeral) = style.numeral.filter(|_| &*name == "ol") {
            node.set_attr("type", &numeral);
        }
        pending.extend(node.element_children().into_iter().map(|child| (child, depth + 1)));
    }
}

struct Rule {
    matcher: Matcher,
    style: Style,
    /// The selector's ids, classes and names, and then its place in the page.
    rank: [usize; 4],
}

/// By the last name, `.class` or `#id` in their selectors.
#[derive(Default)]
struct Rules(HashMap<String, Vec<Rule>>);

impl Rules {
    fn of(page: &Document) -> Self {
        let sheets = page.select("style:not([media=print])");
        let text: String = sheets.nodes().iter().map(|sheet| sheet.text().to_string()).collect();
        let text = COMMENT.replace_all(&text, " ");
        let mut rules = Self::default();
        for (place, (selectors, declarations)) in outer_rules(&text).enumerate() {
            let style = Style::of(declarations);
            if style != Style::default() {
                selectors.split(',').for_each(|selector| rules.add(selector.trim(), &style, place));
            }
        }
        rules
    }

    fn add(&mut self, selector: &str, style: &Style, place: usize) {
        let Some(matcher) =
            SIMPLE_SELECTOR.is_match(selector).then(|| Matcher::new(selector).ok()).flatten()
        else {
            return;
        };
        let parts = || selector.split(|c: char| c == '>' || c.is_whitespace());
        let last = parts().next_back().unwrap_or_default();
        let key =
            last.rfind(['.', '#']).map_or_else(|| last.to_lowercase(), |at| last[at..].into());
        let names = parts().filter(|part| part.starts_with(char::is_alphabetic)).count();
        let rank = [selector.matches('#').count(), selector.matches('.').count(), names, place];
        let rules = self.0.entry(key).or_default();
        if rules.len() == MOST_RULES_FOR_A_KEY {
            rules.remove(0);
        }
        rules.push(Rule { matcher, style: style.clone(), rank });
    }

    fn style(&self, node: &NodeRef, name: &str) -> Style {
        if self.0.is_empty() {
            return Style::default();
        }
        let classes = node.class().unwrap_or_default();
        let keys = classes.split_whitespace().map(|class| format!(".{class}"));
        let keys = keys.chain(node.id_attr().map(|id| format!("#{id}"))).chain([name.to_owned()]);
        let candidates = keys.filter_map(|key| self.0.get(&key)).flatten();
        let mut rules: Vec<_> = candidates.filter(|rule| node.is_match(&rule.matcher)).collect();
        rules.sort_by_key(|rule| rule.rank);
        rules.into_iter().fold(Style::default(), |lower, rule| rule.style.clone().over(lower))
    }
}

/// The selectors and declarations of each rule that no `@media` or the like encloses.
fn outer_rules(sheet: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut depth = 0_usize;
    sheet.split('}').filter_map(move |piece| {
        let (was_outer, opened) = (depth == 0, piece.matches('{').count());
        depth = (depth + opened).saturating_sub(1);
        let (before, declarations) = piece.split_once('{').filter(|_| was_outer && opened == 1)?;
        Some((before.rsplit(';').next()?, declarations))
    })
}
