//! Blocks: what a reader sees in a file, in reading order.
//!
//! The catalog stores blocks as JSON, so their serialised form is a stored format.

use serde::{Deserialize, Serialize, Serializer};

/// One heading, paragraph, list item, piece of code or table row, with its place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// What it says.
    #[serde(flatten)]
    pub content: Content,
    /// Where it stands.
    #[serde(flatten)]
    pub place: Place,
}

/// The kinds of block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Content {
    /// Encloses what follows, up to the next heading of the same or a lower `level` (1 is
    /// outermost).
    Heading {
        level: u8,
        text: String,
    },
    Paragraph {
        text: String,
    },
    ListItem {
        text: String,
    },
    Code {
        text: String,
    },
    /// Starts a table, and names the columns of the rows that directly follow.
    TableHeader {
        cells: Vec<String>,
    },
    TableRow {
        cells: Vec<String>,
    },
}

/// A block's place in its file. Pages and rows count from 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The page or slide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The name of a spreadsheet's sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The row in that sheet, as the spreadsheet numbers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// Seconds into a recording at which the block starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
    /// Seconds into a recording at which the block ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_end_s: Option<f64>,
    /// Where each of its printed lines stands, in reading order. A table's row has one box.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub boxes: Vec<TextBox>,
    /// The figures that belong to it, by the numbers that [`Host::figure`](crate::Host::figure) gave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<u32>,
}

/// Where a stretch of a block's text stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TextBox {
    /// The page.
    pub page: u32,
    /// Left, top, right and bottom, as fractions of the page as it is displayed.
    #[serde(serialize_with = "rounded")]
    pub rect: [f32; 4],
    /// How many of the block's characters it holds, white space aside.
    pub chars: u32,
}

impl TextBox {
    /// Its rectangle within the page, to a ten-thousandth of it.
    pub fn edges(&self) -> [f64; 4] {
        edges(&self.rect)
    }
}

/// An edge that is no number becomes 0, since JSON could not bring it back.
fn edges(rect: &[f32; 4]) -> [f64; 4] {
    let within = |edge: f32| if edge > 0.0 { f64::from(edge.min(1.0)) } else { 0.0 };
    rect.map(|edge| (within(edge) * 1e4).round() / 1e4)
}

fn rounded<S: Serializer>(rect: &[f32; 4], serializer: S) -> Result<S::Ok, S::Error> {
    edges(rect).serialize(serializer)
}

impl From<Content> for Block {
    fn from(content: Content) -> Self {
        Self { content, place: Place::default() }
    }
}

impl Block {
    /// The bytes of its text, and a few for each part of it, so that no block weighs nothing.
    pub fn weight(&self) -> usize {
        const OVERHEAD: usize = 16;
        OVERHEAD + self.content.texts().iter().map(|text| text.len() + OVERHEAD).sum::<usize>()
    }
}

impl Content {
    /// Its text, or its cells.
    pub fn texts(&self) -> &[String] {
        match self {
            Self::Heading { text, .. }
            | Self::Paragraph { text }
            | Self::ListItem { text }
            | Self::Code { text } => std::slice::from_ref(text),
            Self::TableHeader { cells } | Self::TableRow { cells } => cells,
        }
    }

    /// Whether it holds nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.texts().iter().all(|text| text.trim().is_empty())
    }
}
