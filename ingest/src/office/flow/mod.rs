//! What the readers of documents and slides have in common: each turns its format into [`Item`]s,
//! and those become blocks in one way.

mod compose;
mod embedded;
mod fields;
mod figures;
mod headings;
mod margins;
mod story;
mod tables;

use lorebase_document::Warning;

pub(super) use compose::Composer;
pub(super) use embedded::{File, Mode, object_in};
pub(super) use story::{Font, Story};
pub(super) use tables::{Cell, Row};

/// All that a word processor's file holds.
#[derive(Default)]
pub(super) struct Flow {
    pub body: Vec<Item>,
    /// The page headers and footers that are shown on some page.
    pub margins: Vec<Item>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone)]
pub(super) enum Item {
    Paragraph(Paragraph),
    Table(Vec<Row>),
    /// A text box, or the text of a drawing.
    Frame(Vec<Item>),
    Note(usize, Vec<Item>),
    /// With its author.
    Comment(String, Vec<Item>),
    Picture(Vec<u8>),
    File(File),
}

impl Item {
    pub fn plain(text: &str) -> Self {
        Self::Paragraph(Paragraph { text: text.trim().to_owned(), ..Paragraph::default() })
    }

    pub fn heading(level: u8, text: String) -> Self {
        let layout = Layout { role: Role::Heading(level), ..Layout::default() };
        Self::Paragraph(Paragraph { text, layout, ..Paragraph::default() })
    }

    pub fn paragraph(&self) -> Option<&Paragraph> {
        if let Self::Paragraph(paragraph) = self { Some(paragraph) } else { None }
    }

    pub fn paragraph_mut(&mut self) -> Option<&mut Paragraph> {
        if let Self::Paragraph(paragraph) = self { Some(paragraph) } else { None }
    }
}

#[derive(Clone, Default)]
pub(super) struct Paragraph {
    pub text: String,
    /// Its number, if it is in a list. That of a bullet is empty.
    pub label: Option<String>,
    pub layout: Layout,
    /// Of its smallest letters, in half points.
    pub size: u16,
    /// Whether all its letters are.
    pub is_bold: bool,
}

impl Paragraph {
    fn labelled_text(&self) -> String {
        let label = self.label.as_deref().unwrap_or_default();
        let is_close =
            label.is_empty() || self.text.is_empty() || label.ends_with(['、', '）', '．']);
        let text = [label, &self.text].join(if is_close { "" } else { " " });
        if self.layout.role == Role::Code { text } else { text.replace(['\t', '\u{A0}'], " ") }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    pub role: Role,
    pub is_centred: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Body,
    Heading(u8),
    Code,
    Caption,
    /// A subtitle or an entry in a table of contents, which only looks like a heading.
    FrontMatter,
}

impl Role {
    /// What the name of a built-in style says.
    pub fn of_style(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let kind = name.trim_end_matches(|c: char| c.is_ascii_digit());
        match (kind.trim_end(), name[kind.len()..].parse()) {
            ("heading" | "标题" | "標題", Ok(level @ 1..=9)) => Some(Self::Heading(level)),
            ("title", Err(_)) => Some(Self::Heading(1)),
            ("toc" | "contents", Ok(_)) | ("subtitle", _) => Some(Self::FrontMatter),
            ("caption", _) => Some(Self::Caption),
            ("html preformatted" | "source code" | "preformatted text", _) => Some(Self::Code),
            _ => None,
        }
    }

    /// Word's outline levels count from 0, and 9 is body text.
    pub fn set_outline_level(&mut self, level: u8) {
        match (level, *self) {
            (..9, _) => *self = Self::Heading(level + 1),
            (_, Self::Heading(_)) => *self = Self::Body,
            _ => {}
        }
    }
}
