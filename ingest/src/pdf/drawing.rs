//! What is drawn on a page, in the order of drawing.

use pdf_oxide::content::Matrix;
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
    /// The size of the picture with the most pixels, and its dots per inch as placed.
    pub most_pixels: u64,
    pub dpi: f32,
    /// Curves in filled shapes. Text that was turned into outlines has thousands.
    pub curves: usize,
    /// Whether a part of the page is lost.
    pub damaged: bool,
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
    /// Invisible text is what an earlier OCR laid over a scan.
    pub invisible: bool,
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
            invisible: false,
        }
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
