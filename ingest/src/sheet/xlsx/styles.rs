//! The number format and the font of each style.

use lorebase_document::Failure;

use crate::marked::Shift;
use crate::office::package::Package;
use crate::sheet::cells::{Font, Style};
use crate::sheet::display::Formats;
use crate::sheet::xml::{self, Step, Tag};

/// These hold fonts and formats too, but none that a cell names.
const SKIPPED: [&str; 3] = ["cellStyleXfs", "dxfs", "extLst"];
/// Excel allows 65,490.
const MOST_STYLES: usize = 1_000_000;

pub(super) fn read(
    package: &mut Package,
    part: &str,
    from_1904: bool,
) -> Result<Vec<Style>, Failure> {
    let Some(source) = package.stream(part) else { return Ok(Vec::new()) };
    let (mut formats, mut fonts, mut styles) = (Formats::default(), Vec::new(), Vec::new());
    formats.from_1904 = from_1904;
    xml::walk(source, &SKIPPED, |step| {
        let Step::Open(name, tag) = step else { return Ok(()) };
        let format_id = || tag.number("numFmtId").unwrap_or(0);
        match name {
            "numFmt" => formats.define(format_id(), tag.text("formatCode")),
            "font" => fonts.push(Font::default()),
            "xf" if styles.len() < MOST_STYLES => {
                styles.push((format_id(), tag.number::<usize>("fontId").unwrap_or(0)));
            }
            _ => fonts.last_mut().into_iter().for_each(|font| change_font(font, name, tag)),
        }
        Ok(())
    })?;
    let style = |(format, font): (u32, usize)| Style {
        display: formats.display(format),
        font: fonts.get(font).copied().unwrap_or_default(),
    };
    Ok(styles.into_iter().map(style).collect())
}

pub(super) fn change_font(font: &mut Font, name: &str, tag: Tag) {
    match name {
        "b" => font.is_bold = tag.flag("val").unwrap_or(true),
        "strike" => font.look.is_struck = tag.flag("val").unwrap_or(true),
        "vertAlign" => {
            font.look.shift = match &*tag.text("val") {
                "superscript" => Shift::Raised,
                "subscript" => Shift::Lowered,
                _ => Shift::Level,
            }
        }
        _ => {}
    }
}
