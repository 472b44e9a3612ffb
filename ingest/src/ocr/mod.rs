//! Reads pictures of text, by Tesseract, a vision model or a layout server.

mod ink;
mod regions;
mod tesseract;
mod words;

use std::cell::OnceCell;
use std::io::Cursor;

use image::{DynamicImage, ImageFormat};
use lorebase_document::{Block, Failure, FailureCode, Host, ImageTask, Ocr, Warning};

use crate::markdown;
use crate::pdf::layout::Page;
use regions::LayoutServer;
use tesseract::Tesseract;

/// Vision models scale larger pictures down themselves, or refuse them.
const LONGEST_SIDE_FOR_A_MODEL: u32 = 2048;

/// The OCR that the settings ask for.
pub(crate) struct Recogniser {
    choice: Ocr,
    /// Looked for only when a page needs it, since that starts a process.
    tesseract: OnceCell<Option<Tesseract>>,
    server: LayoutServer,
}

impl Recogniser {
    pub fn new(choice: Ocr) -> Self {
        Self { choice, tesseract: OnceCell::new(), server: LayoutServer::default() }
    }

    fn tesseract(&self) -> Option<&Tesseract> {
        self.tesseract.get_or_init(Tesseract::find).as_ref()
    }

    pub fn is_available(&self) -> bool {
        match self.choice {
            Ocr::Auto | Ocr::Tesseract => self.tesseract().is_some(),
            Ocr::Vision | Ocr::Docling | Ocr::Mineru => true,
            Ocr::Off => false,
        }
    }

    /// What to do when there is no OCR.
    pub fn remedy(&self) -> &'static str {
        match self.choice {
            Ocr::Off => {
                "OCR is off, so set LOREBASE_OCR to `auto` or `vision` and upload the file again"
            }
            _ => {
                "install Tesseract (on Debian: tesseract-ocr, tesseract-ocr-chi-sim and tesseract-ocr-chi-tra) \
                 or set LOREBASE_OCR to `vision`, and upload the file again"
            }
        }
    }

    /// Reads the page with this number. Gives `None` where Tesseract fails on it.
    pub fn read(
        &self,
        picture: &DynamicImage,
        number: u32,
        host: &mut dyn Host,
    ) -> Result<Option<Page>, Failure> {
        let blocks = match self.choice {
            Ocr::Docling | Ocr::Mineru => self.server.read(picture, number, host)?,
            Ocr::Vision => {
                let upright = self.tesseract().and_then(|tesseract| tesseract.set_upright(picture));
                ask_model(upright.as_ref().unwrap_or(picture), ImageTask::Transcribe, host)?
            }
            _ => return Ok(self.tesseract().and_then(|tesseract| tesseract.read(picture))),
        };
        Ok(Some(Page::transcribed(blocks)))
    }
}

/// Has a vision model say what a figure shows.
pub(crate) fn describe(figure: &DynamicImage, host: &mut dyn Host) -> Result<Vec<Block>, Failure> {
    let mut blocks = ask_model(figure, ImageTask::Describe, host)?;
    // A heading in a description would claim the text that follows the figure.
    for block in &mut blocks {
        if let lorebase_document::Content::Heading { text, .. } = &mut block.content {
            block.content = lorebase_document::Content::Paragraph { text: std::mem::take(text) };
        }
    }
    Ok(blocks)
}

/// The message for pages that OCR was tried on in vain.
pub(crate) fn failed_on(pages: &str) -> String {
    format!(
        "OCR could not read {pages}; check that Tesseract has the language, or upload a clearer copy"
    )
}

/// The message for pages on which OCR saw no words.
pub(crate) fn found_nothing_on(pages: &str) -> String {
    format!("OCR found no text on {pages}; if there is some, upload a sharper copy")
}

/// The warning for pages with a table that OCR made a poor job of.
pub(crate) fn garbled_table(place: &str, pages: Vec<u32>) -> Warning {
    let message = format!(
        "OCR could not read all of a table on {place}, so its cells may be wrong or missing; \
         upload the original file, or set LOREBASE_OCR to `vision`, `docling` or `mineru`"
    );
    Warning { code: "garbled_table".into(), message, pages }
}

fn ask_model(
    picture: &DynamicImage,
    task: ImageTask,
    host: &mut dyn Host,
) -> Result<Vec<Block>, Failure> {
    let too_long = picture.width().max(picture.height()) > LONGEST_SIDE_FOR_A_MODEL;
    let smaller =
        too_long.then(|| picture.thumbnail(LONGEST_SIDE_FOR_A_MODEL, LONGEST_SIDE_FOR_A_MODEL));
    let mut png = Cursor::new(Vec::new());
    smaller.as_ref().unwrap_or(picture).write_to(&mut png, ImageFormat::Png).map_err(|_| {
        Failure::new(
            FailureCode::Unreadable,
            "a picture could not be prepared for the vision model; save it as PNG",
        )
    })?;
    let reply = host.read_image(png.get_ref(), task)?;
    // Models often wrap a whole reply in a fence, which would make it one block of code.
    let fenced =
        ["```markdown\n", "```md\n"].iter().find_map(|fence| reply.trim().strip_prefix(fence));
    Ok(markdown::blocks(fenced.and_then(|inner| inner.strip_suffix("```")).unwrap_or(&reply)))
}
