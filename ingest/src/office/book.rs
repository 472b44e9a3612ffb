//! EPUB books, whose chapters are web pages.

use std::collections::{HashMap, HashSet};

use lorebase_document::{Block, Content, Extracted, Failure, patterns, script};
use regex::Captures;

use super::flow::{Composer, Flow, Item};
use super::package::{Package, resolve};
use super::{math, xml};
use crate::{block, controls, faults, html};

struct Contents {
    title: Option<String>,
    /// The paths in the spine, less its pictures.
    chapters: Vec<String>,
    pictures: Vec<String>,
}

pub(super) fn read(bytes: &[u8], mut composer: Composer) -> Result<Extracted, Failure> {
    let mut package = Package::open(bytes)?;
    let Contents { title, chapters, pictures } =
        contents(&mut package).ok_or_else(|| faults::damaged("book"))?;
    let mut blocks = Vec::new();
    for path in &chapters {
        match package.take_text(path).filter(|text| text.contains("<body")) {
            Some(text) => {
                let page = as_html(&text, path, &mut package, &mut composer)?;
                blocks.extend(html::blocks(&controls::clean(&page), composer.budget)?);
            }
            None => composer.warnings.push(faults::skipped(path, &faults::damaged("chapter"))),
        }
    }
    if !chapters.is_empty() && composer.warnings.len() == chapters.len() {
        return Err(faults::damaged("book"));
    }
    if blocks.is_empty() {
        let body =
            pictures.iter().filter_map(|path| package.take(path)).map(Item::Picture).collect();
        return Ok(Extracted { title, ..composer.document(Flow { body, ..Flow::default() })? });
    }
    blocks.splice(..0, title.clone().map(|text| Block::from(Content::Heading { level: 1, text })));
    let title = title.or_else(|| block::leading_heading(&blocks[..1]));
    Ok(Extracted { title, warnings: composer.warnings, ..blocks.into() })
}

fn contents(package: &mut Package) -> Option<Contents> {
    let container = package.text("META-INF/container.xml")?;
    let container = xml::parse(&container).ok()?;
    let path = container.descendants().find_map(|node| node.attribute("full-path"))?;
    let contents = package.text(path)?;
    let contents = xml::parse(&contents).ok()?;
    let (mut pages, mut pictures) = (HashMap::new(), Vec::new());
    for item in xml::descendants(contents.root(), "item") {
        let target = beside(path, item.attribute("href").unwrap_or_default());
        match item.attribute("media-type") {
            Some(kind) if kind.starts_with("image/") => pictures.push(target),
            _ => drop(pages.insert(item.attribute("id"), target)),
        }
    }
    let spine = xml::descendants(contents.root(), "itemref");
    let mut seen = HashSet::new();
    let chapters = spine.filter_map(|entry| pages.remove(&entry.attribute("idref")));
    let chapters = chapters.filter(|path| seen.insert(path.clone())).collect();
    let title =
        xml::descendant(contents.root(), "title").map(|title| script::one_line(&xml::text(title)));
    Some(Contents { title: title.filter(|title| !title.is_empty()), chapters, pictures })
}

/// Where an address in the file at `path` leads.
fn beside(path: &str, address: &str) -> String {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    resolve(folder, address.split(['#', '?']).next().unwrap_or_default())
}

/// A chapter as one page: with its style sheets, its formulas as LaTeX, and without the empty tags
/// of XHTML, which HTML would leave open.
fn as_html(
    chapter: &str,
    path: &str,
    package: &mut Package,
    composer: &mut Composer,
) -> Result<String, Failure> {
    patterns! {
        LINK = r#"<link\s[^<>]*?href=["']([^"'<>]+\.css)["']"#;
        MATH = r"(?s)<math[\s>].*?</math>";
        EMPTY = r"<([a-z][a-z0-9]*)(\s[^<>]*)?/>";
    }
    let mut styles = String::new();
    for link in LINK.captures_iter(chapter) {
        let sheet = package.text(&beside(path, &link[1])).unwrap_or_default();
        composer.budget.spend_bytes(sheet.len() as u64)?;
        styles += &sheet.replace('<', "");
    }
    let page = MATH.replace_all(chapter, |found: &Captures| match xml::parse(&found[0]) {
        Ok(formula) => {
            quick_xml::escape::escape(math::from_mathml(formula.root_element())).into_owned()
        }
        Err(_) => found[0].to_owned(),
    });
    let page = EMPTY.replace_all(&page, |tag: &Captures| match &tag[1] {
        "br" => tag[0].to_owned(),
        name => format!("{}></{name}>", tag[0].trim_end_matches("/>")),
    });
    Ok(page.replacen("<body", &format!("<style>{styles}</style><body"), 1))
}
