//! The tables of fonts, styles and lists at the start of an RTF file.

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::characters::{self, Coding, own_text};
use super::tokens::{Token, Tokens};
use crate::office::flow::Role;
use crate::office::numbering::{Level, List, Numbering};
use crate::office::numerals::Numeral;
use crate::office::symbols::SymbolFont;

#[derive(Clone, Copy, Default)]
pub(super) struct Face {
    pub encoding: Option<&'static Encoding>,
    pub symbols: Option<SymbolFont>,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub faces: HashMap<i32, Face>,
    pub roles: HashMap<i32, Role>,
    lists: HashMap<i32, List>,
    pub numbering: Numbering,
}

impl Definitions {
    /// Fonts may or may not have a group each.
    pub fn add_faces(&mut self, table: Tokens) {
        let mut number = 0;
        for token in table {
            match token {
                Token::Word("f", Some(own)) => number = own,
                Token::Word("fcharset", Some(set)) => {
                    self.faces.entry(number).or_default().encoding = characters::character_set(set)
                }
                Token::Word("cpg", Some(page)) => {
                    self.faces.entry(number).or_default().encoding = characters::code_page(page)
                }
                Token::Word("falt", _) => number = i32::MIN,
                Token::Text(name) => {
                    let face = self.faces.entry(number).or_default();
                    let name = String::from_utf8_lossy(name);
                    face.symbols =
                        face.symbols.or(SymbolFont::named(name.trim_end_matches([';', ' '])));
                }
                _ => {}
            }
        }
    }

    /// A paragraph repeats all that its style says, apart from what the style's name does.
    pub fn add_styles(&mut self, table: Tokens, coding: Coding) {
        for style in table.groups() {
            let Some(number) = style.number("s") else { continue };
            let mut role = Role::default();
            style
                .number("outlinelevel")
                .into_iter()
                .for_each(|level| role.set_outline_level(level as u8));
            let name = own_text(style, coding);
            self.roles.insert(
                number,
                name.split([';', ',']).next().and_then(Role::of_style).unwrap_or(role),
            );
        }
    }

    pub fn add_lists(&mut self, table: Tokens, coding: Coding) {
        for definition in table.groups_named("list") {
            let id = definition.number("listid").unwrap_or_default();
            let mut list = List::new(id.cast_unsigned());
            for (depth, own) in definition.groups_named("listlevel").enumerate() {
                list.define(depth, level(own, coding));
            }
            self.lists.insert(id, list);
        }
    }

    pub fn add_list_instances(&mut self, table: Tokens, coding: Coding) {
        for instance in table.groups_named("listoverride") {
            let list = instance.number("listid").and_then(|id| self.lists.get(&id));
            let (Some(mut list), Some(number)) = (list.cloned(), instance.number("ls")) else {
                continue;
            };
            for (depth, change) in instance.groups_named("lfolevel").enumerate() {
                let own =
                    change.clone().groups_named("listlevel").next().map(|own| level(own, coding));
                let start = change
                    .number("levelstartat")
                    .map(i32::cast_unsigned)
                    .or(own.as_ref().map(|own| own.start));
                own.into_iter().for_each(|own| list.define(depth, own));
                if let (Some(_), Some(start)) = (change.number("listoverridestartat"), start) {
                    list.start_at(depth, start);
                }
            }
            self.numbering.lists.insert(number.cast_unsigned(), list);
        }
    }
}

fn level(level: Tokens, coding: Coding) -> Level {
    let text = level.clone().groups_named("leveltext").next().map(|text| own_text(text, coding));
    let text = text.unwrap_or_default();
    // The text starts with its length.
    let pattern = text.strip_suffix(';').unwrap_or(&text).chars().skip(1).collect();
    Level {
        numeral: Numeral::coded(level.number("levelnfc").unwrap_or_default() as u8),
        start: level.number("levelstartat").unwrap_or(1).max(0).cast_unsigned(),
        pattern,
        restarted_by: (level.number("levelnorestart") == Some(1)).then_some(0),
        is_legal: level.number("levellegal") == Some(1),
    }
}
