//! The text of one block, without what is struck out. A mark that nothing closes does nothing.

use crate::html::look_of_tag;
use crate::marked::{self, Look, Shift, tick};

/// Tags that only style their text. Any other, such as the `<T>` of a type, is more likely meant as
/// text.
const STYLE_TAGS: &[&str] = &[
    "a", "b", "big", "center", "code", "del", "div", "em", "font", "i", "img", "ins", "kbd",
    "label", "mark", "ol", "rb", "rp", "rt", "ruby", "s", "small", "span", "strike", "strong",
    "sub", "sup", "u", "ul",
];
const GUIDE_TAGS: [&str; 2] = ["rt", "rp"];
const TILDES: &str = "~~";
const SPACES: [char; 2] = [' ', '\u{A0}'];
const MOST_OPEN_MARKS: usize = 32;

#[derive(Default)]
pub(super) struct Line {
    pub text: String,
    open: Vec<Mark>,
    /// Whether a space would now stand beside the one before what was left out.
    follows_struck: bool,
}

struct Mark {
    name: &'static str,
    /// Where its text starts.
    start: usize,
    look: Look,
}

impl Line {
    pub fn write(&mut self, text: &str) {
        let is_doubled = self.follows_struck && self.text.ends_with(SPACES);
        self.text.push_str(if is_doubled { text.trim_start_matches(SPACES) } else { text });
        self.follows_struck &= text.is_empty();
    }

    /// The parser's own rule would leave `~~旧规定。~~新规定` standing, for want of a space, and would
    /// strike what lies between two single tildes.
    pub fn write_prose(&mut self, mut text: &str) {
        while let Some(at) = text.find(TILDES) {
            let after = text[at..].trim_start_matches('~');
            let tildes = &text[at..text.len() - after.len()];
            self.write(&text[..at]);
            let may_close = tildes == TILDES && !self.text.ends_with(char::is_whitespace);
            if !(may_close && self.close(TILDES)) {
                if tildes == TILDES && !after.starts_with(char::is_whitespace) {
                    self.open(TILDES, Look { is_struck: true, ..Look::default() });
                }
                self.write(tildes);
            }
            text = after;
        }
        self.write(text);
    }

    pub fn write_tag(&mut self, tag: &str) {
        let name = tag.trim_start_matches(['<', '/']).split([' ', '\n', '/', '>']).next();
        let name = name.unwrap_or_default();
        let is_named =
            |known: &&&str| **known == name || name.len() > 1 && known.eq_ignore_ascii_case(name);
        match (name, STYLE_TAGS.iter().find(is_named)) {
            ("br" | "BR" | "li" | "p", _) => self.write("\n"),
            ("input", _) if tag.contains("checkbox") || tag.contains("radio") => {
                self.write(&format!("{} ", tick(tag.contains(" checked"))));
                self.follows_struck = true;
            }
            (_, Some(name)) if tag.starts_with("</") => drop(self.close(name)),
            (_, Some(&"img")) => {}
            (_, Some(name)) => {
                let look = look_of_tag(name, tag);
                self.open(
                    name,
                    Look { is_struck: look.is_struck || GUIDE_TAGS.contains(name), ..look },
                );
            }
            _ if name.starts_with("!--") => {}
            _ => self.write(tag),
        }
    }

    pub fn take(&mut self) -> String {
        std::mem::take(self).text
    }

    fn open(&mut self, name: &'static str, look: Look) {
        if self.open.len() == MOST_OPEN_MARKS {
            self.open.remove(0);
        }
        self.open.push(Mark { name, start: self.text.len(), look });
    }

    /// Returns whether such a mark was open. The end of a `<ruby>` ends its guide too.
    fn close(&mut self, name: &str) -> bool {
        let Some(at) = self.open.iter().rposition(|mark| mark.name == name) else { return false };
        for mark in self.open.split_off(at).into_iter().rev() {
            if mark.name == name || GUIDE_TAGS.contains(&mark.name) {
                self.apply(&mark);
            }
        }
        true
    }

    fn apply(&mut self, mark: &Mark) {
        let own = self.text.split_off(mark.start);
        self.follows_struck = mark.look.is_struck;
        self.text.push_str(&match mark.look.shift {
            _ if mark.look.is_struck => String::new(),
            Shift::Level => own,
            _ if mark.start == 0 && marked::is_small_print(&own) => own,
            Shift::Raised => marked::raised(&own),
            Shift::Lowered => marked::lowered(&own),
        });
    }
}
