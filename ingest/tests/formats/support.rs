//! What the tests share.

use lorebase_document::{
    Block, Chunk, ChunkOptions, Content, Extracted, Failure, FailureCode, Figure, Host, ImageTask,
    Options, Utterance, chunk,
};
use lorebase_ingest::extract;

/// Keeps an archive's members and a document's figures, and hears `speech` in every recording.
#[derive(Default)]
pub struct Recorder {
    pub members: Vec<(String, Vec<u8>)>,
    /// Figure 1 comes first.
    pub figures: Vec<(Figure, Vec<u8>)>,
    pub speech: Vec<Utterance>,
    pub containers: Vec<String>,
}

impl Host for Recorder {
    fn progress(&mut self, _: u32, _: u32) {}

    fn member(&mut self, path: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.members.push((path.to_owned(), bytes.to_vec()));
        Ok(())
    }

    fn figure(&mut self, figure: &Figure, picture: &[u8]) -> Result<Option<u32>, Failure> {
        self.figures.push((figure.clone(), picture.to_vec()));
        Ok(u32::try_from(self.figures.len()).ok())
    }

    fn read_image(&mut self, _: &[u8], _: ImageTask) -> Result<String, Failure> {
        Err(Failure::new(FailureCode::ModelUnavailable, "no vision model"))
    }

    fn transcribe(&mut self, _: &[u8], extension: &str) -> Result<Vec<Utterance>, Failure> {
        self.containers.push(extension.to_owned());
        Ok(self.speech.clone())
    }
}

pub fn named(name: &str) -> Options {
    Options { name: name.to_owned(), ocr: lorebase_document::Ocr::Off, ..Options::default() }
}

pub fn try_read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Extracted, Failure> {
    extract(bytes.as_ref(), &named(name), &mut Recorder::default())
}

#[track_caller]
pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Extracted {
    try_read(name, bytes).unwrap()
}

/// Each block as a line of something like Markdown.
pub fn lines(extracted: &Extracted) -> Vec<String> {
    let line = |block: &Block| match &block.content {
        Content::Heading { level, text } => format!("{} {text}", "#".repeat(usize::from(*level))),
        Content::Paragraph { text } => text.clone(),
        Content::ListItem { text } => format!("- {text}"),
        Content::Code { text } => format!("<{text}>"),
        Content::TableHeader { cells } => format!("[[{}]]", cells.join("|")),
        Content::TableRow { cells } => format!("[{}]", cells.join("|")),
    };
    extracted.blocks.iter().map(line).collect()
}

/// Counts like BERT: two special tokens, one for five letters of a word, and one for any other
/// sign.
pub fn count_tokens(text: &str) -> usize {
    let words: usize =
        text.split(|c: char| !c.is_ascii_alphanumeric()).map(|word| word.len().div_ceil(5)).sum();
    2 + words + text.chars().filter(|c| !c.is_ascii_alphanumeric() && !c.is_whitespace()).count()
}

pub fn chunks(blocks: &[Block], max_tokens: usize) -> Vec<Chunk> {
    chunk(blocks, None, &ChunkOptions { max_tokens, overlap_tokens: 0 }, &count_tokens)
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

#[track_caller]
pub fn failure(name: &str, bytes: impl AsRef<[u8]>) -> FailureCode {
    try_read(name, bytes).unwrap_err().code
}

pub fn failure_under(limits: lorebase_document::Limits, bytes: &[u8]) -> FailureCode {
    extract(bytes, &Options { limits, ..named("file") }, &mut Recorder::default()).unwrap_err().code
}

pub fn warnings(extracted: &Extracted) -> Vec<&str> {
    extracted.warnings.iter().map(|warning| warning.code.as_str()).collect()
}
