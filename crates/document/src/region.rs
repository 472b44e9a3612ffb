//! What a layout server finds on the picture of a page.

use serde::{Deserialize, Serialize};

use crate::Content;

/// A part of a page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// What it holds.
    pub content: RegionContent,
    /// Left, top, right and bottom, as fractions of the picture.
    pub rect: Option<[f32; 4]>,
}

impl Region {
    /// The least rectangle that holds both.
    pub fn around(one: [f32; 4], other: [f32; 4]) -> [f32; 4] {
        [one[0].min(other[0]), one[1].min(other[1]), one[2].max(other[2]), one[3].max(other[3])]
    }
}

/// The kinds of region.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RegionContent {
    /// A heading, a paragraph, a list item or code.
    Text(Content),
    /// The page's header or footer.
    Margin(String),
    /// A table, cell by cell.
    Cells(Vec<RegionCell>),
    /// A table in HTML.
    Html(String),
    /// A picture, with its caption.
    Figure(Option<String>),
}

/// A cell of a table. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RegionCell {
    /// What it says.
    pub text: String,
    /// The rows that it covers.
    pub rows: std::ops::Range<u32>,
    /// The columns that it covers.
    pub columns: std::ops::Range<u32>,
    /// As for a [`Region`].
    pub rect: Option<[f32; 4]>,
}
