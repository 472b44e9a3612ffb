//! Says where text stands on its page as a viewer shows it.

use lorebase_document::TextBox;
use pdf_oxide::content::Matrix;

use crate::pdf::geometry::{Rect, levelling};

/// Takes rectangles to fractions of a displayed page.
#[derive(Clone, Copy, Default)]
pub(crate) struct View {
    pub page: u32,
    to_fractions: Matrix,
}

impl View {
    /// For a page that is shown turned clockwise by `degrees`.
    pub fn new(bounds: Rect, degrees: i16) -> Self {
        let turn = levelling(-degrees);
        let shown = bounds.transformed(&turn);
        let to_fractions = turn
            .multiply(&Matrix::translation(-shown.left, -shown.top))
            .multiply(&Matrix::scaling(shown.width().recip(), shown.height().recip()));
        Self { page: 1, to_fractions }
    }

    /// For rectangles that are fractions already.
    pub fn of_fractions(page: u32) -> Self {
        Self { page, to_fractions: Matrix::identity() }
    }

    /// For text that ran at `angle` and has been turned level.
    pub fn levelled(self, angle: i16) -> Self {
        Self { to_fractions: levelling(-angle).multiply(&self.to_fractions), ..self }
    }

    pub fn fractions(&self, rect: Rect) -> Rect {
        rect.transformed(&self.to_fractions)
    }

    pub fn text_box(&self, rect: Rect, texts: &[String]) -> TextBox {
        let Rect { left, top, right, bottom } = self.fractions(rect);
        // Blocks are stored as JSON, where further digits would only take room.
        let rounded =
            |side: f32| if side > 0.0 { (side.min(1.0) * 1e4).round() / 1e4 } else { 0.0 };
        TextBox {
            page: self.page,
            rect: [left, top, right, bottom].map(rounded),
            chars: texts.iter().map(|text| printed(text)).sum(),
        }
    }
}

/// How many characters are not white space.
pub(super) fn printed(text: &str) -> u32 {
    text.chars().filter(|character| !character.is_whitespace()).count() as u32
}

/// Accounts for characters that were taken from the start of a block.
pub(super) fn drop_first(boxes: &mut Vec<TextBox>, mut count: u32) {
    boxes.retain_mut(|text_box| {
        let dropped = count.min(text_box.chars);
        (text_box.chars, count) = (text_box.chars - dropped, count - dropped);
        text_box.chars > 0
    });
}
