//! What was added to a page: the values in a form, stamps, and reviewers' marks and comments.

use std::rc::Rc;

use lorebase_document::Failure;
use lorebase_document::script::{is_cjk, one_line};
use pdf_oxide::content::Matrix;
use pdf_oxide::object::Object;
use pdf_oxide::optional_content::decode_pdf_text_string;

use super::{Interpreter, MOST_INSTRUCTIONS, State, too_complex};
use crate::marked;
use crate::pdf::drawing::{Glyph, Surface, plain_text};
use crate::pdf::file::{PageObject, entry, number};
use crate::pdf::geometry::{FLIP, Rect};

/// Of an annotation: hidden, or not shown on a screen.
const HIDDEN: i64 = 2 | 32;
/// Of a field.
const PASSWORD: i64 = 1 << 13;
const PUSH_BUTTON: i64 = 1 << 16;
const DROP_DOWN: i64 = 1 << 17;

const DEEPEST_FIELD: usize = 16;
/// In points, for values that the file leaves to the viewer to set.
const TYPE_SIZE: f32 = 10.0;

impl Interpreter<'_> {
    pub(super) fn draw_annotations(
        &mut self,
        page: &PageObject,
        state: &State,
    ) -> Result<(), Failure> {
        let file = self.file;
        for annotation in file.get(&page.dictionary, "Annots").as_array().into_iter().flatten() {
            let annotation = file.resolve(annotation);
            let Some(place) = file.rect(&annotation, "Rect") else { continue };
            let place = place.transformed(&FLIP);
            if file.get(&annotation, "F").as_integer().is_some_and(|flags| flags & HIDDEN != 0)
                || self.is_switched_off(entry(&annotation, "OC"))
            {
                continue;
            }
            let subtype = file.get(&annotation, "Subtype");
            let is_drawn = match subtype.as_name().unwrap_or_default() {
                "Widget" => !self.write_field(&annotation, place)?,
                "FreeText" if self.is_typed_in(&annotation) => true,
                "Link" | "Popup" => false,
                kind => {
                    self.mark_up(kind, &annotation, place)?;
                    matches!(kind, "Stamp" | "Square" | "Line")
                }
            };
            if is_drawn {
                self.draw_appearance(&annotation, place, &page.resources, state)?;
            }
        }
        Ok(())
    }

    /// Whether text on the page fills in a form, as opposed to being someone's remark.
    fn is_typed_in(&self, annotation: &Object) -> bool {
        let intent = self.file.get(annotation, "IT");
        let is_typewriter =
            intent.as_name().is_some_and(|name| name.eq_ignore_ascii_case("FreeTextTypeWriter"));
        entry(annotation, "AP").is_some()
            && (is_typewriter
                || entry(annotation, "T").is_none()
                || entry(annotation, "Contents").is_none())
    }

    fn mark_up(&mut self, kind: &str, annotation: &Object, place: Rect) -> Result<(), Failure> {
        let file = self.file;
        if kind == "StrikeOut" {
            let corners = file.get(annotation, "QuadPoints");
            let corners: Vec<f32> =
                corners.as_array().into_iter().flatten().filter_map(number).collect();
            self.spend(corners.len())?;
            let lines = corners.as_chunks::<8>().0.iter().filter_map(|line| {
                line.as_chunks().0.iter().map(|&[x, y]| Rect::at((x, -y))).reduce(Rect::union)
            });
            for line in lines.chain(corners.is_empty().then_some(place)) {
                self.drawing.paint(line, None, Surface::Deletion);
            }
        }
        // A filled box covers what is under it, even where the file leaves it to the viewer to draw.
        let is_opaque = number(&file.get(annotation, "CA")).is_none_or(|opacity| opacity >= 1.0);
        let is_filled =
            file.get(annotation, "IC").as_array().is_some_and(|colour| !colour.is_empty());
        if kind == "Square" && is_filled && is_opaque && entry(annotation, "AP").is_none() {
            self.drawing.paint(place, None, Surface::Solid);
        }
        let text = one_line(&file.text(annotation, "Contents").unwrap_or_default());
        // The other kind of reply only says who has ticked a comment off.
        if !text.is_empty() && entry(annotation, "StateModel").is_none() {
            let author = one_line(&file.text(annotation, "T").unwrap_or_default());
            self.spend(author.len() + text.len())?;
            self.drawing.comments.push((place, marked::comment(&author, &text)));
        }
        Ok(())
    }

    /// Many annotations may name one long string or list, so its parts count as instructions.
    fn spend(&mut self, parts: usize) -> Result<(), Failure> {
        self.instructions_followed += parts;
        if self.instructions_followed > MOST_INSTRUCTIONS { Err(too_complex()) } else { Ok(()) }
    }

    /// An entry of a field, which may stand in one of the fields that it is a part of.
    fn inherited(&self, field: &Object, key: &str) -> Rc<Object> {
        let parents = std::iter::successors(Some(self.file.get(field, "Parent")), |field| {
            entry(field, "Parent").map(|parent| self.file.resolve(parent))
        });
        let own = self.file.get(field, key);
        let mut values = parents.take(DEEPEST_FIELD).map(|parent| self.file.get(&parent, key));
        if own.is_null() { values.find(|value| !value.is_null()).unwrap_or(own) } else { own }
    }

    /// Writes a field's value where its appearance would not tell it, and says whether it did.
    fn write_field(&mut self, field: &Object, place: Rect) -> Result<bool, Failure> {
        let flags = self.inherited(field, "Ff").as_integer().unwrap_or(0);
        let has_appearance = entry(field, "AP").is_some();
        let value = match self.inherited(field, "FT").as_name() {
            Some("Btn") if flags & PUSH_BUTTON == 0 => {
                self.write_tick(self.is_ticked(field), place);
                return Ok(true);
            }
            // A list shows what was not chosen too.
            Some("Ch") if flags & DROP_DOWN == 0 || !has_appearance => self.choices(field),
            Some("Tx") if flags & PASSWORD == 0 && !has_appearance => {
                string(&self.inherited(field, "V")).unwrap_or_default()
            }
            _ => return Ok(false),
        };
        self.spend(value.len())?;
        let value = plain_text(&one_line(&value));
        let ems: f32 = value.chars().map(|c| if is_cjk(c) { 1.0 } else { 0.5 }).sum();
        let middle = place.top + place.height().min(2.0 * TYPE_SIZE) / 2.0;
        let glyph = upright(place.left + 2.0, middle, TYPE_SIZE);
        self.drawing.write(&value, Glyph { width: (ems * TYPE_SIZE).min(place.width()), ..glyph });
        Ok(true)
    }

    fn is_ticked(&self, button: &Object) -> bool {
        let (shown, value) = (self.file.get(button, "AS"), self.inherited(button, "V"));
        let appearances = self.file.get(&self.file.get(button, "AP"), "N");
        // The buttons of a group share one value, and each has an appearance only for its own.
        let is_own = |state: &&str| appearances.is_null() || entry(&appearances, state).is_some();
        shown.as_name().or(value.as_name()).filter(is_own).is_some_and(|state| state != "Off")
    }

    fn write_tick(&mut self, is_set: bool, place: Rect) {
        // The page may have an empty box printed under the button.
        if place.width() < 1.5 * place.height() {
            self.drawing.paint(place, None, Surface::Solid);
        }
        let glyph = upright(place.left, place.centre().1, TYPE_SIZE);
        let width = place.width().min(place.height());
        self.drawing.write(&marked::tick(is_set).to_string(), Glyph { width, ..glyph });
    }

    /// What is chosen in a list, by the names that the list shows.
    fn choices(&self, field: &Object) -> String {
        const MOST_CHOICES: usize = 100;
        let (value, options) = (self.inherited(field, "V"), self.inherited(field, "Opt"));
        let chosen = value.as_array().map_or(std::slice::from_ref(&*value), Vec::as_slice);
        let shown = |choice: &Object| {
            let mut pairs = options.as_array().into_iter().flatten().filter_map(Object::as_array);
            let pair = pairs.find(|pair| pair.first() == Some(choice));
            string(pair.and_then(|pair| pair.last()).unwrap_or(choice))
        };
        chosen.iter().take(MOST_CHOICES).filter_map(shown).collect::<Vec<_>>().join(", ")
    }

    fn draw_appearance(
        &mut self,
        annotation: &Object,
        place: Rect,
        resources: &Object,
        state: &State,
    ) -> Result<(), Failure> {
        let appearances = self.file.get(annotation, "AP");
        let Some(reference) = entry(&appearances, "N") else { return Ok(()) };
        let form = self.file.resolve(reference);
        let Some(frame) = self.file.rect(&form, "BBox") else { return Ok(()) };
        let frame = frame.transformed(&self.form_matrix(&form));
        let to_page = Matrix::translation(-frame.left, -frame.top)
            .multiply(&Matrix::scaling(
                place.width() / frame.width(),
                -place.height() / frame.height(),
            ))
            .multiply(&Matrix::translation(place.left, place.bottom));
        let mut state = State { to_page, ..state.clone() };
        state.inks.fill.opacity = number(&self.file.get(annotation, "CA")).unwrap_or(1.0);
        self.draw_object(reference, resources, &state)
    }
}

fn string(object: &Object) -> Option<String> {
    object.as_string().map(decode_pdf_text_string)
}

fn upright(left: f32, middle: f32, size: f32) -> Glyph {
    Glyph::at(&Matrix { a: size, b: 0.0, c: 0.0, d: -size, e: left, f: middle + 0.3 * size })
}
