//! The title and open headings, and the form in which they are embedded.

use super::meter::Meter;
use crate::naming::SEPARATOR;

pub(super) struct Outline<'a> {
    pub meter: Meter<'a>,
    title: &'a str,
    short_title: &'a str,
    open: Vec<Heading<&'a str>>,
}

pub(super) struct Heading<T> {
    level: u8,
    text: T,
    /// Whether a chunk holds it in full.
    shown: bool,
}

impl<T> Heading<T> {
    fn with<U>(&self, text: U) -> Heading<U> {
        Heading { level: self.level, text, shown: self.shown }
    }
}

impl<'a> Outline<'a> {
    pub fn new(title: Option<&'a str>, open: &'a [Heading<String>], meter: Meter<'a>) -> Self {
        let title = title.unwrap_or_default().trim();
        Self {
            meter,
            title,
            short_title: meter.clip(title, meter.capacity() / 3),
            open: open.iter().map(|heading| heading.with(&*heading.text)).collect(),
        }
    }

    /// The headings that are still open, for the blocks that follow.
    pub fn into_open(self) -> Vec<Heading<String>> {
        self.open.iter().map(|heading| heading.with(heading.text.to_owned())).collect()
    }

    pub fn open(&mut self, level: u8, text: &'a str) {
        self.open.push(Heading { level, text, shown: false });
    }

    /// Whether a heading of this level would close any.
    pub fn has_open(&self, level: u8) -> bool {
        self.open.last().is_some_and(|heading| heading.level >= level)
    }

    pub fn close(&mut self, level: u8) {
        self.open.retain(|heading| heading.level < level);
    }

    pub fn path(&self) -> Vec<String> {
        self.open.iter().map(|heading| heading.text.to_owned()).collect()
    }

    pub fn mark_shown(&mut self, text: &str) {
        if let Some(heading) = self.open.last_mut().filter(|heading| heading.text == text) {
            heading.shown = true;
        }
    }

    /// The headings that no chunk has held in full, and that `context` does not either.
    pub fn take_unshown(&mut self, context: &str) -> Vec<&'a str> {
        let mut unshown = Vec::new();
        for heading in &mut self.open {
            if !std::mem::replace(&mut heading.shown, true) && !context.contains(heading.text) {
                unshown.push(heading.text);
            }
        }
        unshown
    }

    /// The title and headings in a third of a chunk. The headings between the ends go first.
    pub fn context(&self) -> String {
        let allowance = self.meter.capacity() / 3;
        let mut parts: Vec<&str> = self.open.iter().map(|heading| heading.text).collect();
        let own_title = self.title.rsplit(SEPARATOR).next().unwrap_or_default();
        let repeats_title =
            parts.first().is_some_and(|first| first.eq_ignore_ascii_case(own_title));
        if repeats_title && own_title != self.title {
            parts[0] = self.short_title;
        } else if !repeats_title && !self.title.is_empty() {
            parts.insert(0, self.short_title);
        }
        parts.dedup();
        loop {
            let context = parts.join(SEPARATOR);
            if self.meter.cost(&context) <= allowance {
                return context;
            }
            match parts[..] {
                [outer, inner] => {
                    let share = allowance
                        .saturating_sub(self.meter.cost(inner) + self.meter.cost(SEPARATOR));
                    let outer = self.meter.clip(outer, share.max(allowance / 2));
                    return self.meter.clip(&[outer, inner].join(SEPARATOR), allowance).to_owned();
                }
                [_] | [] => return self.meter.clip(&context, allowance).to_owned(),
                _ => parts.remove(1),
            };
        }
    }
}
