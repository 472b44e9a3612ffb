//! Places the characters of an OFD text object.

use std::collections::HashMap;

use lorebase_document::script::is_cjk;
use pdf_oxide::content::Matrix;
use roxmltree::Node;

use super::parts::{child, number};
use crate::pdf::drawing::{Drawing, Glyph, Style, plain_text};

/// Each stretch of the object's text, which may have a starting point of its own.
pub(super) fn codes<'a>(object: Node<'a, 'a>) -> impl Iterator<Item = (Node<'a, 'a>, &'a str)> {
    let codes = object.children().filter(|node| node.tag_name().name() == "TextCode");
    // A line break and what follows it only lay out the XML.
    let written = |text: &'a str| if text.contains('\n') { text.trim_ascii() } else { text };
    codes.filter_map(move |code| Some((code, written(code.text()?))))
}

pub(super) fn write(object: Node, font: Option<Node>, to_page: &Matrix, drawing: &mut Drawing) {
    let size = number(object, "Size").unwrap_or(3.5);
    let em = size * number(object, "HScale").unwrap_or(1.0);
    let of_font = |attribute| font.and_then(|font| font.attribute(attribute)).unwrap_or_default();
    let bold = number(object, "Weight").is_some_and(|weight| weight >= 600.0)
        || of_font("Bold") == "true"
        || of_font("FontName").contains("Bold");
    let style = Style { bold, monospaced: false };
    let (mut x, mut y) = (0.0, 0.0);
    for (code, text) in codes(object) {
        (x, y) = (number(code, "X").unwrap_or(x), number(code, "Y").unwrap_or(y));
        let (mut across, mut down) = (steps(code, "DeltaX"), steps(code, "DeltaY"));
        let (mut left, mut baseline) = (x, y);
        let has_spaces = text.contains(' ');
        let (ligatures, mut characters) = (ligatures(code), text.chars().enumerate());
        while let Some((index, character)) = characters.next() {
            let more = characters.by_ref().take(ligatures.get(&index).map_or(0, |count| count - 1));
            let letters: String = [character].into_iter().chain(more.map(|it| it.1)).collect();
            let drop = down.next().unwrap_or(0.0);
            let step = across.next().unwrap_or(if drop == 0.0 {
                usual_width(character) * em
            } else {
                0.0
            });
            let width = if ligatures.contains_key(&index) {
                step / em
            } else {
                width(character, step / em, has_spaces)
            };
            let square = Matrix { a: em, b: 0.0, c: 0.0, d: size, e: left, f: baseline };
            let glyph = Glyph::at(&square.multiply(to_page));
            let glyph = Glyph { width: glyph.width * width, style, ..glyph };
            if drawing.bounds.grown(glyph.size, glyph.size).contains(glyph.origin) {
                drawing.write(&plain_text(&letters), glyph);
            }
            (left, baseline) = (left + step, baseline + drop);
        }
    }
}

/// How many characters one glyph stands for, as in `fi`, by the place of the first.
fn ligatures(code: Node) -> HashMap<usize, usize> {
    let before = code.prev_siblings().skip(1).filter(Node::is_element);
    let ligature = |node: Node| {
        let count = node.attribute("CodeCount")?.parse().ok().filter(|it| (2..=3).contains(it))?;
        let is_one = child(node, "Glyphs")?.text()?.split_whitespace().count() == 1;
        is_one.then_some((node.attribute("CodePosition")?.parse().ok()?, count))
    };
    before.take_while(|node| node.tag_name().name() == "CGTransform").filter_map(ligature).collect()
}

/// The distances from each character to the next. `g 3 1.5` stands for three of 1.5.
fn steps<'a>(code: Node<'a, 'a>, attribute: &str) -> impl Iterator<Item = f32> + use<'a> {
    let mut words = code.attribute(attribute).unwrap_or_default().split_whitespace();
    let repeated = std::iter::from_fn(move || {
        let (count, step) = match words.next()? {
            "g" => (words.next()?.parse().ok()?, words.next()?),
            step => (1, step),
        };
        Some(std::iter::repeat_n(step.parse().ok()?, count))
    });
    repeated.flatten()
}

/// In ems. The fonts are mostly not in the file, so the `step` to the next character is the best
/// measure, unless it has room for a space. Some programs write no spaces but as such steps.
fn width(character: char, step: f32, has_spaces: bool) -> f32 {
    let is_typewritten = (step - 0.5).abs() < 0.012 || (step - 0.6).abs() < 0.012;
    let may_end_word = !has_spaces && !is_typewritten && matches!(character, 'a'..='z' | ',');
    let (usual, slack) = (usual_width(character), if may_end_word { 0.18 } else { 0.35 });
    if step > 0.0 && step < usual + slack { step } else { usual }
}

/// In ems. Too wide is better than too narrow, which would put a space into a word.
fn usual_width(character: char) -> f32 {
    match character {
        _ if is_cjk(character) || character > '\u{2000}' => 1.0,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.85,
        'f' | 'i' | 'j' | 'l' | 'r' | 't' | 'I' | '.' | ',' | ':' | ';' | '(' | ')' | '/' => 0.32,
        'a' | 'c' | 'e' | 's' | 'z' => 0.45,
        'A'..='Z' => 0.68,
        _ => 0.52,
    }
}
