//! Follows the instructions that place and show text.

use std::rc::Rc;

use lorebase_document::Failure;
use pdf_oxide::content::{Matrix, Operator, TextElement};

use super::{Interpreter, MOST_GLYPHS, State, too_complex};
use crate::pdf::drawing::{Glyph, Style, UNKNOWN, plain_text};
use crate::pdf::font::Font;
use crate::pdf::geometry::{apply, levelling};

/// Where the next glyph goes, and where its line began.
#[derive(Default)]
pub(super) struct Cursor {
    glyph: Matrix,
    line: Matrix,
}

impl Cursor {
    fn at(line: Matrix) -> Self {
        Self { glyph: line, line }
    }

    fn next_line(&mut self, x: f32, y: f32) {
        *self = Self::at(Matrix::translation(x, y).multiply(&self.line));
    }

    fn advance(&mut self, distance: f32, state: &State) {
        let vertical = state.font.as_ref().is_some_and(|font| font.is_vertical());
        let step = if vertical { (0.0, distance) } else { (distance * state.stretch, 0.0) };
        (self.glyph.e, self.glyph.f) = apply(&self.glyph, step);
    }
}

impl Interpreter<'_> {
    pub(super) fn follow_text(
        &mut self,
        operator: &Operator,
        state: &mut State,
        cursor: &mut Cursor,
    ) -> Result<(), Failure> {
        match *operator {
            Operator::BeginText => *cursor = Cursor::default(),
            Operator::Tm { a, b, c, d, e, f } => *cursor = Cursor::at(Matrix { a, b, c, d, e, f }),
            Operator::Td { tx, ty } => cursor.next_line(tx, ty),
            Operator::TD { tx, ty } => {
                state.leading = -ty;
                cursor.next_line(tx, ty);
            }
            Operator::TStar => cursor.next_line(0.0, -state.leading),
            Operator::Tc { char_space } => state.character_spacing = char_space,
            Operator::Tw { word_space } => state.word_spacing = word_space,
            Operator::Tz { scale } => state.stretch = scale / 100.0,
            Operator::TL { leading } => state.leading = leading,
            Operator::Ts { rise } => state.rise = rise,
            Operator::Tr { render } => state.render_mode = render,
            Operator::Tj { ref text } => self.show(text, state, cursor)?,
            Operator::Quote { ref text } | Operator::DoubleQuote { ref text, .. } => {
                if let Operator::DoubleQuote { word_space, char_space, .. } = *operator {
                    (state.word_spacing, state.character_spacing) = (word_space, char_space);
                }
                cursor.next_line(0.0, -state.leading);
                self.show(text, state, cursor)?;
            }
            Operator::TJ { ref array } => {
                for element in array {
                    match element {
                        TextElement::String(text) => self.show(text, state, cursor)?,
                        TextElement::Offset(offset) => {
                            cursor.advance(-offset / 1000.0 * state.size, state)
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn show(
        &mut self,
        mut string: &[u8],
        state: &State,
        cursor: &mut Cursor,
    ) -> Result<(), Failure> {
        if self.drawing.glyphs.len() + string.len() > MOST_GLYPHS {
            return Err(too_complex());
        }
        let Some(font) = &state.font else {
            self.drawing.damaged |= !string.trim_ascii().is_empty();
            return Ok(());
        };
        let model = model(font, state, cursor);
        let is_shown = self.hidden_marks == 0 && state.clip.is_open();
        let visible = state.clip.bounds.grown(0.4 * model.size, 0.4 * model.size);
        let mut code_before: &[u8] = &[];
        while !string.is_empty() {
            let code;
            (code, string) = string.split_at(font.code_length(string));
            let symbol = font.symbol(code);
            let width = if font.is_vertical() { 1.0 } else { symbol.width };
            let origin = apply(&state.to_page, apply(&cursor.glyph, (0.0, state.rise)));
            // One unknown glyph over and over is a row of dots, not lost text.
            let is_leader = code == std::mem::replace(&mut code_before, code)
                && symbol.text.starts_with(UNKNOWN);
            let glyph = Glyph { origin, width: model.width * width, ..model };
            if is_shown && visible.contains(glyph.centre()) && !is_leader {
                self.drawing.write(&symbol.text, glyph);
            }
            let spacing =
                state.character_spacing + if code == b" " { state.word_spacing } else { 0.0 };
            cursor.advance(
                if font.is_vertical() { -width } else { width } * state.size + spacing,
                state,
            );
        }
        Ok(())
    }

    /// Applies `ActualText`, by which a file says what the glyphs from `start` on really are.
    pub(super) fn replace_glyphs(&mut self, start: usize, text: &str) {
        let text = plain_text(text);
        let Some(glyphs @ [first, ..]) = self.drawing.glyphs.get(start..) else { return };
        let (first, last) = (*first, glyphs[glyphs.len() - 1]);
        let (x, y) = apply(
            &levelling(first.angle),
            (last.origin.0 - first.origin.0, last.origin.1 - first.origin.1),
        );
        if y.abs() < first.size / 2.0 && x >= 0.0 && !text.is_empty() && !text.contains(UNKNOWN) {
            self.drawing.glyphs.truncate(start);
            self.drawing.write(&text, Glyph { width: x + last.width, ..first });
        }
    }
}

/// What the glyphs of one string have in common.
fn model(font: &Rc<Font>, state: &State, cursor: &Cursor) -> Glyph {
    let em_square = match font.is_vertical() {
        true => Matrix { a: 0.0, b: -state.size, c: state.size, d: 0.0, e: 0.0, f: 0.0 },
        false => Matrix::scaling(state.size * state.stretch, state.size * font.em),
    };
    let inks = &state.inks;
    let (ink, colour) = match state.render_mode {
        1 | 5 => (inks.stroke, inks.shown(inks.stroke)),
        2 | 6 if inks.fill.opacity == 0.0 => (inks.stroke, inks.shown(inks.stroke)),
        2 | 6 if inks.fill.colour != inks.stroke.colour => (inks.fill, None),
        // Whatever is painted next shows through the glyphs.
        7 => (inks.fill, None),
        _ => (inks.fill, inks.shown(inks.fill)),
    };
    Glyph {
        // Chinese fonts seldom have a bold face, so bold is made by tracing the outline as well.
        style: Style { bold: font.style.bold || state.render_mode == 2, ..font.style },
        font: Rc::as_ptr(font).addr(),
        colour,
        pale: ink.is_pale(),
        invisible: state.render_mode == 3 || ink.opacity < 0.02,
        ..Glyph::at(&em_square.multiply(&cursor.glyph).multiply(&state.to_page))
    }
}
