//! Comments on a sheet's cells. They follow their table, which they would otherwise cut in two.

use std::collections::BTreeMap;

use lorebase_document::Content;

use super::{Row, letters};

/// How much of a row's or a column's name a comment repeats.
const LONGEST_NAME_BYTES: usize = 100;

/// By row and column.
#[derive(Default)]
pub(super) struct Comments(BTreeMap<(u32, u32), Vec<String>>);

impl Comments {
    pub fn add(&mut self, cell: (u32, u32), comment: String) {
        self.0.entry(cell).or_default().push(comment);
    }

    /// Those on a table's cells, each with the names of its row and its column.
    pub fn take(&mut self, rows: &[Row], names: &[String], columns: &[u32]) -> Vec<Content> {
        let mut contents = Vec::new();
        for row in rows {
            let own = &columns[..row.cells.len().max(names.len()).min(columns.len())];
            let (Some(&first), Some(&last)) = (own.first(), own.last()) else { continue };
            let cells = (row.number, first)..=(row.number, last);
            for (cell, comments) in self.0.extract_if(cells, |_, _| true) {
                let name = own.binary_search(&cell.1).ok().and_then(|index| names.get(index));
                let mut labels: Vec<_> = row.filled().take(1).chain(name).collect();
                labels.dedup();
                contents.extend(paragraphs(cell, &labels, comments));
            }
        }
        contents
    }

    /// Those on cells outside any table.
    pub fn into_rest(self) -> impl Iterator<Item = Content> {
        self.0.into_iter().flat_map(|(cell, comments)| paragraphs(cell, &[], comments))
    }
}

/// `Comment (Buyer): ask again [B3, seal, Price]`
fn paragraphs(cell: (u32, u32), labels: &[&String], comments: Vec<String>) -> Vec<Content> {
    let mut place = format!("{}{}", letters(cell.1), u64::from(cell.0) + 1);
    for label in labels.iter().filter(|label| !label.is_empty()) {
        place.extend([", ", &label[..label.floor_char_boundary(LONGEST_NAME_BYTES)]]);
    }
    let paragraph = |comment| Content::Paragraph { text: format!("{comment} [{place}]") };
    comments.into_iter().map(paragraph).collect()
}
