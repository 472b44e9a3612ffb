//! Has a vision model say what the pictures on a page show.

use lorebase_document::{Failure, Host};

use super::MOST_FIGURES_ON_A_PAGE;
use crate::ocr;
use crate::pdf::drawing::Drawing;
use crate::pdf::layout::{Page, View};
use crate::pdf::{Reader, render};

const FIGURE_DPI: u32 = 150;
/// Anything narrower or lower, in points, is an icon, a logo or a rule.
const SMALLEST_FIGURE: f32 = 72.0;

impl Reader<'_> {
    pub(in crate::pdf) fn describe_figures(
        &mut self,
        page: &mut Page,
        index: usize,
        drawing: &Drawing,
        host: &mut dyn Host,
    ) -> Result<(), Failure> {
        // A picture that fills a page with text is its scan or its background.
        let largest = if page.is_empty() { f32::INFINITY } else { 0.8 * drawing.bounds.area() };
        let mut figures = drawing.pictures.clone();
        figures.retain(|figure| {
            figure.width().min(figure.height()) >= SMALLEST_FIGURE && figure.area() < largest
        });
        figures.sort_by(|a, b| b.area().total_cmp(&a.area()));
        figures.truncate(MOST_FIGURES_ON_A_PAGE);
        if figures.is_empty() {
            return Ok(());
        }
        self.check_pixels(drawing)?;
        let Some(picture) = self.file.and_then(|file| render::picture_of(file, index, FIGURE_DPI))
        else {
            return Ok(());
        };
        let view = View::new(drawing.bounds, drawing.rotation);
        for place in figures {
            let Some(figure) = render::cut_out(&picture, view.fractions(place)) else { continue };
            if self.figures_seen.insert(std::hash::BuildHasher::hash_one(
                &rustc_hash::FxBuildHasher,
                figure.as_bytes(),
            )) {
                page.add_figure(place, ocr::describe(&figure, host)?);
                self.unread.has_body = true;
            }
        }
        Ok(())
    }
}
