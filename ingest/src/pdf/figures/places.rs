//! Finds the places on a page that hold pictures or drawings.

use super::MOST_FIGURES_ON_A_PAGE;
use crate::pdf::drawing::{Drawing, Image, PAPER, Paint, Surface, look_alike};
use crate::pdf::geometry::Rect;
use crate::pdf::layout::Page;
use crate::pdf::layout::script::is_figure_caption;

/// In points. Anything smaller is an icon or a rule.
const SHORTEST_SIDE: f32 = 36.0;
const SMALLEST_AREA: f32 = 72.0 * 72.0;
/// Shapes that are this close belong to one drawing, and so do its labels.
const REACH: f32 = 14.0;
const MOST_GROUPS: usize = 256;
/// In bytes.
const LONGEST_LABEL: usize = 40;

pub(super) struct Candidate {
    pub rect: Rect,
    /// Where the figure is one picture with nothing over it, which spares drawing the page.
    pub image: Option<Image>,
    /// Shapes alone are as often a frame or a table.
    pub needs_caption: bool,
    fingerprint: u64,
}

/// The same for the same picture at the same place.
pub(super) type Likeness = (u64, i32, i32);

impl Candidate {
    pub fn likeness(&self) -> Likeness {
        // Left and right pages mirror each other.
        (self.fingerprint, self.rect.top as i32, self.rect.width() as i32)
    }
}

/// Paints that stand together.
struct Group {
    rect: Rect,
    pictures: usize,
    shapes: usize,
}

impl Group {
    fn of(paint: &Paint) -> Self {
        let pictures = usize::from(matches!(paint.surface, Surface::Picture(_)));
        Self { rect: paint.rect, pictures, shapes: 1 - pictures }
    }
}

pub(super) fn find(drawing: &Drawing, page: &Page) -> Vec<Candidate> {
    let is_picture = |paint: &&Paint| matches!(paint.surface, Surface::Picture(_));
    let mut groups = merged(drawing.paints.iter().filter(is_picture).map(Group::of), 1.0);
    groups.retain(|group| is_large(group.rect) && !is_backdrop(group.rect, drawing));
    let mut candidates: Vec<Candidate> =
        groups.iter().map(|group| of_pictures(group, drawing)).collect();

    if page.texts().any(|(_, text)| is_figure_caption(text)) {
        let is_shape = |paint: &&Paint| {
            !paint.colour.is_some_and(|colour| look_alike(colour, PAPER))
                && !matches!(paint.surface, Surface::Deletion)
                && paint.rect.area() < 0.7 * drawing.bounds.area()
        };
        let mut drawings = merged(drawing.paints.iter().filter(is_shape).map(Group::of), REACH);
        drawings.retain(|group| group.shapes > 2 && is_large(group.rect));
        drawings.truncate(4 * MOST_FIGURES_ON_A_PAGE);
        // The panels of a figure may have only their labels between them.
        let labelled = drawings
            .into_iter()
            .map(|group| Group { rect: with_labels(group.rect, page), ..group });
        for group in merged(labelled, 1.0) {
            let pictured: f32 =
                candidates.iter().map(|other| other.rect.intersection(group.rect).area()).sum();
            if pictured < 0.3 * group.rect.area() {
                let rect = group.rect.grown(2.0, 2.0).intersection(drawing.bounds);
                candidates.push(Candidate {
                    rect,
                    image: None,
                    needs_caption: true,
                    fingerprint: 0,
                });
            }
        }
    }
    candidates.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
    candidates.truncate(MOST_FIGURES_ON_A_PAGE);
    candidates.sort_by(|a, b| a.rect.top.total_cmp(&b.rect.top));
    candidates
}

fn is_large(rect: Rect) -> bool {
    rect.width().min(rect.height()) >= SHORTEST_SIDE && rect.area() >= SMALLEST_AREA
}

/// Whether a picture is the page's scan or its background.
fn is_backdrop(rect: Rect, drawing: &Drawing) -> bool {
    let share = rect.area() / drawing.bounds.area();
    let on_it =
        drawing.glyphs.iter().filter(|glyph| rect.contains(glyph.origin) && glyph.angle % 90 == 0);
    share > 0.8 || on_it.filter(|glyph| !glyph.invisible || share > 0.5).count() > 200
}

/// Some programs cut a picture into strips, and a drawing is many shapes.
fn merged(parts: impl Iterator<Item = Group>, reach: f32) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for mut new in parts {
        let touches = |one: &Group, other: &Group| {
            let (across, down) = one.rect.gaps_to(other.rect);
            across.max(down) <= reach
        };
        while let Some(index) = groups.iter().rposition(|old| touches(old, &new)) {
            let old = groups.swap_remove(index);
            new = Group {
                rect: new.rect.union(old.rect),
                pictures: new.pictures + old.pictures,
                shapes: new.shapes + old.shapes,
            };
        }
        if groups.len() < MOST_GROUPS {
            groups.push(new);
        }
    }
    groups
}

fn of_pictures(group: &Group, drawing: &Drawing) -> Candidate {
    let mut paints = drawing.paints.iter().skip_while(|paint| {
        !(matches!(paint.surface, Surface::Picture(_)) && group.rect.contains(paint.rect.centre()))
    });
    let first = paints.next().and_then(|paint| match &paint.surface {
        Surface::Picture(image) => image.as_deref().copied(),
        _ => None,
    });
    // What is painted over a picture may be there to hide a part of it.
    let inner = group.rect.grown(-3.0, -3.0);
    let is_over = |paint: &Paint| {
        !matches!(paint.surface, Surface::Outline) && paint.rect.intersection(inner).area() > 0.0
    };
    Candidate {
        rect: group.rect,
        image: first.filter(|_| group.pictures == 1 && !paints.any(is_over)),
        needs_caption: false,
        fingerprint: first.map_or(0, |image| image.fingerprint),
    }
}

/// Takes in the short texts around a drawing, such as the numbers along its axes.
fn with_labels(rect: Rect, page: &Page) -> Rect {
    let mut captions = page
        .texts()
        .filter(|(_, text)| is_figure_caption(text))
        .map(|(place, _)| place)
        .collect::<Vec<_>>();
    captions.truncate(MOST_FIGURES_ON_A_PAGE);
    let labels = page.texts().filter(|(place, text)| {
        text.len() <= LONGEST_LABEL
            && captions.iter().all(|caption| caption.gaps_to(*place).1 > 0.0)
    });
    let labels: Vec<Rect> = labels.map(|(place, _)| place).collect();
    // An axis has its numbers, and its name beyond them.
    (0..2).fold(rect, |rect, _| {
        let is_near = |label: &&Rect| rect.grown(REACH, REACH).intersection(**label).area() > 0.0;
        labels.iter().filter(is_near).fold(rect, |all, label| all.union(*label))
    })
}
