//! The fonts that draw something else than the character that is stored.

use std::borrow::Cow;

/// Where Word moves the codes of such a font, in Unicode's private area.
const PRIVATE: std::ops::RangeInclusive<char> = '\u{F020}'..='\u{F0FF}';
/// Stands for a picture that has no meaning as text, so that its neighbours do not join.
const ORNAMENT: char = '•';

/// Each entry is a code, and what the font draws for it and for those that follow.
type Glyphs = &'static [(u8, &'static str)];

const SYMBOL: Glyphs = &[
    (0x21, "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
    (0x60, "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉"),
    (0xD0, "∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xF1, "⟩∫"),
];
const WINGDINGS: Glyphs = &[
    (0x21, "✏✂✁"),
    (0x28, "☎✆✉✉"),
    (0x43, "👍👎☜☞☝☟"),
    (0x4A, "☺😐☹💣☠"),
    (0x6C, "●❍■☐☐❑❒⬧⧫◆❖⬥☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐"),
    (0xAB, "★"),
    (0xD7, "◄➢▲▼"),
    (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
];
const WINGDINGS_2: Glyphs = &[
    (0x2A, "☐"),
    (0x4F, "✗✓☒☑☒☒"),
    (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x98, "●○○○○⊙◉"),
    (0xA2, "■☐☐"),
    (0xCD, "✗✗✗✗✗✗✗"),
    (0xEA, "★"),
    (0xF8, "※"),
];
const WINGDINGS_3: Glyphs = &[(0x21, "←→↑↓↖↗↙↘"), (0x66, "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷")];
const WEBDINGS: Glyphs = &[(0x33, "◀▶▲▼"), (0x61, "✓"), (0x63, "☐"), (0x67, "■"), (0x72, "✗")];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SymbolFont {
    Symbol,
    Wingdings,
    Wingdings2,
    Wingdings3,
    Webdings,
}

impl SymbolFont {
    pub fn named(name: &str) -> Option<Self> {
        let fonts = [
            ("Symbol", Self::Symbol),
            ("SymbolMT", Self::Symbol),
            ("Wingdings", Self::Wingdings),
            ("Wingdings 2", Self::Wingdings2),
            ("Wingdings 3", Self::Wingdings3),
            ("Webdings", Self::Webdings),
        ];
        let name = name.trim_matches([' ', '\'']);
        fonts.into_iter().find(|font| font.0.eq_ignore_ascii_case(name)).map(|font| font.1)
    }

    pub fn glyph(self, code: u8) -> Option<char> {
        let glyphs = match self {
            Self::Symbol => SYMBOL,
            Self::Wingdings => WINGDINGS,
            Self::Wingdings2 => WINGDINGS_2,
            Self::Wingdings3 => WINGDINGS_3,
            Self::Webdings => WEBDINGS,
        };
        let (first, drawn) = glyphs.iter().rfind(|(first, _)| *first <= code)?;
        drawn.chars().nth(usize::from(code - first))
    }
}

/// What `text` shows in `font`, or in an ordinary font.
pub(crate) fn shown(text: &str, font: Option<SymbolFont>) -> Cow<'_, str> {
    if font.is_none() && !text.contains(is_private) {
        return text.into();
    }
    let drawn = |c: char| match (font, c as u8) {
        _ if !is_private(c) && (font.is_none() || c > '\u{FF}' || c.is_whitespace()) => c,
        (_, b' ') => ' ',
        (Some(font), code) => font.glyph(code).unwrap_or(ORNAMENT),
        // An ordinary font has nothing there, and Word falls back on these.
        (None, code) => {
            SymbolFont::Symbol.glyph(code).or(SymbolFont::Wingdings.glyph(code)).unwrap_or(ORNAMENT)
        }
    };
    text.chars().map(drawn).collect()
}

/// A character that was inserted by its code in a font.
pub(super) fn inserted(code: u32, font: Option<SymbolFont>) -> String {
    shown(&String::from_iter(char::from_u32(code)), font).into_owned()
}

pub(crate) fn is_private(c: char) -> bool {
    PRIVATE.contains(&c)
}
