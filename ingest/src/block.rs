//! What several readers make of a run of blocks.

use lorebase_document::{Block, Content};

/// Looks for a heading that opens a file and has no peer, which makes it the title.
#[derive(Default)]
pub(crate) struct LeadingHeading {
    has_begun: bool,
    pub text: Option<String>,
}

impl LeadingHeading {
    pub fn see(&mut self, block: &Block) {
        if let Content::Heading { level: 1, text } = &block.content {
            self.text = (!self.has_begun).then(|| text.clone());
        }
        self.has_begun = true;
    }
}

pub(crate) fn leading_heading(blocks: &[Block]) -> Option<String> {
    let mut heading = LeadingHeading::default();
    blocks.iter().for_each(|block| heading.see(block));
    heading.text
}

/// Paragraphs, lists and tables as the text of the cell or note that holds them.
pub(crate) fn in_one_cell(contents: &[Content]) -> String {
    let mut joined = String::new();
    for content in contents {
        if !joined.is_empty() {
            let is_paragraph = matches!(content, Content::Paragraph { .. });
            joined.push_str(
                if is_paragraph || joined.ends_with(['.', ':', ';', '。', '：', '；']) {
                    "\n"
                } else {
                    "; "
                },
            );
        }
        let mut texts: Vec<&str> =
            content.texts().iter().map(String::as_str).filter(|text| !text.is_empty()).collect();
        // The name of a group of rows stands in each of its cells.
        if texts.iter().all(|text| *text == texts[0] && text.contains(char::is_alphabetic)) {
            texts.truncate(1);
        }
        joined.push_str(&texts.join(", "));
    }
    joined
}
