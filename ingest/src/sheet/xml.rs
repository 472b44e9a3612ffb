//! XML as a stream, since a sheet may be far too large for a tree.

use std::borrow::Cow;
use std::io::BufRead;
use std::str::FromStr;

use lorebase_document::Failure;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::damaged;

/// Names come without their prefix.
pub(super) enum Step<'a> {
    Open(&'a str, Tag<'a>),
    Text(&'a str),
    Close(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'a>(&'a BytesStart<'a>);

impl<'a> Tag<'a> {
    pub fn get(self, name: &str) -> Option<Cow<'a, str>> {
        let mut attributes = self.0.attributes();
        attributes.with_checks(false);
        let found = attributes.flatten().find(|found| found.key.local_name().as_ref() == name)?;
        found.normalized_value(XmlVersion::Explicit1_0).ok()
    }

    pub fn text(self, name: &str) -> String {
        self.get(name).unwrap_or_default().into_owned()
    }

    pub fn number<T: FromStr>(self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.get(name).map(|value| matches!(&*value, "1" | "true"))
    }
}

/// Visits the root element, but for those that are `skipped`.
pub(super) fn walk(
    source: impl BufRead,
    skipped: &[&str],
    mut visit: impl FnMut(Step) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut xml = quick_xml::Reader::from_reader(source);
    let config = xml.config_mut();
    // Scripts that print a workbook often leave an `&` unescaped.
    (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
    let (mut buffer, mut depth) = (Vec::new(), 0_usize);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(|_| damaged())? {
            Event::Start(tag) if skipped.contains(&tag.local_name().as_ref()) => {
                xml.read_to_end_into(tag.name(), &mut Vec::new()).map_err(|_| damaged())?;
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Step::Open(tag.local_name().as_ref(), Tag(&tag)))?;
            }
            Event::End(tag) => {
                visit(Step::Close(tag.local_name().as_ref()))?;
                depth = depth.saturating_sub(1);
                if depth == 0 {
                    return Ok(());
                }
            }
            Event::Text(text) => visit(Step::Text(&text))?,
            Event::CData(text) => visit(Step::Text(&text))?,
            Event::GeneralRef(name) => {
                let written = format!("&{};", &*name);
                let meant = quick_xml::escape::unescape(&written);
                visit(Step::Text(meant.as_deref().unwrap_or(&written)))?;
            }
            Event::Eof => return Err(damaged()),
            _ => {}
        }
    }
}
