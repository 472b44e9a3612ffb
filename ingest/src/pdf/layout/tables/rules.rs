//! The horizontal and vertical lines of a page.

use std::collections::BTreeMap;

use crate::pdf::geometry::Rect;

/// Points by which rules may miss one another and still be meant to meet.
pub(super) const SLACK: f32 = 2.5;
/// The gap that a double rule leaves in the rules that cross it.
const DOUBLE_RULE: f32 = 4.0;
/// More rules than this in one direction are a chart or a map.
const MOST_RULES: usize = 1_000;

/// A rule at `at` on one axis, reaching along the other.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

impl Rule {
    fn reaches(self, position: f32) -> bool {
        self.from - SLACK <= position && position <= self.to + SLACK
    }
}

/// Rules sorted by `at`.
#[derive(Default)]
pub(crate) struct Rules {
    pub(super) across: Vec<Rule>,
    pub(super) down: Vec<Rule>,
}

impl Rules {
    pub fn new(rects: impl Iterator<Item = Rect>) -> Self {
        let (mut across, mut down) = (Vec::new(), Vec::new());
        for rect in rects {
            let (x, y) = rect.centre();
            if rect.width() > rect.height() {
                across.push(Rule { at: y, from: rect.left, to: rect.right });
            } else if rect.height() > rect.width() {
                down.push(Rule { at: x, from: rect.top, to: rect.bottom });
            }
        }
        let rules = Self { across: mended(across, SLACK), down: mended(down, DOUBLE_RULE) };
        if rules.across.len().max(rules.down.len()) > MOST_RULES { Self::default() } else { rules }
    }

    /// Whether a vertical rule passes between two points at the height `y`.
    pub fn part(&self, left: f32, right: f32, y: f32) -> bool {
        crosses(&self.down, left, right, y)
    }

    /// The horizontal rules between the middles of two lines of text.
    pub(super) fn between(&self, upper: Rect, lower: Rect) -> &[Rule] {
        let before = |y: f32| self.across.partition_point(|rule| rule.at < y);
        self.across.get(before(upper.centre().1)..before(lower.centre().1)).unwrap_or_default()
    }

    /// Whether the rules between two lines run along nearly all of the width from `left` to `right`.
    pub(super) fn divide(&self, upper: Rect, lower: Rect, (left, right): (f32, f32)) -> bool {
        let along = |rule: &Rule| (rule.to.min(right) - rule.from.max(left)).max(0.0);
        let in_line = self.between(upper, lower).chunk_by(|a, b| a.at == b.at);
        in_line.into_iter().any(|rules| rules.iter().map(along).sum::<f32>() > 0.9 * (right - left))
    }

    /// Whether a horizontal rule passes `x` between two heights.
    pub fn pass(&self, x: f32, top: f32, bottom: f32) -> bool {
        crosses(&self.across, top, bottom, x)
    }

    /// The places where three or more equally long rules stand one under another, the first two as a header's do.
    pub fn frames(&self) -> Vec<Rect> {
        const HIGHEST_HEADER: f32 = 70.0;
        let mut stacks: Vec<(Rect, usize)> = Vec::new();
        for rule in &self.across {
            let line = Rect::between((rule.from, rule.at), (rule.to, rule.at));
            let is_under = |(stack, count): &&mut (Rect, usize)| {
                (stack.left - line.left).abs().max((stack.right - line.right).abs()) < 4.0 * SLACK
                    && (*count > 1
                        || (3.0 * SLACK..HIGHEST_HEADER).contains(&(line.top - stack.bottom)))
            };
            match stacks.iter_mut().rfind(is_under) {
                Some((stack, count)) => (*stack, *count) = (stack.union(line), *count + 1),
                None => stacks.push((line, 1)),
            }
        }
        stacks.into_iter().filter(|(_, count)| *count > 2).map(|(stack, _)| stack).collect()
    }

    /// The groups of rules that touch.
    pub(super) fn networks(&self) -> Vec<Rules> {
        let mut owners: Vec<usize> = (0..self.across.len()).collect();
        let mut anchors = Vec::new();
        for down in &self.down {
            let met =
                |(_, across): &(usize, &Rule)| across.reaches(down.at) && down.reaches(across.at);
            let met: Vec<usize> =
                self.across.iter().enumerate().filter(met).map(|(index, _)| index).collect();
            let [anchor, _, ..] = met[..] else { continue };
            anchors.push((anchor, *down));
            for index in met {
                let (old, new) = (owners[index], owners[anchor]);
                if old != new {
                    owners.iter_mut().filter(|owner| **owner == old).for_each(|owner| *owner = new);
                }
            }
        }
        let mut networks: BTreeMap<usize, Rules> = BTreeMap::new();
        for (anchor, down) in anchors {
            networks.entry(owners[anchor]).or_default().down.push(down);
        }
        for (owner, across) in owners.iter().zip(&self.across) {
            networks.entry(*owner).and_modify(|network| network.across.push(*across));
        }
        networks.into_values().collect()
    }
}

/// Joins the pieces of each rule, which are often drawn cell by cell.
fn mended(mut pieces: Vec<Rule>, widest_gap: f32) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    for in_line in pieces.chunk_by_mut(|a, b| b.at - a.at < 1.0) {
        let (at, start) = (in_line[in_line.len() / 2].at, rules.len());
        in_line.sort_by(|a, b| a.from.total_cmp(&b.from));
        for piece in in_line {
            match rules[start..].last_mut() {
                Some(rule) if piece.from <= rule.to + widest_gap => rule.to = rule.to.max(piece.to),
                _ => rules.push(Rule { at, ..*piece }),
            }
        }
    }
    rules.retain(|rule| rule.to - rule.from > 2.0 * SLACK);
    rules
}

pub(super) fn crosses(rules: &[Rule], from: f32, to: f32, position: f32) -> bool {
    let between = rules[rules.partition_point(|rule| rule.at < from)..]
        .iter()
        .take_while(|rule| rule.at <= to);
    between.into_iter().any(|rule| rule.from <= position && position <= rule.to)
}
