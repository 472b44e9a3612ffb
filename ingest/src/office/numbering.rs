//! Counts the paragraphs of lists and gives each its label, by Word's rules.

use std::collections::HashMap;
use std::rc::Rc;

use super::numerals::Numeral;

pub(super) const LEVELS: usize = 9;
const LONGEST_PATTERN_CHARS: usize = 64;
const LONGEST_LABEL_BYTES: usize = 200;

#[derive(Clone, Default)]
pub(super) struct Level {
    pub numeral: Numeral,
    pub start: u32,
    /// The label, in which the characters 0 to 8 stand for the numbers of those levels.
    pub pattern: String,
    /// How many of the outermost levels make it start again. `None` for all above it.
    pub restarted_by: Option<usize>,
    /// Writes the numbers of all levels in Arabic digits.
    pub is_legal: bool,
}

#[derive(Clone, Default)]
pub(super) struct List {
    /// Lists with the same counter go on from one another.
    pub counter: u32,
    levels: [Option<Rc<Level>>; LEVELS],
    /// The numbers to which a level jumps when this list next uses it.
    jumps: [Option<u32>; LEVELS],
}

impl List {
    pub fn new(counter: u32) -> Self {
        Self { counter, ..Self::default() }
    }

    pub fn define(&mut self, depth: usize, mut level: Level) {
        level.pattern = level.pattern.chars().take(LONGEST_PATTERN_CHARS).collect();
        if let Some(slot) = self.levels.get_mut(depth) {
            *slot = Some(level.into());
        }
    }

    pub fn start_at(&mut self, depth: usize, start: u32) {
        if let Some(Some(level)) = self.levels.get_mut(depth) {
            Rc::make_mut(level).start = start;
            self.jump_to(depth, start);
        }
    }

    pub fn jump_to(&mut self, depth: usize, number: u32) {
        if let Some(jump) = self.jumps.get_mut(depth) {
            *jump = Some(number);
        }
    }

    pub fn is_bulleted(&self, depth: usize) -> bool {
        self.level(depth).is_some_and(|level| level.numeral == Numeral::Bullet)
    }

    fn level(&self, depth: usize) -> Option<&Level> {
        self.levels.get(depth)?.as_deref()
    }

    fn start(&self, depth: usize) -> u32 {
        self.level(depth).map_or(1, |level| level.start)
    }

    fn label(&self, level: &Level, counts: &Counts) -> String {
        if level.numeral == Numeral::Bullet {
            return bullet(&level.pattern);
        }
        let mut label = String::new();
        for c in level.pattern.chars() {
            let Some(count) = counts.get(c as usize) else {
                label.push(c);
                continue;
            };
            let numeral = match self.level(c as usize).map(|level| level.numeral) {
                Some(padded @ Numeral::Padded(_)) => padded,
                Some(numeral) if !level.is_legal => numeral,
                _ => Numeral::Decimal,
            };
            label += &numeral.write(count.unwrap_or(self.start(c as usize)));
        }
        label[..label.floor_char_boundary(LONGEST_LABEL_BYTES)].trim().to_owned()
    }
}

/// A bullet says nothing, unless it is a box to be ticked.
pub(super) fn bullet(sign: &str) -> String {
    sign.chars().filter(|c| ['☐', '☑', '☒'].contains(c)).take(1).collect()
}

type Counts = [Option<u32>; LEVELS];

#[derive(Default)]
pub(super) struct Numbering {
    pub lists: HashMap<u32, List>,
    counts: HashMap<u32, Counts>,
}

impl Numbering {
    /// Counts a paragraph. Its label is empty for a bullet, and `None` if it is in no list.
    pub fn next(&mut self, list: u32, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(&list)?;
        let level = list.levels.get(depth)?.clone()?;
        let counts = self.counts.entry(list.counter).or_default();
        let following = counts[depth].map_or(level.start, |count| count.saturating_add(1));
        counts[depth] = Some(list.jumps[depth].take().unwrap_or(following));
        for (other, count) in counts.iter_mut().enumerate() {
            let restarted_by = list.level(other).and_then(|level| level.restarted_by);
            if other < depth {
                // A level that is skipped counts as used.
                *count = list.jumps[other].take().or(*count).or(Some(list.start(other)));
            } else if other > depth && restarted_by.is_none_or(|levels| depth < levels) {
                *count = None;
            }
        }
        let label = list.label(&level, counts);
        (level.numeral == Numeral::Bullet || !label.is_empty()).then_some(label)
    }
}

/// Turns the `%1` to `%9` of a label's text into the places of a [`Level::pattern`].
pub(super) fn pattern(text: &str) -> String {
    (0..LEVELS as u8).fold(text.to_owned(), |text, depth| {
        text.replace(&format!("%{}", depth + 1), &char::from(depth).to_string())
    })
}
