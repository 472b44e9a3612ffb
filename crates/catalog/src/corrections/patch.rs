//! Applies corrections to blocks as they pass.

use lorebase_document::{BETWEEN_CELLS, Block, Content};
use serde::{Deserialize, Serialize};

const LEAD_CHARS: usize = 60;

/// Words of one block, and what takes their place. A stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub(super) old: String,
    pub(super) new: String,
    /// Whether they must be all of their block, as a row or an item is.
    pub(super) is_whole: bool,
    /// Where the document has them more than once: what stands before them, without white space.
    pub(super) lead: Option<String>,
}

/// A document's corrections, each of which works on what the earlier ones have left.
#[derive(Default)]
pub struct Corrector(Vec<Stage>);

struct Stage {
    id: i64,
    /// Each with whether it has found its place.
    patches: Vec<(Patch, bool)>,
    lead: Lead,
}

/// The end of the text so far.
#[derive(Default, Clone)]
pub(super) struct Lead(pub String);

impl Lead {
    pub fn after(&self, text: &str) -> Self {
        let backwards = text.chars().rev().chain(self.0.chars().rev());
        let kept: Vec<_> =
            backwards.filter(|letter| !letter.is_whitespace()).take(LEAD_CHARS).collect();
        Self(kept.into_iter().rev().collect())
    }
}

/// A block's text as a chunk shows it.
pub(super) fn shown(content: &Content) -> String {
    let (Content::TableHeader { cells } | Content::TableRow { cells }) = content else {
        return content.texts().concat().trim().into();
    };
    let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    let cells: Vec<_> = cells[..filled].iter().map(|cell| cell.trim().replace('\n', " ")).collect();
    cells.join(BETWEEN_CELLS)
}

/// Where `words` start in `text`, other than inside a word or a number.
pub(super) fn places<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_inner = |letter: char| letter.is_ascii_alphanumeric();
    text.match_indices(words).map(|(start, _)| start).filter(move |start| {
        let (before, after) = (&text[..*start], &text[start + words.len()..]);
        let starts_inside = before.ends_with(is_inner) && words.starts_with(is_inner);
        let ends_inside = after.starts_with(is_inner)
            && words.strip_suffix(['.', ',']).unwrap_or(words).ends_with(is_inner);
        !starts_inside && !ends_inside
    })
}

impl Corrector {
    pub(super) fn new(corrections: impl IntoIterator<Item = (i64, Vec<Patch>)>) -> Self {
        let stage = |(id, patches): (i64, Vec<Patch>)| Stage {
            id,
            patches: patches.into_iter().map(|patch| (patch, false)).collect(),
            lead: Lead::default(),
        };
        Self(corrections.into_iter().map(stage).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For the document's next blocks.
    pub fn correct(&mut self, blocks: Vec<Block>) -> Vec<Block> {
        self.0.iter_mut().fold(blocks, |blocks, stage| {
            blocks.into_iter().flat_map(|block| stage.correct(block)).collect()
        })
    }

    /// For each correction, whether some of it has found no place.
    pub(super) fn losses(&self) -> impl Iterator<Item = (i64, bool)> {
        self.0.iter().map(|stage| (stage.id, stage.patches.iter().any(|(_, is_placed)| !is_placed)))
    }
}

impl Stage {
    fn correct(&mut self, block: Block) -> Vec<Block> {
        let text = shown(&block.content);
        let mut edits = Vec::new();
        for (patch, is_placed) in &mut self.patches {
            for start in places(&text, &patch.old) {
                let has_lead = |lead: &String| self.lead.after(&text[..start]).0 == *lead;
                if (!patch.is_whole || text.trim() == patch.old)
                    && patch.lead.as_ref().is_none_or(has_lead)
                {
                    edits.push((start, start + patch.old.len(), patch.new.clone()));
                    *is_placed = true;
                }
            }
        }
        self.lead = self.lead.after(&text);
        if edits.is_empty() {
            return vec![block];
        }
        edits.sort();
        let (mut corrected, mut done) = (String::new(), 0);
        for (start, end, new) in edits {
            if start >= done {
                corrected.extend([&text[done..start], &new]);
                done = end;
            }
        }
        corrected.push_str(&text[done..]);
        with_text(block, &corrected)
    }
}

/// None if no text is left, and a row for each line that a row has become.
fn with_text(Block { content, place }: Block, text: &str) -> Vec<Block> {
    let cells = |line: &str| line.split(BETWEEN_CELLS).map(|cell| cell.trim().to_owned()).collect();
    let row = |line: &str| Content::TableRow { cells: cells(line) };
    let trimmed = text.trim().to_owned();
    let contents = match content {
        Content::Heading { level, .. } => vec![Content::Heading { level, text: trimmed }],
        Content::Paragraph { .. } => vec![Content::Paragraph { text: trimmed }],
        Content::ListItem { .. } => vec![Content::ListItem { text: trimmed }],
        Content::Code { .. } => vec![Content::Code { text: trimmed }],
        Content::TableRow { .. } => text.lines().map(row).collect(),
        Content::TableHeader { .. } => {
            let mut lines = text.lines();
            let header = lines.next().map(|line| Content::TableHeader { cells: cells(line) });
            header.into_iter().chain(lines.map(row)).collect()
        }
    };
    let kept = contents.into_iter().filter(|content| !content.is_blank());
    kept.map(|content| Block { content, place: place.clone() }).collect()
}
