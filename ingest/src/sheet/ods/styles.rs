//! The fonts of an OpenDocument file's styles.

use std::collections::HashMap;

use crate::marked::Shift;
use crate::sheet::cells::Font;
use crate::sheet::xml::Tag;

const MOST_ANCESTORS: usize = 16;

#[derive(Default)]
pub(super) struct Styles {
    by_name: HashMap<String, Style>,
    /// The style that is being defined.
    open: Option<String>,
}

/// What it does not set, it has from its parent.
#[derive(Default)]
struct Style {
    parent: String,
    is_struck: Option<bool>,
    shift: Option<Shift>,
    is_bold: Option<bool>,
}

impl Styles {
    pub fn open(&mut self, name: &str, tag: Tag) {
        match name {
            "style" => {
                let style = Style { parent: tag.text("parent-style-name"), ..Style::default() };
                self.by_name.insert(self.open.insert(tag.text("name")).clone(), style);
            }
            "text-properties" => {
                let Some(style) = self.open.take().and_then(|name| self.by_name.get_mut(&name))
                else {
                    return;
                };
                let lines = ["text-line-through-style", "text-line-through-type"];
                let lines = lines.into_iter().filter_map(|name| tag.get(name));
                style.is_struck = lines.map(|line| line != "none").min();
                style.shift = tag.get("text-position").map(|position| shift(&position));
                style.is_bold = tag.get("font-weight").map(|weight| weight == "bold");
            }
            _ => {}
        }
    }

    pub fn close(&mut self, name: &str) {
        self.open.take_if(|_| name == "style");
    }

    /// The font of a style, with what it leaves open taken from `outer`.
    pub fn font(&self, name: &str, outer: Font) -> Font {
        let line = || {
            std::iter::successors(self.by_name.get(name), |style| self.by_name.get(&style.parent))
                .take(MOST_ANCESTORS)
        };
        let mut font = outer;
        font.look.is_struck =
            line().find_map(|style| style.is_struck).unwrap_or(outer.look.is_struck);
        font.look.shift = line().find_map(|style| style.shift).unwrap_or(outer.look.shift);
        font.is_bold = line().find_map(|style| style.is_bold).unwrap_or(outer.is_bold);
        font
    }
}

/// `super 58%`, `-33% 58%` or `0% 100%`.
fn shift(position: &str) -> Shift {
    let height = position.split([' ', '%']).next().unwrap_or_default();
    match (height, height.parse::<f32>().unwrap_or(0.0)) {
        ("super", _) | (_, 1.0..) => Shift::Raised,
        ("sub", _) | (_, ..=-1.0) => Shift::Lowered,
        _ => Shift::Level,
    }
}
