//! A host that records what it is asked, and short ways to state what was read.

use image::DynamicImage;
use lorebase_document::{
    Content, Extracted, Failure, Figure, Host, ImageTask, Ocr, Options, Utterance,
};
use lorebase_ingest::extract;

use crate::make::Pdf;

#[derive(Default)]
pub struct Recorder {
    /// What the vision model answers.
    pub reply: String,
    pub failure: Option<Failure>,
    pub shown: Vec<(ImageTask, DynamicImage)>,
    pub figures: Vec<(Figure, DynamicImage)>,
    pub progress: Vec<(u32, u32)>,
}

impl Recorder {
    pub fn replying(reply: &str) -> Self {
        Self { reply: reply.into(), ..Self::default() }
    }
}

impl Host for Recorder {
    fn progress(&mut self, done: u32, total: u32) {
        self.progress.push((done, total));
    }

    fn read_image(&mut self, png: &[u8], task: ImageTask) -> Result<String, Failure> {
        self.shown.push((
            task,
            image::load_from_memory_with_format(png, image::ImageFormat::Png).unwrap(),
        ));
        self.failure.clone().map_or(Ok(self.reply.clone()), Err)
    }

    fn figure(&mut self, figure: &Figure, picture: &[u8]) -> Result<Option<u32>, Failure> {
        self.figures.push((figure.clone(), image::load_from_memory(picture).unwrap()));
        Ok(Some(self.figures.len() as u32))
    }

    fn member(&mut self, _: &str, _: &[u8]) -> Result<(), Failure> {
        unreachable!("PDFs and pictures have no members")
    }

    fn transcribe(&mut self, _: &[u8], _: &str) -> Result<Vec<Utterance>, Failure> {
        unreachable!("PDFs and pictures have no sound")
    }
}

pub fn with(ocr: Ocr) -> Options {
    Options { ocr, ..Options::default() }
}

pub fn attempt(bytes: &[u8], options: &Options) -> Result<Extracted, Failure> {
    extract(bytes, options, &mut Recorder::default())
}

/// Reads a file without OCR.
pub fn read(bytes: &[u8]) -> Extracted {
    attempt(bytes, &with(Ocr::Off)).unwrap()
}

/// Each block, written much as in Markdown.
pub fn blocks(extracted: &Extracted) -> Vec<String> {
    let written = |content: &Content| match content {
        Content::Heading { level, text } => format!("{} {text}", "#".repeat(usize::from(*level))),
        Content::Paragraph { text } => text.clone(),
        Content::ListItem { text } => format!("- {text}"),
        Content::Code { text } => format!("`{text}`"),
        Content::TableHeader { cells } => format!("[{}]", cells.join("|")),
        Content::TableRow { cells } => cells.join("|"),
    };
    extracted.blocks.iter().map(|block| written(&block.content)).collect()
}

/// The blocks of a file with one page.
pub fn one_page(instructions: String) -> Vec<String> {
    blocks(&read(&Pdf::of(&[instructions])))
}

pub fn pages(extracted: &Extracted) -> Vec<u32> {
    extracted.blocks.iter().filter_map(|block| block.place.page).collect()
}

pub fn warnings(extracted: &Extracted) -> Vec<(&str, &[u32])> {
    extracted.warnings.iter().map(|warning| (warning.code.as_str(), &warning.pages[..])).collect()
}
