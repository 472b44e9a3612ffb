//! Puts a slide's shapes in the order in which a person reads them.

use crate::office::flow::{Item, Paragraph, Role};

/// With more, a slide is a map or a plan, and is read from top to bottom.
const MOST_SHAPES: usize = 400;
const LONGEST_LABEL_BYTES: usize = 60;
const LONGEST_CAPTION_BYTES: usize = 200;
/// Boxes are drawn roomier than their text, so they may overlap by this part of their size.
const SLACK: f64 = 0.12;

/// Left, top, right and bottom, in any unit.
pub(in crate::office) type Rect = [f64; 4];

pub(in crate::office) struct Shape {
    /// `None` where the file does not say.
    pub rect: Option<Rect>,
    pub items: Vec<Item>,
}

/// The scale and offset, across and down, that take a group's coordinates to the slide's.
#[derive(Clone, Copy)]
pub(super) struct Transform([(f64, f64); 2]);

impl Transform {
    pub const NONE: Self = Self([(1.0, 0.0); 2]);

    /// That of a group which stands at `place`, and calls the same rectangle `inner`.
    pub fn inside(self, place: Rect, inner: Rect) -> Option<Self> {
        let outer = self.apply(place);
        let along = |axis: usize| {
            let scale = (outer[axis + 2] - outer[axis]) / (inner[axis + 2] - inner[axis]);
            scale.is_normal().then(|| (scale, outer[axis] - inner[axis] * scale))
        };
        Some(Self([along(0)?, along(1)?]))
    }

    pub fn apply(self, rect: Rect) -> Rect {
        std::array::from_fn(|edge| rect[edge] * self.0[edge % 2].0 + self.0[edge % 2].1)
    }
}

struct Placed {
    rect: Rect,
    items: Vec<Item>,
}

/// As an index into a [`Rect`].
#[derive(Clone, Copy)]
enum Axis {
    Across = 0,
    Down = 1,
}

type Group<'a> = Vec<&'a Placed>;

/// Shapes without a position come last, as they are stacked.
pub(super) fn arrange(shapes: Vec<Shape>) -> Vec<Item> {
    let (mut texts, mut pictures, mut loose) = (Vec::new(), Vec::new(), Vec::new());
    for Shape { rect, items } in shapes {
        match (rect.filter(|rect| rect.iter().all(|edge| edge.is_finite())), &items[..]) {
            (_, []) => {}
            (None, _) => loose.extend(items),
            // A picture may lie behind all the text, and so must not settle its order.
            (Some(rect), [Item::Picture(_)]) => pictures.push(Placed { rect, items }),
            (Some(rect), _) => texts.push(Placed { rect, items }),
        }
    }
    for picture in pictures {
        picture.join_nearest(&mut texts, &mut loose);
    }
    let mut ordered = Vec::new();
    read(texts.iter().collect(), &mut ordered);
    let order: Vec<_> =
        ordered.into_iter().filter_map(|shape| texts.element_offset(shape)).collect();
    order
        .into_iter()
        .flat_map(|index| std::mem::take(&mut texts[index].items))
        .chain(loose)
        .collect()
}

fn read<'a>(mut shapes: Group<'a>, ordered: &mut Group<'a>) {
    let mut parts = if shapes.len() > MOST_SHAPES { Vec::new() } else { sections(&shapes) };
    if parts.len() == 1 {
        let (rows, columns) = (cut(&shapes, Axis::Down), cut(&shapes, Axis::Across));
        parts = if rows.len() > 1 && reads_across(&rows, &columns) { rows } else { columns };
    }
    if parts.len() > 1 {
        parts.into_iter().for_each(|part| read(part, ordered));
    } else {
        shapes
            .sort_by(|a, b| a.rect[1].total_cmp(&b.rect[1]).then(a.rect[0].total_cmp(&b.rect[0])));
        ordered.append(&mut shapes);
    }
}

/// Splits `shapes` at each gap that runs through all of them.
fn cut<'a>(shapes: &[&'a Placed], axis: Axis) -> Vec<Group<'a>> {
    let mut shapes = shapes.to_vec();
    shapes.sort_by(|a, b| a.span(axis).0.total_cmp(&b.span(axis).0));
    let (mut groups, mut end) = (Vec::<Group>::new(), f64::MIN);
    for shape in shapes {
        match groups.last_mut() {
            Some(group) if shape.span(axis).0 < end => group.push(shape),
            _ => groups.push(vec![shape]),
        }
        end = end.max(shape.span(axis).1);
    }
    groups
}

/// Cuts from top to bottom, but not between rows that stand in the same columns.
fn sections<'a>(shapes: &[&'a Placed]) -> Vec<Group<'a>> {
    let mut sections: Vec<Group> = Vec::new();
    for row in cut(shapes, Axis::Down) {
        let goes_on = |section: &&mut Group| {
            cut(section, Axis::Across).len() > 1
                && cut(&[&section[..], &row].concat(), Axis::Across).len() > 1
        };
        match sections.last_mut().filter(goes_on) {
            Some(section) => section.extend(row),
            None => sections.push(row),
        }
    }
    sections
}

/// Whether the labels of a grid stand to the left of what they name, and not above it.
fn reads_across(rows: &[Group], columns: &[Group]) -> bool {
    let (across, down) = (share_labelled(rows, Axis::Across), share_labelled(columns, Axis::Down));
    // A table that was drawn box by box has labels on both sides.
    let is_table = rows.len() > 2 && share_labelled(&rows[1..], Axis::Across) > 0.7;
    across > down || is_table
}

/// How many of the rows or columns start with a label for the shape that follows it.
fn share_labelled(lines: &[Group], axis: Axis) -> f64 {
    let is_labelled = |line: &&Group| match &cut(line, axis)[..] {
        [first, second, ..] => first.len() == 1 && first[0].labels(second[0]),
        _ => false,
    };
    lines.iter().filter(is_labelled).count() as f64 / lines.len() as f64
}

impl Placed {
    fn span(&self, axis: Axis) -> (f64, f64) {
        let (start, end) = (self.rect[axis as usize], self.rect[axis as usize + 2]);
        (start + (end - start) * SLACK, end - (end - start) * SLACK)
    }

    fn paragraphs(&self) -> impl Iterator<Item = &Paragraph> {
        self.items.iter().filter_map(Item::paragraph)
    }

    fn only_paragraph(&self) -> Option<&Paragraph> {
        self.paragraphs().next().filter(|_| self.paragraphs().nth(1).is_none())
    }

    fn labels(&self, other: &Self) -> bool {
        let Some(label) = self.only_paragraph().filter(|own| own.text.len() <= LONGEST_LABEL_BYTES)
        else {
            return false;
        };
        let has_digits =
            |paragraph: &Paragraph| paragraph.text.contains(|c: char| c.is_ascii_digit());
        other.only_paragraph().is_none_or(|other| {
            label.text.ends_with([':', '：'])
                || label.is_bold && !other.is_bold
                || other.size > 0 && label.size > other.size
                || other.text.len() > 2 * label.text.len()
                || has_digits(other) && !has_digits(label)
        })
    }

    /// Puts a picture before the short line that stands just under it, or else after the nearest text.
    fn join_nearest(mut self, texts: &mut [Self], loose: &mut Vec<Item>) {
        let [left, top, right, bottom] = self.rect;
        let distance = |text: &Self| {
            let gap = |start: f64, end: f64, axis: usize| {
                (text.rect[axis] - end).max(start - text.rect[axis + 2]).max(0.0)
            };
            gap(left, right, 0).hypot(gap(top, bottom, 1))
        };
        let is_caption = |text: &Self| {
            let middle = (text.rect[0] + text.rect[2]) / 2.0;
            (left..right).contains(&middle)
                && (text.rect[1] - bottom).abs() < (bottom - top) / 5.0
                && text
                    .only_paragraph()
                    .is_some_and(|line| line.text.len() <= LONGEST_CAPTION_BYTES)
        };
        let rank = |text: &Self| (!is_caption(text), distance(text) as u64);
        match texts.iter_mut().take(MOST_SHAPES).min_by_key(|text| rank(text)) {
            Some(text) if is_caption(text) => {
                for paragraph in text.items.iter_mut().filter_map(Item::paragraph_mut) {
                    paragraph.layout.role = Role::Caption;
                }
                text.items.splice(..0, self.items);
            }
            Some(text) => text.items.append(&mut self.items),
            None => loose.append(&mut self.items),
        }
    }
}
