//! What stands inside a paragraph.

use roxmltree::Node;

use super::Reader;
use super::styles::number;
use crate::marked;
use crate::office::flow::{Font, Item, Story};
use crate::office::symbols::{self, SymbolFont};
use crate::office::xml::{self, child, children, descendant, elements, is_on, name};
use crate::office::{drawing, math};

impl Reader<'_, '_> {
    pub(super) fn inline(&mut self, node: Node, font: Font, story: &mut Story) {
        match name(node) {
            "r" => self.content(node, self.styles.font(font, child(node, "rPr")), story),
            "del" | "moveFrom" => self.content(node, Font { is_deleted: true, ..font }, story),
            "t" | "delText" => story.text(&text(node), font),
            "tab" | "ptab" => story.sign("\t", font),
            "br" | "cr" => story.sign("\n", font),
            "noBreakHyphen" => story.text("-", Font { symbols: None, ..font }),
            "sym" => story.text(&symbol(node), Font { symbols: None, ..font }),
            "pgNum" => story.page_number("", font),
            "oMath" | "oMathPara" => story.sign(&math::from_office(node), font),
            "instrText" => story.instruction(node.text().unwrap_or_default(), font),
            "fldChar" => field_mark(node, font, story),
            "fldSimple" => {
                story.begin_field();
                story.instruction(node.attribute("instr").unwrap_or_default(), font);
                story.begin_result();
                self.content(node, font, story);
                story.end_field(font);
            }
            "sdt" if let Some(is_set) = ticked_control(node) => {
                let properties =
                    child(node, "sdtContent").and_then(|found| descendant(found, "rPr"));
                story.sign(&marked::tick(is_set).to_string(), self.styles.font(font, properties));
            }
            "footnoteReference" => self.note("footnote", node, font, story),
            "endnoteReference" => self.note("endnote", node, font, story),
            "commentReference" => {
                let comment = node.attribute("id").and_then(|id| self.aside("comment", id));
                comment
                    .into_iter()
                    .for_each(|(author, items)| story.attach(Item::Comment(author, items)));
            }
            "drawing" | "pict" | "object" if font.is_hidden || font.is_deleted => {}
            "drawing" | "pict" | "object" => self.drawing(node, story),
            "AlternateContent" => {
                alternative(node).into_iter().for_each(|chosen| self.content(chosen, font, story))
            }
            // A phonetic guide would split the word that it stands over.
            "rt" => {}
            properties if properties.ends_with("Pr") => {}
            _ => self.content(node, font, story),
        }
    }

    fn note(&mut self, kind: &'static str, reference: Node, font: Font, story: &mut Story) {
        let Some(id) = reference.attribute("id").filter(|_| !font.is_left_out()) else { return };
        let items = self.aside(kind, id).map(|(_, items)| items);
        let (key, next) = ((kind, id.to_owned()), self.note_numbers.len() + 1);
        if items.is_some() || self.note_numbers.contains_key(&key) {
            story.note(
                *self.note_numbers.entry(key).or_insert(next),
                items.unwrap_or_default(),
                font,
            );
        }
    }

    fn drawing(&mut self, parent: Node, story: &mut Story) {
        for node in elements(parent) {
            match name(node) {
                "txbxContent" => story.attach(Item::Frame(self.story(node, story.inner()))),
                "txBody" => story.attach(Item::Frame(drawing::paragraphs(node))),
                // WordArt, which is also what a watermark is.
                "textpath" => story
                    .attach(Item::Frame(Vec::from_iter(node.attribute("string").map(Item::plain)))),
                "AlternateContent" => {
                    alternative(node).into_iter().for_each(|chosen| self.drawing(chosen, story))
                }
                _ => match drawing::linked(node, &self.relations, &mut self.package) {
                    Some(item) => story.attach(item),
                    None => self.drawing(node, story),
                },
            }
        }
    }
}

/// A line break in the XML is a space on the page.
fn text(node: Node) -> String {
    node.text().unwrap_or_default().replace('\n', " ")
}

fn symbol(node: Node) -> String {
    let code = node.attribute("char").and_then(|code| u32::from_str_radix(code, 16).ok());
    let face = node.attribute("font").unwrap_or_default();
    match (code.unwrap_or(0), SymbolFont::named(face)) {
        // In an ordinary font, such as `(normal text)`, the private code is that of Latin-1.
        (code @ 0xF020..=0xF0FF, None) if face.starts_with('(') => {
            symbols::inserted(code & 0xFF, None)
        }
        (code, font) => symbols::inserted(code, font),
    }
}

/// Each shape is stored twice. The newer form is read unless it is of a kind without text or picture.
fn alternative<'a, 'x>(node: Node<'a, 'x>) -> Option<Node<'a, 'x>> {
    let is_known = |choice: &Node| {
        let known = ["wps", "wpg", "wpc", "w14", "a14", "wp14", "v"];
        choice
            .attribute("Requires")
            .unwrap_or_default()
            .split(' ')
            .all(|prefix| known.contains(&prefix))
    };
    children(node, "Choice").find(is_known).or(child(node, "Fallback")).or(child(node, "Choice"))
}

/// The state of a content control that is a check box within a paragraph.
fn ticked_control(control: Node) -> Option<bool> {
    let state = child(child(child(control, "sdtPr")?, "checkbox")?, "checked");
    let content = child(control, "sdtContent")?;
    let is_only_the_box =
        child(content, "r").is_some() && xml::text(content).trim().chars().count() < 2;
    is_only_the_box.then(|| state.is_some_and(is_on))
}

fn field_mark(mark: Node, font: Font, story: &mut Story) {
    match mark.attribute("fldCharType") {
        Some("begin") => {
            story.begin_field();
            story.fill_field(child(mark, "ffData").and_then(form_value));
        }
        Some("separate") => story.begin_result(),
        Some("end") => story.end_field(font),
        _ => {}
    }
}

fn form_value(form: Node) -> Option<String> {
    if let Some(check) = child(form, "checkBox") {
        let state = child(check, "checked").or(child(check, "default"));
        return Some(marked::tick(state.is_some_and(is_on)).to_string());
    }
    let list = child(form, "ddList")?;
    let chosen = number(list, "result").or(number(list, "default")).unwrap_or(0);
    children(list, "listEntry").nth(chosen)?.attribute("val").map(str::to_owned)
}
