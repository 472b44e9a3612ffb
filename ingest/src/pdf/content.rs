//! Follows a page's drawing instructions once, noting glyphs, rules and pictures.
//!
//! `pdf_oxide` parses the instructions and the fonts. Its own extractors are not used, because each of them reads the
//! page again: one for text, one for rules and one for pictures.

use std::collections::HashMap;
use std::rc::Rc;

use lorebase_document::{Failure, FailureCode};
use pdf_oxide::content::parser::set_max_ops_per_stream;
use pdf_oxide::content::{Matrix, Operator, TextElement, parse_content_stream};
use pdf_oxide::object::{Object, ObjectRef};

use super::drawing::{Drawing, Glyph, Style, UNKNOWN, plain_text};
use super::file::{File, PageObject, entry, number};
use super::font::Font;
use super::geometry::{FLIP, Rect, apply, levelling};
use super::path::{Path, is_thin};

const MOST_INSTRUCTIONS: usize = 5_000_000;
const MOST_GLYPHS: usize = 2_000_000;
const DEEPEST_FORM: usize = 24;
const CACHED_FONTS: usize = 256;
const CACHED_INSTRUCTIONS: usize = 200_000;

/// Reads the pages of one file, which share fonts and forms.
pub(super) struct Interpreter<'a> {
    file: &'a File,
    fonts: HashMap<ObjectRef, Option<Rc<Font>>>,
    forms: HashMap<ObjectRef, Rc<Instructions>>,
    cached_instructions: usize,
    drawing: Drawing,
    open_forms: Vec<ObjectRef>,
    instructions_followed: usize,
}

struct Instructions {
    operators: Vec<Operator>,
    whole: bool,
}

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State {
    to_page: Matrix,
    visible: Rect,
    font: Option<Rc<Font>>,
    size: f32,
    character_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
    render_mode: u8,
}

/// Where the next glyph goes, and where its line began.
#[derive(Default)]
struct Cursor {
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

impl<'a> Interpreter<'a> {
    pub fn new(file: &'a File) -> Self {
        // The parser drops the rest of a page at its own limit without an error, so ours must be met first.
        set_max_ops_per_stream(Some(MOST_INSTRUCTIONS + 1));
        Self {
            file,
            fonts: HashMap::new(),
            forms: HashMap::new(),
            cached_instructions: 0,
            drawing: Drawing::default(),
            open_forms: Vec::new(),
            instructions_followed: 0,
        }
    }

    pub fn draw(&mut self, page: &PageObject) -> Result<Drawing, Failure> {
        if self.fonts.len() > CACHED_FONTS {
            self.fonts.clear();
        }
        if self.cached_instructions > CACHED_INSTRUCTIONS {
            self.forms.clear();
            self.cached_instructions = 0;
        }
        self.open_forms.clear();
        self.instructions_followed = 0;
        let a4 = Rect::between((0.0, 0.0), (595.0, -842.0));
        self.drawing = Drawing {
            bounds: page.bounds().unwrap_or(a4),
            rotation: page.rotation,
            ..Drawing::default()
        };
        let state = State {
            to_page: FLIP,
            visible: page.bounds().unwrap_or(a4.grown(1e6, 1e6)),
            font: None,
            size: 0.0,
            character_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
            render_mode: 0,
        };
        if let Some(contents) =
            entry(&page.dictionary, "Contents").filter(|contents| !contents.is_null())
        {
            let resolved = self.file.resolve(contents);
            let instructions = self
                .parse(resolved.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice))?;
            self.follow(&instructions, &page.resources, state.clone())?;
        }
        for annotation in self.file.get(&page.dictionary, "Annots").as_array().into_iter().flatten()
        {
            self.draw_annotation(&self.file.resolve(annotation), &page.resources, &state)?;
        }
        Ok(std::mem::take(&mut self.drawing))
    }

    fn parse(&self, streams: &[Object]) -> Result<Instructions, Failure> {
        let (mut bytes, mut whole) = (Vec::new(), true);
        for stream in streams {
            let mut part = self.file.unpack(stream)?;
            whole &= part.whole;
            while part.bytes.pop_if(|padding| *padding == 0).is_some() {}
            bytes.append(&mut part.bytes);
            bytes.push(b'\n');
        }
        // The parser stops without a word where it meets too many errors. An operator of our own shows if it got through.
        const END: &str = "end";
        bytes.extend(END.as_bytes());
        let operators = parse_content_stream(&bytes).unwrap_or_default();
        whole &= matches!(operators.last(), Some(Operator::Other { name, .. }) if name == END);
        Ok(Instructions { operators, whole })
    }

    fn follow(
        &mut self,
        instructions: &Instructions,
        resources: &Object,
        mut state: State,
    ) -> Result<(), Failure> {
        self.drawing.damaged |= !instructions.whole;
        self.instructions_followed += instructions.operators.len();
        if self.instructions_followed > MOST_INSTRUCTIONS {
            return Err(too_complex());
        }
        let (font_names, object_names) =
            (self.file.get(resources, "Font"), self.file.get(resources, "XObject"));
        let mut fonts: HashMap<&str, Option<Rc<Font>>> = HashMap::new();
        let (mut saved, mut marks) = (Vec::new(), Vec::new());
        let (mut cursor, mut path) = (Cursor::default(), Path::default());
        for operator in &instructions.operators {
            match *operator {
                Operator::SaveState => saved.push(state.clone()),
                Operator::RestoreState => state = saved.pop().unwrap_or(state),
                Operator::Cm { a, b, c, d, e, f } => {
                    state.to_page = Matrix { a, b, c, d, e, f }.multiply(&state.to_page);
                }
                Operator::Tf { ref font, size } => {
                    state.font = fonts
                        .entry(font)
                        .or_insert_with(|| self.font(entry(&font_names, font)?))
                        .clone();
                    state.size = size;
                }
                Operator::Do { ref name } => match entry(&object_names, name) {
                    Some(object) => self.draw_object(object, resources, &state)?,
                    None => self.drawing.damaged |= object_names.is_null(),
                },
                Operator::InlineImage { .. } => self.draw_picture(&state),
                Operator::BeginMarkedContent { .. } => marks.push(None),
                Operator::BeginMarkedContentDict { ref properties, .. } => {
                    let text = entry(properties, "ActualText")
                        .and_then(|_| self.file.text(properties, "ActualText"));
                    marks.push(text.map(|text| (self.drawing.glyphs.len(), text)));
                }
                Operator::EndMarkedContent => {
                    if let Some((start, text)) = marks.pop().flatten() {
                        self.replace_glyphs(start, &text);
                    }
                }
                _ => {
                    path.follow(operator, &state.to_page, &mut self.drawing);
                    self.follow_text(operator, &mut state, &mut cursor)?;
                }
            }
        }
        Ok(())
    }

    fn follow_text(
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

    fn font(&mut self, reference: &Object) -> Option<Rc<Font>> {
        let load = || Font::load(self.file, &self.file.resolve(reference)).map(Rc::new);
        match reference.as_reference() {
            Some(id) => self.fonts.entry(id).or_insert_with(load).clone(),
            None => load(),
        }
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
        let em_square = match font.is_vertical() {
            true => Matrix { a: 0.0, b: -state.size, c: state.size, d: 0.0, e: 0.0, f: 0.0 },
            false => Matrix::scaling(state.size * state.stretch, state.size * font.em),
        };
        let model = Glyph {
            // Chinese fonts seldom have a bold face, so bold is made by tracing the outline as well.
            style: Style { bold: font.style.bold || state.render_mode == 2, ..font.style },
            font: Rc::as_ptr(font).addr(),
            invisible: state.render_mode == 3,
            ..Glyph::at(&em_square.multiply(&cursor.glyph).multiply(&state.to_page))
        };
        let visible = state.visible.grown(model.size, model.size);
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
            if visible.contains(origin) && !is_leader {
                self.drawing
                    .write(&symbol.text, Glyph { origin, width: model.width * width, ..model });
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
    fn replace_glyphs(&mut self, start: usize, text: &str) {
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

    fn draw_picture(&mut self, state: &State) {
        let placed = Rect::between((0.0, 0.0), (1.0, 1.0))
            .transformed(&state.to_page)
            .intersection(state.visible);
        if placed.area() > 0.0 {
            self.drawing.pictures.push(placed);
            // Some typesetters draw each rule as a picture.
            self.drawing.rules.extend(is_thin(placed).then_some(placed));
        }
    }

    fn draw_object(
        &mut self,
        reference: &Object,
        resources: &Object,
        state: &State,
    ) -> Result<(), Failure> {
        let object = self.file.resolve(reference);
        match (self.file.get(&object, "Subtype").as_name(), reference.as_reference()) {
            (Some("Image"), _) => {
                let side = |key| number(&self.file.get(&object, key)).unwrap_or(0.0);
                let pixels = side("Width") * side("Height");
                if pixels as u64 > self.drawing.most_pixels {
                    self.drawing.most_pixels = pixels as u64;
                    self.drawing.dpi = 72.0 * (pixels / state.to_page.determinant().abs()).sqrt();
                }
                self.draw_picture(state);
            }
            (Some("PS"), _) => {}
            (_, Some(id)) if self.open_forms.contains(&id) => {}
            (_, Some(id)) if self.open_forms.len() < DEEPEST_FORM => {
                let instructions = match self.forms.get(&id) {
                    Some(known) => known.clone(),
                    None => {
                        let parsed = Rc::new(self.parse(std::slice::from_ref(reference))?);
                        self.cached_instructions += parsed.operators.len();
                        self.forms.entry(id).or_insert(parsed).clone()
                    }
                };
                let to_page = self.form_matrix(&object).multiply(&state.to_page);
                let frame = self
                    .file
                    .rect(&object, "BBox")
                    .map_or(state.visible, |frame| frame.transformed(&to_page));
                let inner =
                    State { to_page, visible: state.visible.intersection(frame), ..state.clone() };
                let own = self.file.get(&object, "Resources");
                self.open_forms.push(id);
                self.follow(&instructions, if own.is_null() { resources } else { &own }, inner)?;
                self.open_forms.pop();
            }
            _ => self.drawing.damaged = true,
        }
        Ok(())
    }

    fn form_matrix(&self, form: &Object) -> Matrix {
        self.file.numbers(form, "Matrix").map_or(Matrix::identity(), |[a, b, c, d, e, f]| Matrix {
            a,
            b,
            c,
            d,
            e,
            f,
        })
    }

    /// Draws what was typed into a form's field or onto the page.
    fn draw_annotation(
        &mut self,
        annotation: &Object,
        resources: &Object,
        state: &State,
    ) -> Result<(), Failure> {
        const HIDDEN: i64 = 2 | 32;
        let file = self.file;
        if !matches!(file.get(annotation, "Subtype").as_name(), Some("Widget" | "FreeText"))
            || file.get(annotation, "F").as_integer().is_some_and(|flags| flags & HIDDEN != 0)
        {
            return Ok(());
        }
        let appearances = file.get(annotation, "AP");
        let Some(reference) = entry(&appearances, "N") else { return Ok(()) };
        let form = file.resolve(reference);
        let Some((frame, place)) = file.rect(&form, "BBox").zip(file.rect(annotation, "Rect"))
        else {
            return Ok(());
        };
        let frame = frame.transformed(&self.form_matrix(&form));
        let to_page = Matrix::translation(-frame.left, -frame.top)
            .multiply(&Matrix::scaling(
                place.width() / frame.width(),
                place.height() / frame.height(),
            ))
            .multiply(&Matrix::translation(place.left, place.top))
            .multiply(&FLIP);
        self.draw_object(reference, resources, &State { to_page, ..state.clone() })
    }
}

fn too_complex() -> Failure {
    let message = format!(
        "a page of the PDF has more than {MOST_INSTRUCTIONS} drawing instructions or {MOST_GLYPHS} characters; \
         remove that page or save it as a picture"
    );
    Failure::new(FailureCode::TooLarge, message)
}
