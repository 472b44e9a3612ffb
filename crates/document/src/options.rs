//! How to read a file.

use serde::{Deserialize, Serialize};

/// How to read one file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// The file's name, which only settles a tie between kinds.
    pub name: String,
    /// The password of an encrypted file.
    pub password: Option<String>,
    /// How pictures of text are read.
    pub ocr: Ocr,
    /// Whether figures are sent to [`Host::read_image`](crate::Host::read_image) for a description.
    pub describe_figures: bool,
    /// Whether a PDF's figures go unused. Drawing them takes longer than reading its text.
    pub skips_figures: bool,
    /// The largest file that is read.
    pub limits: Limits,
}

/// How pictures of text are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ocr {
    /// By Tesseract if it is installed, else not at all.
    #[default]
    Auto,
    /// By Tesseract.
    Tesseract,
    /// By a vision model, through [`Host::read_image`](crate::Host::read_image).
    Vision,
    /// By a Docling server, through [`Host::read_layout`](crate::Host::read_layout).
    Docling,
    /// By a MinerU server, through [`Host::read_layout`](crate::Host::read_layout).
    Mineru,
    /// Not at all.
    Off,
}

/// Past one of these, a file fails with `too_large`. Users set each as `limits.NAME`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Pages or slides in a file.
    pub pages: u32,
    /// Megabytes that a compressed file unpacks to, nested archives included.
    pub unpacked_mb: u64,
    /// Files in an archive or a mail, nested ones included.
    pub members: u32,
    /// Archives or mails inside one another.
    pub nesting: u32,
    /// Millions of pixels in a picture.
    pub megapixels: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { pages: 5_000, unpacked_mb: 1_000, members: 10_000, nesting: 3, megapixels: 100 }
    }
}
