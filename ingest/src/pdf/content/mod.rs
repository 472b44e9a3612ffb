//! Follows a page's drawing instructions once, noting glyphs, shapes and pictures.
//!
//! `pdf_oxide` parses the instructions and the fonts. Its own extractors are not used, because each of them reads the
//! page again: one for text, one for rules and one for pictures.

mod annotations;
mod ink;
mod path;
mod text;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

use lorebase_document::{Failure, FailureCode};
use pdf_oxide::content::parser::set_max_ops_per_stream;
use pdf_oxide::content::{Matrix, Operator, parse_content_stream};
use pdf_oxide::object::{Object, ObjectRef};
use pdf_oxide::optional_content::{annotation_is_excluded, compute_default_off_ocgs};
use rustc_hash::FxBuildHasher;

use super::drawing::{Drawing, Image, Surface};
use super::file::{File, PageObject, entry, number};
use super::font::Font;
use super::geometry::{FLIP, Rect};
use super::surviving;
use ink::Inks;
use path::{Clip, Path, is_thin};
use text::Cursor;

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
    /// The names of the layers that are switched off when the file is opened.
    hidden_layers: HashSet<String>,
    /// How many of the open stretches of marked content are on such a layer.
    hidden_marks: usize,
    drawing: Drawing,
    open_forms: Vec<ObjectRef>,
    instructions_followed: usize,
}

struct Instructions {
    operators: Vec<Operator>,
    whole: bool,
}

/// What the names in a stream of instructions stand for.
struct Resources {
    fonts: Rc<Object>,
    objects: Rc<Object>,
    spaces: Rc<Object>,
    settings: Rc<Object>,
    properties: Rc<Object>,
}

/// An open stretch of marked content.
#[derive(Default)]
struct Mark {
    is_hidden: bool,
    /// Its first glyph, and what the file says that its glyphs really are.
    actual_text: Option<(usize, String)>,
}

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State {
    to_page: Matrix,
    clip: Clip,
    inks: Inks,
    font: Option<Rc<Font>>,
    size: f32,
    character_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
    render_mode: u8,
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
            hidden_layers: surviving(|| compute_default_off_ocgs(&file.document))
                .unwrap_or_default(),
            hidden_marks: 0,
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
        (self.instructions_followed, self.hidden_marks) = (0, 0);
        let a4 = Rect::between((0.0, 0.0), (595.0, -842.0));
        self.drawing = Drawing {
            bounds: page.bounds().unwrap_or(a4),
            rotation: page.rotation,
            ..Drawing::default()
        };
        let state = State {
            to_page: FLIP,
            clip: Clip::to(page.bounds().unwrap_or(a4.grown(1e6, 1e6))),
            inks: Inks::default(),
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
        self.draw_annotations(page, &state)?;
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
        let [fonts, objects, spaces, settings, properties] =
            ["Font", "XObject", "ColorSpace", "ExtGState", "Properties"]
                .map(|kind| self.file.get(resources, kind));
        let named = Resources { fonts, objects, spaces, settings, properties };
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
                        .or_insert_with(|| self.font(entry(&named.fonts, font)?))
                        .clone();
                    state.size = size;
                }
                Operator::Do { ref name } => match entry(&named.objects, name) {
                    Some(object) => self.draw_object(object, resources, &state)?,
                    None => self.drawing.damaged |= named.objects.is_null(),
                },
                Operator::InlineImage { .. } => self.draw_picture(None, &state),
                Operator::BeginMarkedContent { .. } => marks.push(Mark::default()),
                Operator::BeginMarkedContentDict { ref tag, ref properties } => {
                    marks.push(self.open_mark(tag, properties, &named));
                }
                Operator::EndMarkedContent => self.close_mark(marks.pop().unwrap_or_default()),
                _ => {
                    state.inks.follow(operator, &named, self.file);
                    let drawing = (self.hidden_marks == 0).then_some(&mut self.drawing);
                    path.follow(operator, &mut state, drawing);
                    self.follow_text(operator, &mut state, &mut cursor)?;
                }
            }
        }
        self.hidden_marks -= marks.iter().filter(|mark| mark.is_hidden).count();
        Ok(())
    }

    fn open_mark(&mut self, tag: &str, properties: &Object, named: &Resources) -> Mark {
        let layer =
            properties.as_name().map_or(Some(properties), |name| entry(&named.properties, name));
        let is_hidden = tag == "OC" && self.is_switched_off(layer);
        self.hidden_marks += usize::from(is_hidden);
        let text =
            entry(properties, "ActualText").and_then(|_| self.file.text(properties, "ActualText"));
        Mark { is_hidden, actual_text: text.map(|text| (self.drawing.glyphs.len(), text)) }
    }

    fn close_mark(&mut self, mark: Mark) {
        self.hidden_marks -= usize::from(mark.is_hidden);
        if let Some((start, text)) = mark.actual_text {
            self.replace_glyphs(start, &text);
        }
    }

    fn is_switched_off(&self, layer: Option<&Object>) -> bool {
        layer.is_some_and(|layer| {
            annotation_is_excluded(layer, &self.file.document, &self.hidden_layers)
        })
    }

    fn font(&mut self, reference: &Object) -> Option<Rc<Font>> {
        let load = || Font::load(self.file, &self.file.resolve(reference)).map(Rc::new);
        match reference.as_reference() {
            Some(id) => self.fonts.entry(id).or_insert_with(load).clone(),
            None => load(),
        }
    }

    fn draw_picture(&mut self, image: Option<Image>, state: &State) {
        let placed = Rect::between((0.0, 0.0), (1.0, 1.0))
            .transformed(&state.to_page)
            .intersection(state.clip.bounds);
        if placed.area() > 0.0 && self.hidden_marks == 0 {
            self.drawing.paint(placed, None, Surface::Picture(image.map(Box::new)));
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
        let is_off = self.is_switched_off(entry(&object, "OC"));
        match (self.file.get(&object, "Subtype").as_name(), reference.as_reference()) {
            (Some("Image"), id) => {
                let side = |key| number(&self.file.get(&object, key)).unwrap_or(0.0);
                let pixels = side("Width") * side("Height");
                if pixels as u64 > self.drawing.most_pixels {
                    self.drawing.most_pixels = pixels as u64;
                    self.drawing.dpi = 72.0 * (pixels / state.to_page.determinant().abs()).sqrt();
                }
                // It still counts towards the limit, since a renderer may decode it.
                if !is_off {
                    let (to_page, fingerprint) = (state.to_page, fingerprint(&object));
                    self.draw_picture(id.map(|id| Image { id, to_page, fingerprint }), state);
                }
            }
            _ if is_off => {}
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
                let inner = self.inside(&object, state);
                let own = self.file.get(&object, "Resources");
                self.open_forms.push(id);
                self.follow(&instructions, if own.is_null() { resources } else { &own }, inner)?;
                self.open_forms.pop();
            }
            _ => self.drawing.damaged = true,
        }
        Ok(())
    }

    /// The state in which a form is drawn.
    fn inside(&self, form: &Object, outer: &State) -> State {
        let to_page = self.form_matrix(form).multiply(&outer.to_page);
        let mut inner = State { to_page, ..outer.clone() };
        if let Some(frame) = self.file.rect(form, "BBox") {
            inner.clip.narrow(frame.transformed(&to_page), true);
        }
        if entry(form, "Group").is_some() {
            inner.inks = outer.inks.in_group();
        }
        inner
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
}

/// Some programs store a logo anew for each page.
fn fingerprint(picture: &Object) -> u64 {
    let Object::Stream { data, .. } = picture else { return 0 };
    let middle = &data[data.len() / 2..];
    FxBuildHasher.hash_one((data.len(), &middle[..middle.len().min(256)]))
}

fn too_complex() -> Failure {
    let message = format!(
        "a page of the PDF has more than {MOST_INSTRUCTIONS} drawing instructions or {MOST_GLYPHS} characters; \
         remove that page or save it as a picture"
    );
    Failure::new(FailureCode::TooLarge, message)
}
