//! Hands a file to the reader of its kind.

use lorebase_document::{Extracted, Failure, Host, Options, decode, patterns};

use crate::budget::Budget;
use crate::kind::{self, Kind, Label};
use crate::outlet::Outlet;
use crate::{
    TextBlocks, archive, code, controls, encrypted, faults, html, json, mail, markdown, notebook,
    ofd, office, pdf, picture, recording, sheet, subtitles, unsupported,
};

patterns! {
    /// No language has these. They are what a damaged byte leaves of a text: `cafÃ©`, `itâ€™s`, `ÄãºÃ`.
    GIBBERISH = r"[ÂÃĀ][\u{a1}-\u{bf}]|[âā]€|(?:[À-ž][^\x00-\x7f\p{Han}]{1,2}){4}";
}

/// Reads a file. Its kind is told from its content, and its name only settles a tie.
pub fn extract(bytes: &[u8], options: &Options, host: &mut dyn Host) -> Result<Extracted, Failure> {
    read(bytes, options, host, &mut Budget::new(options.limits))
}

/// Reads plain text in linear time, and loses no word or symbol of it.
pub fn extract_text(text: &str) -> Result<TextBlocks, Failure> {
    let text = controls::clean(text);
    if text.trim().is_empty() { Err(faults::empty()) } else { Ok(TextBlocks::new(text)) }
}

/// Reads a file that may lie inside another, whose budget it shares.
pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let mended = mail::mime::with_line_feeds(bytes);
    let bytes = mended.as_deref().unwrap_or(bytes);
    let kind = kind::detect(bytes, &options.name)?;
    if !matches!(kind, Kind::Archive(_)) && kind::is_zip(bytes) {
        office::package::Package::open(bytes)?.spend(budget)?;
    }
    let extracted = match kind {
        Kind::Archive(packing) => {
            return archive::read(bytes, packing, options, budget, &mut |path, bytes| {
                host.member(path, bytes)
            });
        }
        Kind::Encrypted => {
            let plain = encrypted::open(bytes, options.password.as_deref())?;
            match kind::detect(&plain, &options.name)? {
                Kind::Encrypted | Kind::Archive(_) => Err(faults::damaged("file")),
                _ => read(&plain, options, host, budget),
            }
        }
        Kind::Ofd => ofd::read(bytes, options, host, budget),
        Kind::Pdf => pdf::read(bytes, options, host),
        Kind::Picture => picture::read(bytes, options, host),
        Kind::Document(format) => office::document::read(bytes, format, options, host, budget),
        Kind::Slides => office::slides::read(bytes, options, host, budget),
        Kind::Xlsx => sheet::xlsx::read(bytes, budget),
        Kind::Xls => sheet::xls::read(bytes, budget),
        Kind::Ods => sheet::ods::read(bytes, budget),
        Kind::Recording(container) => recording::read(bytes, container, host),
        Kind::Mail => budget.nested(|budget| mail::mime::read(bytes, options, host, budget)),
        Kind::Outlook => budget.nested(|budget| mail::outlook::read(bytes, options, host, budget)),
        Kind::Text => {
            let outlet = Outlet { host: (!budget.is_nested()).then_some(host) };
            read_text(bytes, &options.name, outlet, budget)
        }
    };
    with_text(extracted?)
}

fn read_text(
    bytes: &[u8],
    name: &str,
    outlet: Outlet,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let label = Label::of(name);
    let may_be_html = !matches!(label, Label::Markdown | Label::Code);
    let decoded = decode(bytes, html::declared_encoding(bytes).filter(|_| may_be_html));
    if kind::is_binary(decoded.as_bytes()) {
        return Err(unsupported::binary(name));
    }
    check_decoding(bytes, &decoded)?;
    let cleaned = controls::clean(&controls::without_colours(&decoded));
    drop(decoded);
    let text =
        if matches!(label, Label::Json | Label::Separated) { unfenced(&cleaned) } else { &cleaned };
    let mut extracted = match label {
        _ if text.trim().is_empty() => return Err(faults::empty()),
        _ if sheet::xml2003::is_workbook(text) => sheet::xml2003::read(text, budget)?,
        _ if html::is_page(text) => html::read(text, budget)?,
        _ if let Some(refusal) = unsupported::markup(text, name) => return Err(refusal),
        _ if subtitles::starts_like_subtitles(text) => outlet.pass(subtitles::blocks(text))?,
        _ if let Some(notebook) = notebook::parse(text) => notebook.read(budget)?,
        Label::Html if text.contains('<') => html::read(text, budget)?,
        Label::Markdown => markdown::read(text, outlet)?,
        Label::Json if json::starts_like_json(text) => json::read(text)?,
        Label::Code => outlet.pass(code::blocks(text))?,
        _ => read_unlabelled(text, label, outlet, budget)?,
    };
    if label == Label::Binary {
        let message = "the file is text and not what its name says; if it is an error page, download it again";
        extracted.warnings.push(faults::warning("mislabelled", message));
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        extracted.warnings.push(faults::damaged_characters());
    }
    Ok(extracted)
}

/// Data that was copied from a chat may still be in its code fence.
fn unfenced(text: &str) -> &str {
    let inside = || text.trim().strip_prefix("```")?.split_once('\n')?.1.strip_suffix("```");
    inside().unwrap_or(text)
}

fn read_unlabelled(
    text: &str,
    label: Label,
    outlet: Outlet,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    if json::starts_like_json(text)
        && let Ok(extracted) = json::read(text)
    {
        return Ok(extracted);
    }
    if label == Label::Separated || sheet::separated::is_regular(text) {
        sheet::separated::read(text, budget)
    } else if text.starts_with("#!/") {
        outlet.pass(code::blocks(text))
    } else if markdown::is_marked_up(text) {
        markdown::read(text, outlet)
    } else {
        outlet.pass(TextBlocks::new(text))
    }
}

fn with_text(extracted: Extracted) -> Result<Extracted, Failure> {
    if extracted.blocks.is_empty() { Err(faults::empty()) } else { Ok(extracted) }
}

/// For text whose encoding was guessed.
pub(crate) fn check_decoding(bytes: &[u8], decoded: &str) -> Result<(), Failure> {
    if str::from_utf8(bytes).is_err() && GIBBERISH.is_match(decoded) {
        return Err(faults::unclear_encoding());
    }
    Ok(())
}
