//! The colours that shapes and text are painted in, as far as they decide what can be seen.

use pdf_oxide::content::Operator;
use pdf_oxide::object::Object;

use super::Resources;
use crate::pdf::drawing::Colour;
use crate::pdf::file::{File, entry, number};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ink {
    /// `None` for a pattern, a spot colour and the like.
    pub colour: Option<Colour>,
    pub opacity: f32,
    /// Whether the colour space is grey, RGB or CMYK, which the number of components tells apart.
    is_plain: bool,
}

impl Ink {
    fn set(&mut self, components: &[f32]) {
        let shares = match *components {
            _ if !self.is_plain => None,
            [grey] => Some([grey; 3]),
            [red, green, blue] => Some([red, green, blue]),
            [c, m, y, k] => Some([c, m, y].map(|ink| (1.0 - ink) * (1.0 - k))),
            _ => None,
        };
        self.colour = shares.map(|shares| shares.map(|share| (share * 255.0) as u8));
    }

    fn set_plain(&mut self, components: &[f32]) {
        self.is_plain = true;
        self.set(components);
    }

    fn set_space(&mut self, name: &str, resources: &Resources, file: &File) {
        let space = entry(&resources.spaces, name).map(|space| file.resolve(space));
        let family = space.as_deref().and_then(|space| match space {
            Object::Array(parts) => parts.first()?.as_name(),
            other => other.as_name(),
        });
        self.is_plain = matches!(
            family.unwrap_or(name),
            "DeviceGray" | "DeviceRGB" | "DeviceCMYK" | "CalGray" | "CalRGB" | "ICCBased"
        );
        self.set(&[0.0]);
    }

    /// Whether it is faint on white paper, as watermarks are. White itself is for dark grounds.
    pub fn is_pale(self) -> bool {
        let [red, green, blue] = self.colour.unwrap_or_default().map(f32::from);
        let darkness = 1.0 - (0.3 * red + 0.6 * green + 0.1 * blue) / 255.0;
        darkness > 0.02 && darkness * self.opacity < 0.42
    }
}

#[derive(Clone, Copy)]
pub(super) struct Inks {
    pub fill: Ink,
    pub stroke: Ink,
    pub line_width: f32,
    has_blend_mode: bool,
    has_mask: bool,
    /// Whether an enclosing group lets what is under it show through.
    is_in_blend: bool,
}

impl Default for Inks {
    fn default() -> Self {
        let black = Ink { colour: Some([0; 3]), opacity: 1.0, is_plain: true };
        Self {
            fill: black,
            stroke: black,
            line_width: 1.0,
            has_blend_mode: false,
            has_mask: false,
            is_in_blend: false,
        }
    }
}

impl Inks {
    pub fn follow(&mut self, operator: &Operator, resources: &Resources, file: &File) {
        match *operator {
            Operator::SetFillGray { gray } => self.fill.set_plain(&[gray]),
            Operator::SetStrokeGray { gray } => self.stroke.set_plain(&[gray]),
            Operator::SetFillRgb { r, g, b } => self.fill.set_plain(&[r, g, b]),
            Operator::SetStrokeRgb { r, g, b } => self.stroke.set_plain(&[r, g, b]),
            Operator::SetFillCmyk { c, m, y, k } => self.fill.set_plain(&[c, m, y, k]),
            Operator::SetStrokeCmyk { c, m, y, k } => self.stroke.set_plain(&[c, m, y, k]),
            Operator::SetFillColorSpace { ref name } => self.fill.set_space(name, resources, file),
            Operator::SetStrokeColorSpace { ref name } => {
                self.stroke.set_space(name, resources, file)
            }
            Operator::SetFillColor { ref components }
            | Operator::SetFillColorN { ref components, .. } => self.fill.set(components),
            Operator::SetStrokeColor { ref components }
            | Operator::SetStrokeColorN { ref components, .. } => self.stroke.set(components),
            Operator::SetLineWidth { width } => self.line_width = width,
            Operator::SetExtGState { ref dict_name } => {
                if let Some(settings) = entry(&resources.settings, dict_name) {
                    self.apply(&file.resolve(settings), file);
                }
            }
            _ => {}
        }
    }

    fn apply(&mut self, settings: &Object, file: &File) {
        let given = |key| entry(settings, key).map(|value| file.resolve(value));
        let amount = |key| number(&*given(key)?);
        self.fill.opacity = amount("ca").unwrap_or(self.fill.opacity);
        self.stroke.opacity = amount("CA").unwrap_or(self.stroke.opacity);
        self.line_width = amount("LW").unwrap_or(self.line_width);
        if let Some(mode) = given("BM") {
            self.has_blend_mode = !matches!(mode.as_name(), Some("Normal" | "Compatible"));
        }
        if let Some(mask) = given("SMask") {
            self.has_mask = mask.as_name() != Some("None");
        }
    }

    /// What a transparency group starts with. It may set opacities of its own, but ours still apply to it.
    pub fn in_group(self) -> Self {
        Self { is_in_blend: !self.fill_is_opaque(), ..self }
    }

    /// The colour that `ink` leaves on the page, if that is sure.
    pub fn shown(&self, ink: Ink) -> Option<Colour> {
        ink.colour.filter(|_| !self.has_blend_mode)
    }

    pub fn fill_is_opaque(&self) -> bool {
        self.fill.opacity > 0.99 && !(self.has_blend_mode || self.has_mask || self.is_in_blend)
    }
}
