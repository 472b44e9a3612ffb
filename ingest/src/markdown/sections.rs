//! Cuts long Markdown between its top-level blocks, so that each part can be parsed alone.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser};

use super::OPTIONS;

#[derive(Default)]
pub(super) struct Sections<'a> {
    pub texts: Vec<&'a str>,
    /// The labels of link definitions in lower case, which hold across sections.
    pub labels: HashSet<String>,
}

impl<'a> Sections<'a> {
    /// A section is longer than `bytes` only if one block is.
    pub fn of(mut rest: &'a str, bytes: usize) -> Self {
        let (mut sections, mut reach) = (Self::default(), bytes);
        while rest.len() > reach {
            let whole_lines = rest[..rest.floor_char_boundary(reach)].rfind('\n').unwrap_or(0);
            match last_block_after_a_gap(&rest[..whole_lines]) {
                0 => reach *= 2,
                start => {
                    sections.texts.push(&rest[..start]);
                    (rest, reach) = (&rest[start..], bytes);
                }
            }
        }
        sections.texts.push(rest);
        for text in sections.texts.iter().filter(|_| sections.texts.len() > 1) {
            let parser = Parser::new_ext(text, OPTIONS);
            let definitions = parser.reference_definitions().iter();
            sections.labels.extend(definitions.map(|(label, _)| label.to_lowercase()));
        }
        sections
    }
}

/// Where the last top-level block starts that has an empty line before it, or 0.
fn last_block_after_a_gap(text: &str) -> usize {
    let (mut depth, mut last) = (0, 0);
    for (event, range) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        if depth == 0 && text[..range.start].ends_with("\n\n") {
            last = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    last
}
