//! The groups of an RTF file that are no running text.

use lorebase_document::Failure;

use super::characters::{Coding, own_text};
use super::tokens::{Token, Tokens};
use super::{Reader, Writer};
use crate::marked;
use crate::office::art::raster_in;
use crate::office::flow::{File, Item, Story};
use crate::office::{math, xml};

/// What no page shows, or what repeats another group for older programs.
const PASSED_OVER: &[&str] = &[
    "colortbl",
    "info",
    "filetbl",
    "revtbl",
    "pn",
    "tc",
    "xe",
    "txe",
    "nonshppict",
    "shprslt",
    "nonesttables",
    "ftnsep",
    "ftnsepc",
    "ftncn",
    "aftnsep",
    "aftnsepc",
    "aftncn",
    "mmathPict",
    "private",
];
/// Marked as safe to skip, and read all the same.
const ENTERED: &[&str] = &[
    "fldinst",
    "shpinst",
    "shppict",
    "do",
    "ud",
    "nesttableprops",
    "listtable",
    "listoverridetable",
    "annotation",
    "atnauthor",
    "formfield",
    "objdata",
    "moMath",
    "moMathPara",
    "footnote",
    "shp",
    "shpgrp",
    "cs",
];

impl Reader {
    /// Reads the rest of the group if `word` makes it one of its own kind.
    pub(super) fn destination(&mut self, word: &str, writer: &mut Writer) -> Result<(), Failure> {
        let (font, coding) = (writer.state.font, writer.state.coding(&self.definitions));
        let is_seen = !font.is_hidden && !font.is_deleted;
        match word {
            "*" if matches!(writer.tokens.clone().next(), Some(Token::Word(next, _)) if ENTERED.contains(&next)) =>
                {}
            "*" => drop(writer.rest()),
            // The first of its groups lacks the Unicode of the second.
            "upr" => drop(
                writer
                    .tokens
                    .next()
                    .filter(|token| *token == Token::Open)
                    .map(|_| writer.tokens.rest_of_group()),
            ),
            "fonttbl" => self.definitions.add_faces(writer.rest()),
            "stylesheet" => self.definitions.add_styles(writer.rest(), coding),
            "listtable" => self.definitions.add_lists(writer.rest(), coding),
            "listoverridetable" => self.definitions.add_list_instances(writer.rest(), coding),
            "listtext" | "pntext" => writer.label = text_of(&self.inner(writer, Story::default())?),
            "header" | "headerl" | "headerr" | "headerf" | "footer" | "footerl" | "footerr"
            | "footerf" => {
                let pages =
                    ["l", "f"].into_iter().find(|pages| word[6..] == **pages).unwrap_or_default();
                let items = self.inner(writer, Story::margin())?;
                self.margins.push((pages, items));
            }
            "footnote" if !font.is_left_out() => {
                self.notes += 1;
                let (number, items) = (self.notes, self.inner(writer, Story::default())?);
                writer.story.note(number, items, font);
            }
            "atnauthor" => self.comment_author = own_text(writer.rest(), coding),
            "annotation" => {
                let items = self.inner(writer, Story::default())?;
                writer.story.attach(Item::Comment(std::mem::take(&mut self.comment_author), items));
            }
            "shptxt" | "dptxbxtext" if is_seen => {
                let items = self.inner(writer, writer.story.inner())?;
                writer.story.attach(Item::Frame(items));
            }
            "sp" if is_seen => shape_property(writer.rest(), coding)
                .into_iter()
                .for_each(|item| writer.story.attach(item)),
            "pict" if is_seen => {
                picture(writer.rest()).into_iter().for_each(|item| writer.story.attach(item))
            }
            "objdata" if is_seen => {
                let file = object(writer.rest().data());
                writer.story.attach(Item::File(file));
            }
            "formfield" => {
                let value = form_value(writer.rest(), coding);
                writer.story.fill_field(value);
            }
            "moMath" | "moMathPara" => {
                let formula = equation(writer.rest(), &word[1..], coding)?;
                writer.story.sign(&formula, font);
            }
            "footnote" | "shptxt" | "dptxbxtext" | "sp" | "pict" | "objdata" => drop(writer.rest()),
            _ if PASSED_OVER.contains(&word) => drop(writer.rest()),
            _ => {}
        }
        Ok(())
    }

    fn inner(&mut self, writer: &mut Writer, story: Story) -> Result<Vec<Item>, Failure> {
        let state = writer.state.afresh();
        self.story(writer.rest(), state, story)
    }
}

impl<'a> Writer<'a> {
    /// Closes the open group, and gives what was left of it.
    fn rest(&mut self) -> Tokens<'a> {
        if self.outer_states.is_empty() {
            return Tokens(&[]);
        }
        self.close_group();
        self.tokens.rest_of_group()
    }
}

fn text_of(items: &[Item]) -> Option<String> {
    Some(items.first()?.paragraph()?.text.clone())
}

fn picture(group: Tokens) -> Option<Item> {
    group.number("pngblip").or_else(|| group.number("jpegblip"))?;
    raster_in(&group.data()).map(Item::Picture)
}

fn shape_property(property: Tokens, coding: Coding) -> Option<Item> {
    let value = property.clone().groups_named("sv").next()?;
    match own_text(property.groups_named("sn").next()?, coding).trim() {
        "pib" => picture(value.groups_named("pict").next()?),
        // WordArt, which is also what a watermark is.
        "gtextUNICODE" => Some(Item::plain(&own_text(value, coding))),
        _ => None,
    }
}

/// A header with the name of the object's program comes before its compound file.
fn object(mut data: Vec<u8>) -> File {
    let start = data.windows(4).take(1_024).position(|bytes| bytes == b"\xD0\xCF\x11\xE0");
    data.drain(..start.unwrap_or(data.len()));
    File::object(data)
}

fn form_value(form: Tokens, coding: Coding) -> Option<String> {
    const UNCHANGED: i32 = 25;
    let form = if form.number("fftype").is_some() { form } else { form.groups().next()? };
    let state =
        form.number("ffres").filter(|state| *state != UNCHANGED).or(form.number("ffdefres"));
    match (form.number("fftype")?, state.unwrap_or_default()) {
        (1, state) => Some(marked::tick(state != 0).to_string()),
        (2, chosen) => {
            Some(own_text(form.groups_named("ffl").nth(chosen.try_into().ok()?)?, coding))
        }
        _ => None,
    }
}

/// RTF has a group for each element that DOCX has, so it is read as those.
fn equation(group: Tokens, name: &str, coding: Coding) -> Result<String, Failure> {
    const DEEPEST: usize = 40;
    fn write(group: Tokens, name: &str, coding: Coding, depth: usize, markup: &mut String) {
        let text = own_text(group.clone(), coding).replace(char::is_control, "");
        let text = quick_xml::escape::escape(&text);
        *markup += &format!("<{name}><t>{text}</t>");
        for inner in group.groups().take_while(|_| depth < DEEPEST) {
            let name = inner.clone().own().find_map(|token| match token {
                Token::Word(word, _) => word.strip_prefix('m').filter(|name| !name.is_empty()),
                _ => None,
            });
            let is_foreign = inner.clone().next() == Some(Token::Word("*", None));
            let Some(name) = name.or((!is_foreign).then_some("r")) else { continue };
            write(inner, name, coding, depth + 1, markup);
        }
        *markup += &format!("</{name}>");
    }
    let mut markup = String::new();
    write(group, name, coding, 0, &mut markup);
    Ok(math::from_office(xml::parse(&markup)?.root_element()))
}
