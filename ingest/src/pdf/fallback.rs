//! A second opinion from `pdf-extract`, for the pages that `pdf_oxide` cannot read.

use pdf_extract::{Document, LoadOptions, MediaBox, OutputDev, OutputError, Transform};
use pdf_oxide::content::Matrix;

use super::drawing::{Drawing, Glyph, plain_text};
use super::geometry::{FLIP, Rect};
use super::surviving;

pub(super) struct Fallback {
    document: Document,
    pub page_count: usize,
}

impl Fallback {
    pub fn open(bytes: &[u8], password: Option<&str>) -> Option<Self> {
        let options =
            LoadOptions { password: password.map(str::to_owned), ..LoadOptions::default() };
        let document = surviving(|| Document::load_mem_with_options(bytes, options).ok())??;
        let page_count = surviving(|| document.get_pages().len())?;
        (!document.is_encrypted()).then_some(Self { document, page_count })
    }

    /// Draws a page, counted from 1.
    pub fn draw(&self, page: u32) -> Option<Drawing> {
        let mut drawing = Drawing::default();
        surviving(|| pdf_extract::output_doc_page(&self.document, &mut drawing, page).ok())??;
        Some(drawing)
    }
}

type Done = Result<(), OutputError>;

impl OutputDev for Drawing {
    fn begin_page(&mut self, _: u32, media: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Done {
        let bounds = Rect::between(
            (media.llx as f32, media.lly as f32),
            (media.urx as f32, media.ury as f32),
        );
        self.bounds = bounds.transformed(&FLIP);
        Ok(())
    }

    fn output_character(
        &mut self,
        to_page: &Transform,
        width: f64,
        _: f64,
        size: f64,
        text: &str,
    ) -> Done {
        let [a, b, c, d, e, f] = to_page.to_row_major_array().map(|number| number as f32);
        let em_square = Matrix::scaling(size as f32, size as f32);
        let glyph = Glyph::at(&em_square.multiply(&Matrix { a, b, c, d, e, f }).multiply(&FLIP));
        // It gives no text for a glyph that it does not know.
        let text = plain_text(if text.is_empty() { "\0" } else { text });
        self.write(&text, Glyph { width: glyph.width * width as f32, ..glyph });
        Ok(())
    }

    fn end_page(&mut self) -> Done {
        Ok(())
    }

    fn begin_word(&mut self) -> Done {
        Ok(())
    }

    fn end_word(&mut self) -> Done {
        Ok(())
    }

    fn end_line(&mut self) -> Done {
        Ok(())
    }
}
