//! The dark pixels of a scan: the rules among them, and how much of the rest OCR accounted for.

use image::GrayImage;

use crate::pdf::geometry::Rect;

/// In ems.
const SHORTEST_RULE_ACROSS: f32 = 4.0;
const SHORTEST_RULE_DOWN: f32 = 1.8;
const MOST_RULES: usize = 2_000;

pub(super) struct Ink {
    width: usize,
    is_dark: Vec<bool>,
}

impl Ink {
    pub fn of(picture: &GrayImage) -> Self {
        let mut shades: Vec<u8> = picture.iter().copied().step_by(97).collect();
        let lighter = shades.len() * 3 / 4;
        let paper = if shades.is_empty() { 0 } else { *shades.select_nth_unstable(lighter).1 };
        let darkest_paper = (f32::from(paper) * 0.7) as u8;
        let is_dark = picture.iter().map(|shade| *shade < darkest_paper).collect();
        Self { width: (picture.width() as usize).max(1), is_dark }
    }

    /// The horizontal and vertical lines, for type that is `em` pixels high.
    pub fn rules(&self, em: f32) -> Vec<Rect> {
        let height = self.is_dark.len() / self.width;
        let across = lines(height, self.width, SHORTEST_RULE_ACROSS * em, em, |y, x| {
            self.is_dark[y * self.width + x]
        });
        let down = lines(self.width, height, SHORTEST_RULE_DOWN * em, em, |x, y| {
            self.is_dark[y * self.width + x]
        });
        let turned = |line: Rect| Rect {
            left: line.top,
            top: line.left,
            right: line.bottom,
            bottom: line.right,
        };
        across.into_iter().chain(down.into_iter().map(turned)).collect()
    }

    fn rows(&self, rect: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (width, height) = (self.width, self.is_dark.len() / self.width);
        let right = (rect.right as usize).min(width);
        let left = (rect.left as usize).min(right);
        (rect.top as usize..(rect.bottom as usize).min(height))
            .map(move |y| y * width + left..y * width + right)
    }

    pub fn amount(&self, rect: Rect) -> usize {
        self.rows(rect)
            .map(|row| self.is_dark[row].iter().filter(|is_dark| **is_dark).count())
            .sum()
    }

    pub fn erase(&mut self, rect: Rect) {
        self.rows(rect).for_each(|row| self.is_dark[row].fill(false));
    }
}

/// Paints the straight rules of a picture over. Tesseract loses the cells that they close in.
pub(super) fn without_rules(picture: &GrayImage, em: f32) -> GrayImage {
    let (ink, mut cleared) = (Ink::of(picture), picture.clone());
    let pixels: &mut [u8] = &mut cleared;
    for rule in ink.rules(em).into_iter().filter(|rule| rule.width().min(rule.height()) < 0.5 * em)
    {
        ink.rows(rule.grown(2.0, 2.0)).for_each(|row| pixels[row].fill(u8::MAX));
    }
    cleared
}

/// Finds the long, thin stretches of dark pixels along rows. A crooked one steps from each row to the next.
fn lines(
    rows: usize,
    length: usize,
    shortest: f32,
    em: f32,
    is_dark: impl Fn(usize, usize) -> bool,
) -> Vec<Rect> {
    // Each with the pixels in it.
    let mut open: Vec<(Rect, f32)> = Vec::new();
    let mut closed = Vec::new();
    for row in 0..rows {
        let (y, mut start) = (row as f32, 0);
        for end in (0..=length).filter(|end| *end == length || !is_dark(row, *end)) {
            let stretch = Rect { left: start as f32, top: y, right: end as f32, bottom: y + 1.0 };
            start = end + 1;
            if stretch.width() < shortest || open.len() + closed.len() > MOST_RULES {
                continue;
            }
            match open.iter_mut().find(|(line, _)| line.gaps_to(stretch).0 == 0.0) {
                Some((line, pixels)) => {
                    (*line, *pixels) = (line.union(stretch), *pixels + stretch.width())
                }
                None => open.push((stretch, stretch.width())),
            }
        }
        closed.extend(open.extract_if(.., |(line, _)| line.bottom <= y));
    }
    let is_thin = |(line, pixels): &(Rect, f32)| {
        pixels / line.width() < 0.35 * em && line.height() < 0.05 * line.width() + 0.35 * em
    };
    closed.into_iter().chain(open).filter(is_thin).map(|(line, _)| line).collect()
}
