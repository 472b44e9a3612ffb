//! Rich Text Format.

mod characters;
mod definitions;
mod destinations;
mod state;
mod tokens;

use lorebase_document::Failure;

use self::characters::Characters;
pub(crate) use self::characters::character_set;
use self::definitions::Definitions;
use self::state::{RowFormat, State};
use self::tokens::{Token, Tokens};
use super::flow::{Flow, Font, Item, Story};
use super::{numbering, xml};
use crate::faults;

const DEEPEST_GROUP: usize = 4_096;
const DEEPEST_STORY: usize = 8;

#[derive(Default)]
struct Reader {
    definitions: Definitions,
    /// Each header and footer, with the word that says on which pages it stands.
    margins: Vec<(&'static str, Vec<Item>)>,
    has_first_page: bool,
    has_even_pages: bool,
    comment_author: String,
    notes: usize,
    depth: usize,
}

/// One story as it is being read.
struct Writer<'a> {
    tokens: Tokens<'a>,
    story: Story,
    state: State,
    outer_states: Vec<State>,
    /// That of the outermost table, and that of one inside it.
    rows: [RowFormat; 2],
    /// The number that was shown before the open paragraph when the file was saved.
    label: Option<String>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Flow, Failure> {
    let mut reader = Reader::default();
    let document = Tokens(bytes.trim_ascii_start().get(1..).unwrap_or_default());
    let body = reader.story(document, State::default(), Story::default())?;
    let is_cut = bytes.iter().rfind(|byte| byte.is_ascii_graphic()) != Some(&b'}');
    let cut = || faults::skipped("the end of the document", &faults::damaged("document"));
    let warnings = Vec::from_iter(is_cut.then(cut));
    let is_shown = |pages: &str| match pages {
        "f" => reader.has_first_page,
        "l" => reader.has_even_pages,
        _ => true,
    };
    let margins = reader.margins.into_iter().filter(|(pages, _)| is_shown(pages));
    Ok(Flow { body, margins: margins.flat_map(|(_, items)| items).collect(), warnings })
}

impl Reader {
    fn story(&mut self, tokens: Tokens, state: State, story: Story) -> Result<Vec<Item>, Failure> {
        if self.depth == DEEPEST_STORY {
            return Err(xml::too_complex());
        }
        self.depth += 1;
        let mut writer = Writer {
            tokens,
            story,
            state,
            outer_states: Vec::new(),
            rows: Default::default(),
            label: None,
        };
        let mut characters = Characters::default();
        loop {
            let (token, coding) = (writer.tokens.next(), writer.state.coding(&self.definitions));
            if token.is_some_and(|token| characters.push(token, coding)) {
                continue;
            }
            writer.story.text(&characters.take(coding), writer.state.font);
            match token {
                Some(Token::Open) if writer.outer_states.len() == DEEPEST_GROUP => {
                    return Err(xml::too_complex());
                }
                Some(Token::Open) => writer.open_group(),
                Some(Token::Close) if !writer.outer_states.is_empty() => writer.close_group(),
                Some(Token::Word(word, number)) => self.word(word, number, &mut writer)?,
                Some(Token::Close) | None => break,
                Some(_) => {}
            }
        }
        if writer.story.has_open_text() {
            self.end_paragraph(writer.state.paragraph.table_depth, &mut writer);
        }
        self.depth -= 1;
        Ok(writer.story.finish())
    }

    fn word(
        &mut self,
        word: &str,
        number: Option<i32>,
        writer: &mut Writer,
    ) -> Result<(), Failure> {
        let (font, table_depth) = (writer.state.font, writer.state.paragraph.table_depth);
        match word {
            "par" | "sect" => self.end_paragraph(table_depth, writer),
            "cell" | "nestcell" => {
                self.end_paragraph(if word == "cell" { 1 } else { table_depth.max(2) }, writer);
                writer.story.end_cell();
            }
            "row" => {
                writer.story.set_table_depth(1);
                writer.story.end_row(&writer.rows[0].cells);
            }
            "nestrow" => writer.story.end_row(&writer.rows[1].cells),
            "field" if !writer.state.is_field => {
                writer.state.is_field = true;
                writer.story.begin_field();
            }
            "fldrslt" => writer.story.begin_result(),
            "chpgn" => writer.story.page_number("", font),
            "titlepg" => self.has_first_page = true,
            "facingp" => self.has_even_pages = true,
            "deff" => writer.state.default_face = number.unwrap_or_default(),
            "mac" => writer.state.document_encoding = encoding_rs::MACINTOSH,
            "ansicpg" if let Some(encoding) = number.and_then(characters::code_page) => {
                writer.state.document_encoding = encoding
            }
            _ if let Some(text) = characters::named(word) => {
                writer.story.text(text, Font { symbols: None, ..font })
            }
            _ => {
                writer.state.apply(word, number, &self.definitions);
                writer.rows[usize::from(writer.state.defines_inner_row)].apply(word, number);
                return self.destination(word, writer);
            }
        }
        Ok(())
    }

    fn end_paragraph(&mut self, table_depth: usize, writer: &mut Writer) {
        let (format, saved) = (writer.state.paragraph, writer.label.take());
        let numbering = &mut self.definitions.numbering;
        let count = || {
            let is_bulleted = numbering
                .lists
                .get(&format.list)
                .is_some_and(|list| list.is_bulleted(format.list_depth));
            let counted = numbering.next(format.list, format.list_depth);
            match saved {
                Some(saved)
                    if is_bulleted || !saved.contains(char::is_alphanumeric) || saved == "o" =>
                {
                    Some(numbering::bullet(&saved))
                }
                saved => saved.or(counted),
            }
        };
        writer.story.set_table_depth(table_depth);
        writer.story.end_paragraph(format.layout, writer.state.font, count);
    }
}

impl Writer<'_> {
    fn open_group(&mut self) {
        self.outer_states.push(self.state);
        self.state.is_field = false;
    }

    fn close_group(&mut self) {
        if self.state.is_field {
            self.story.end_field(self.state.font);
        }
        self.state = self.outer_states.pop().unwrap_or(self.state);
    }
}
