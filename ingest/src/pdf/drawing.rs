//! What is drawn on a page, in the order of drawing.

use pdf_oxide::content::Matrix;
use pdf_oxide::object::ObjectRef;
use unicode_normalization::UnicodeNormalization;

use super::geometry::Rect;

/// Stands for a glyph whose meaning the file does not give.
pub(crate) const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

#[derive(Default)]
pub(crate) struct Drawing {
    pub bounds: Rect,
    /// Degrees by which a viewer turns the page clockwise.
    pub rotation: i16,
    pub glyphs: Vec<Glyph>,
    /// Horizontal and vertical lines.
    pub rules: Vec<Rect>,
    pub pictures: Vec<Rect>,
    /// Everything but text.
    pub paints: Vec<Paint>,
    /// Reviewers' comments as they are to be read, each with the place that it is on.
    pub comments: Vec<(Rect, String)>,
    /// The size of the picture with the most pixels, and its dots per inch as placed.
    pub most_pixels: u64,
    pub dpi: f32,
    /// Curves in filled shapes. Text that was turned into outlines has thousands.
    pub curves: usize,
    /// How often painting was clipped, which is most of the work of drawing a page.
    pub clips: usize,
    /// Whether a part of the page is lost.
    pub damaged: bool,
}

/// Red, green and blue.
pub(crate) type Colour = [u8; 3];

pub(crate) const PAPER: Colour = [255; 3];

/// Whether a reader can hardly tell two colours apart.
pub(super) fn look_alike(one: Colour, other: Colour) -> bool {
    one.into_iter().zip(other).all(|(one, other)| one.abs_diff(other) <= 8)
}

pub(crate) struct Paint {
    pub rect: Rect,
    /// `None` where it has several, or is not known.
    pub colour: Option<Colour>,
    pub surface: Surface,
    /// How many glyphs were drawn before it.
    pub glyphs_under: usize,
}

pub(crate) enum Surface {
    /// Hides all of its rectangle.
    Solid,
    /// Colours a part of its rectangle, or lets what is under it show through.
    Shape,
    /// A shape with so many curves that it may be lettering.
    Tracery,
    /// Lines with nothing between them.
    Outline,
    /// A small picture may stand in the instructions, and has no object then.
    Picture(Option<Box<Image>>),
    /// A reviewer's mark that strikes out the text under it.
    Deletion,
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub id: ObjectRef,
    /// Takes the unit square to the page.
    pub to_page: Matrix,
    /// The same for copies of one picture.
    pub fingerprint: u64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Glyph {
    pub character: char,
    /// Where it starts on its baseline.
    pub origin: (f32, f32),
    /// The direction of writing, in degrees clockwise from left-to-right.
    pub angle: i16,
    pub width: f32,
    pub size: f32,
    pub style: Style,
    /// Tells the fonts of a page apart.
    pub font: usize,
    /// `None` where it has several, or is not known.
    pub colour: Option<Colour>,
    pub pale: bool,
    /// Such as the text that an earlier OCR laid over a scan.
    pub invisible: bool,
    pub struck: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Style {
    pub bold: bool,
    pub monospaced: bool,
}

impl Glyph {
    /// A space one em wide, at the origin of a matrix that takes the em square to the page.
    pub fn at(matrix: &Matrix) -> Self {
        let width = matrix.a.hypot(matrix.b);
        let degrees = matrix.b.atan2(matrix.a).to_degrees();
        // The text layer of a crooked scan is a few degrees off.
        let square = (degrees / 90.0).round() * 90.0;
        let angle = if (degrees - square).abs() < 8.0 { square } else { degrees.round() };
        Self {
            character: ' ',
            origin: (matrix.e, matrix.f),
            angle: (angle as i16).rem_euclid(360),
            width,
            size: (matrix.a * matrix.d - matrix.b * matrix.c).abs() / width,
            style: Style::default(),
            font: 0,
            colour: None,
            pale: false,
            invisible: false,
            struck: false,
        }
    }

    /// The middle of a small letter.
    pub fn centre(&self) -> (f32, f32) {
        let (along, down) = (self.width / 2.0, -0.3 * self.size);
        let (sin, cos) = match self.angle {
            0 => (0.0, 1.0),
            angle => f32::from(angle).to_radians().sin_cos(),
        };
        (self.origin.0 + along * cos - down * sin, self.origin.1 + along * sin + down * cos)
    }
}

impl Drawing {
    pub fn known_glyphs(&self) -> usize {
        self.glyphs.iter().filter(|glyph| !matches!(glyph.character, ' ' | UNKNOWN)).count()
    }

    /// The share of the page that pictures cover.
    pub fn pictured_share(&self) -> f32 {
        self.pictures.iter().map(|picture| picture.area()).sum::<f32>() / self.bounds.area()
    }

    pub fn paint(&mut self, rect: Rect, colour: Option<Colour>, surface: Surface) {
        if rect.area() > 0.0 {
            self.paints.push(Paint { rect, colour, surface, glyphs_under: self.glyphs.len() });
        }
    }

    /// Whether it has as many curves as a page of text that was turned into outlines.
    pub fn is_outlined(&self) -> bool {
        self.curves > 300
    }

    /// Adds the characters that one glyph stands for, sharing its width among them.
    pub fn write(&mut self, text: &str, mut glyph: Glyph) {
        if !(glyph.size > 0.0
            && (glyph.size + glyph.width + glyph.origin.0 + glyph.origin.1).is_finite())
        {
            return;
        }
        glyph.width /= text.chars().count() as f32;
        for (index, character) in text.chars().enumerate() {
            if index > 0 {
                let (sin, cos) = f32::from(glyph.angle).to_radians().sin_cos();
                glyph.origin =
                    (glyph.origin.0 + cos * glyph.width, glyph.origin.1 + sin * glyph.width);
            }
            self.glyphs.push(Glyph { character, ..glyph });
        }
    }
}

/// Replaces what is only a matter of typesetting, such as ligatures, with the characters that people type.
pub(crate) fn plain_text(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '\u{FB00}'..='\u{FB06}'
            | '\u{2E80}'..='\u{2FDF}'
            | '\u{F900}'..='\u{FAFF}'
            | '\u{FE10}'..='\u{FE19}' => {
                plain.extend(character.nfkc());
            }
            '\u{AD}' | '\u{2010}' | '\u{2011}' => plain.push('-'),
            // The bullets of Symbol and Wingdings, which Word maps to private use.
            '\u{F0B7}' | '\u{F0A7}' | '\u{F0A8}' | '\u{F0B2}' | '\u{F0D8}' | '\u{F0FC}' => {
                plain.push('•')
            }
            '\u{F06C}' | '\u{F06E}' | '\u{F075}' | '\u{F076}' => plain.push('•'),
            '\u{200B}' | '\u{FEFF}' => {}
            _ if character.is_whitespace() => plain.push(' '),
            '\u{E000}'..='\u{F8FF}' | '\u{FFFE}' | '\u{FFFF}' | '\u{F0000}'.. => {
                plain.push(UNKNOWN)
            }
            _ if character.is_control() => plain.push(UNKNOWN),
            _ => plain.push(character),
        }
    }
    plain
}
