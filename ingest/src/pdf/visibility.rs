//! Takes the text that no reader can see out of a drawing.
//!
//! Where a doubt remains, such as over the colour of a picture, the text stays.

use super::drawing::{Drawing, Glyph, PAPER, Paint, Surface, UNKNOWN, look_alike};
use super::geometry::Rect;

/// In points.
const SMALLEST_TYPE: f32 = 1.5;
/// More than these are a map or a plan, whose paints are not looked into.
const MOST_PAINTS: usize = 20_000;
const MOST_PAINTS_AT_A_PLACE: usize = 400;
const MOST_BLOBS: usize = 256;
/// The squares along each side of the page, by which the paints at a place are found.
const SQUARES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Sight {
    Seen,
    /// It leaves no mark, but may be the text of a picture.
    Unseen,
    Covered,
}

/// What is known of one glyph.
struct Finding {
    sight: Sight,
    /// The paint that shows at its place, if that may be a picture of text.
    picture: Option<usize>,
    is_deleted: bool,
}

/// Also marks the text that a reviewer struck out. Gives the number of glyphs that it took out.
pub(super) fn conceal(drawing: &mut Drawing) -> usize {
    let scene = Scene::of(drawing);
    let findings: Vec<Finding> = drawing
        .glyphs
        .iter()
        .enumerate()
        .map(|(index, glyph)| scene.look_at(index, glyph))
        .collect();
    let (mut on_page, mut on_paints) =
        (Tally::default(), vec![Tally::default(); scene.paints.len()]);
    for (glyph, finding) in drawing.glyphs.iter().zip(&findings) {
        on_page.count(glyph, finding.sight);
        if let Some(picture) = finding.picture {
            on_paints[picture].count(glyph, finding.sight);
        }
    }
    let is_scan =
        on_page.is_text_layer() && (drawing.pictured_share() > 0.5 || drawing.is_outlined());

    let mut findings = findings.into_iter();
    let before = drawing.glyphs.len();
    drawing.glyphs.retain_mut(|glyph| {
        let Some(Finding { sight, picture, is_deleted }) = findings.next() else { return true };
        glyph.struck |= is_deleted;
        let is_text_layer =
            is_scan || picture.is_some_and(|paint| on_paints[paint].is_text_layer());
        glyph.character == ' ' || sight == Sight::Seen || sight == Sight::Unseen && is_text_layer
    });
    before - drawing.glyphs.len()
}

#[derive(Clone, Default)]
struct Tally {
    seen: usize,
    unseen: usize,
}

impl Tally {
    fn count(&mut self, glyph: &Glyph, sight: Sight) {
        let is_watermark = glyph.pale || glyph.angle % 90 != 0;
        self.seen += usize::from(sight == Sight::Seen && !is_watermark);
        self.unseen += usize::from(sight == Sight::Unseen);
    }

    /// A scan may bear a stamp, but a picture under much visible text is a background.
    fn is_text_layer(&self) -> bool {
        self.unseen > 2 * self.seen
    }
}

struct Scene<'a> {
    bounds: Rect,
    paints: &'a [Paint],
    /// For each square, the paints that reach into it in the order of drawing.
    squares: Vec<Vec<usize>>,
    /// Glyphs such as `●`, on which a white number may stand.
    blobs: Vec<Rect>,
    knows_all_paints: bool,
    smallest_type: f32,
}

impl<'a> Scene<'a> {
    fn of(drawing: &'a Drawing) -> Self {
        let is_blob = |glyph: &&Glyph| {
            matches!(glyph.character, '\u{2580}'..='\u{2BFF}' | '•' | UNKNOWN)
                && !glyph.colour.is_some_and(|colour| look_alike(colour, PAPER))
        };
        let reach =
            |glyph: &Glyph| Rect::at(glyph.centre()).grown(glyph.size / 2.0, glyph.size / 2.0);
        let knows_all_paints = drawing.paints.len() <= MOST_PAINTS;
        // A page with nothing but tiny type is measured in a unit of its own.
        let has_larger_type = drawing.glyphs.iter().any(|glyph| glyph.size >= SMALLEST_TYPE);
        let mut scene = Self {
            bounds: drawing.bounds,
            paints: if knows_all_paints { &drawing.paints } else { &[] },
            squares: vec![Vec::new(); SQUARES * SQUARES],
            blobs: drawing.glyphs.iter().filter(is_blob).map(reach).take(MOST_BLOBS).collect(),
            knows_all_paints,
            smallest_type: if has_larger_type { SMALLEST_TYPE } else { 0.0 },
        };
        let paints = scene.paints.iter().enumerate();
        for (index, paint) in paints.filter(|(_, paint)| !matches!(paint.surface, Surface::Outline))
        {
            let (left, top) = scene.square_at((paint.rect.left, paint.rect.top));
            let (right, bottom) = scene.square_at((paint.rect.right, paint.rect.bottom));
            for row in top..=bottom {
                (left..=right).for_each(|column| scene.squares[row * SQUARES + column].push(index));
            }
        }
        scene
    }

    fn square_at(&self, (x, y): (f32, f32)) -> (usize, usize) {
        let step = |share: f32| ((share * SQUARES as f32) as usize).min(SQUARES - 1);
        let Rect { left, top, .. } = self.bounds;
        (step((x - left) / self.bounds.width()), step((y - top) / self.bounds.height()))
    }

    /// Goes through the paints at the glyph's place from the uppermost down.
    fn look_at(&self, index: usize, glyph: &Glyph) -> Finding {
        let centre = glyph.centre();
        let (column, row) = self.square_at(centre);
        let nearby = &self.squares[row * SQUARES + column];
        let mut stands_out = !self.knows_all_paints || nearby.len() > MOST_PAINTS_AT_A_PLACE;
        let mut finding = Finding { sight: Sight::Seen, picture: None, is_deleted: false };
        let mut ground = Some(PAPER);
        let differs = |colour: Option<_>| {
            glyph.colour.zip(colour).is_none_or(|(own, other)| !look_alike(own, other))
        };
        for &number in nearby.iter().rev().take(MOST_PAINTS_AT_A_PLACE) {
            let paint = &self.paints[number];
            if !paint.rect.contains(centre) {
                continue;
            }
            let is_above = paint.glyphs_under > index;
            match paint.surface {
                Surface::Deletion => finding.is_deleted = true,
                Surface::Solid if is_above && covers(paint.rect, glyph) => {
                    let sight =
                        if finding.picture.is_some() { Sight::Unseen } else { Sight::Covered };
                    return Finding { sight, ..finding };
                }
                Surface::Solid if !is_above => {
                    ground = paint.colour;
                    break;
                }
                Surface::Picture(_) | Surface::Tracery => {
                    finding.picture.get_or_insert(number);
                    stands_out |= !is_above && differs(paint.colour);
                }
                _ => stands_out |= !is_above && differs(paint.colour),
            }
        }
        let stands_out = stands_out || differs(ground) || self.is_on_a_blob(glyph);
        if glyph.invisible || glyph.size < self.smallest_type || !stands_out {
            finding.sight = Sight::Unseen;
        }
        finding
    }

    fn is_on_a_blob(&self, glyph: &Glyph) -> bool {
        self.blobs.iter().any(|blob| blob.contains(glyph.centre()))
    }
}

fn covers(cover: Rect, glyph: &Glyph) -> bool {
    let (along, across) = (0.2 * glyph.width.abs(), 0.22 * glyph.size);
    let (x, y) = if glyph.angle % 180 == 0 { (along, across) } else { (across, along) };
    cover.grown(-x, -y).contains(glyph.centre())
}
