//! OFD (GB/T 33190), China's format for official documents and invoices.
//!
//! Like PDF, it only says where each character stands, so the same layout makes blocks of it.

mod page;
mod parts;
mod shapes;
mod text;

use std::collections::HashMap;

use lorebase_document::{Block, Extracted, Failure, FailureCode, Host, Options, Warning, script};
use roxmltree::{Document, Node};

use crate::budget::Budget;
use crate::pdf::drawing::UNKNOWN;
use crate::pdf::layout::{self, Page};
use crate::{faults, picture};
use page::{Resources, Sheet};
use parts::{Part, Parts, named};

/// A picture that covers this share of a page with no text is a scan.
const SCAN_SHARE: f32 = 0.2;
/// So many shapes on a page with no text are its letters.
const FEWEST_OUTLINES: usize = 100;

pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let mut reader = Reader {
        parts: Parts::open(bytes)?,
        options,
        host,
        budget,
        pages: Vec::new(),
        outline: Vec::new(),
        scans: Vec::new(),
        lost: Vec::new(),
    };
    let entry = reader.parts.get("", "OFD.xml", reader.budget)?;
    let xml = entry.xml()?;
    // One file may hold several documents, which are shown one after another.
    for root in named(xml.root(), "DocRoot") {
        let document = reader.parts.get("", root.text().unwrap_or_default(), reader.budget)?;
        reader.document(&document)?;
    }
    let title = named(xml.root(), "Title").next().and_then(|title| title.text());
    reader.finish(title.map(script::one_line))
}

struct Reader<'a> {
    parts: Parts<'a>,
    options: &'a Options,
    host: &'a mut dyn Host,
    budget: &'a mut Budget,
    pages: Vec<Page>,
    outline: Vec<(String, u8)>,
    /// What OCR read on the pages that have no text.
    scans: Vec<Block>,
    lost: Vec<(u32, Failure)>,
}

impl Reader<'_> {
    fn document(&mut self, part: &Part) -> Result<(), Failure> {
        let xml = part.xml()?;
        let listed: Vec<_> = named(xml.root(), "Page").collect();
        let total = self.pages.len() + listed.len();
        self.budget.check_pages(total)?;
        self.outline.extend(named(xml.root(), "OutlineElem").filter_map(bookmark));

        let lists = named(xml.root(), "PublicRes").chain(named(xml.root(), "DocumentRes"));
        let lists = self.parts.those_named(lists, part, self.budget)?;
        let lists: Vec<_> = lists.iter().filter_map(|it| Some((it, it.xml().ok()?))).collect();
        let resources = Resources::among(&lists);
        let templates: HashMap<_, _> = named(xml.root(), "TemplatePage")
            .filter_map(|it| it.attribute("ID").zip(it.attribute("BaseLoc")))
            .collect();
        let usual_size = page::size(xml.root());

        for listing in listed {
            let number = self.pages.len() as u32 + 1;
            let mut sheet = Sheet::new(&resources, usual_size);
            let location = listing.attribute("BaseLoc").unwrap_or_default();
            let drawn = self.draw(&mut sheet, part, location, &templates);
            match drawn.and_then(|()| self.recognise(&sheet, number)) {
                Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
                outcome => self.lost.extend(outcome.err().map(|failure| (number, failure))),
            }
            let mut page = Page::typeset(&sheet.drawing);
            page.number = Some(number);
            self.pages.push(page);
            self.host.progress(number, total as u32);
        }
        Ok(())
    }

    /// A page's templates hold what is printed on every such page, as the labels of a form.
    fn draw(
        &mut self,
        sheet: &mut Sheet,
        document: &Part,
        location: &str,
        templates: &HashMap<&str, &str>,
    ) -> Result<(), Failure> {
        let part = self.parts.get(document.folder(), location, self.budget)?;
        let xml = part.xml()?;
        let used = named(xml.root(), "Template").filter_map(|it| it.attribute("TemplateID"));
        let drawn = used.filter_map(|id| templates.get(id)).try_for_each(|location| {
            let template = self.parts.get(document.folder(), location, self.budget)?;
            sheet.draw_page(&template.xml()?, self.budget)
        });
        sheet.draw_page(&xml, self.budget).and(drawn)
    }

    fn recognise(&mut self, sheet: &Sheet, number: u32) -> Result<(), Failure> {
        let drawing = &sheet.drawing;
        let is_scan = |(area, _): &(f32, _)| {
            drawing.known_glyphs() == 0 && *area >= SCAN_SHARE * drawing.bounds.area()
        };
        let Some((_, path)) = sheet.largest_picture.filter(is_scan) else {
            let unknown = drawing.glyphs.iter().filter(|it| it.character == UNKNOWN).count();
            // A few are only bullets or icons.
            let is_illegible = unknown > (drawing.known_glyphs() / 10).min(20)
                || drawing.glyphs.is_empty() && sheet.shapes >= FEWEST_OUTLINES;
            let message = "some or all of its text is only shapes, without characters; export the file as PDF";
            let failure = Failure::new(FailureCode::UnsupportedFormat, message);
            return if is_illegible { Err(failure) } else { Ok(()) };
        };
        let scan = self.parts.get("", path, self.budget)?;
        for mut block in picture::read(&scan.bytes, self.options, self.host)?.blocks {
            block.place.page = Some(number);
            block.place.boxes.clear();
            self.scans.push(block);
        }
        Ok(())
    }

    fn finish(self, title: Option<String>) -> Result<Extracted, Failure> {
        let mut blocks = layout::blocks(self.pages, &self.outline);
        blocks.extend(self.scans);
        blocks.sort_by_key(|block| block.place.page);
        if let Some((_, failure)) = self.lost.first().filter(|_| blocks.is_empty()) {
            return Err(failure.clone());
        }
        let mut warnings: Vec<Warning> = Vec::new();
        for (page, failure) in &self.lost {
            let warning = faults::skipped("a page", failure);
            match warnings.iter_mut().find(|same| same.message == warning.message) {
                Some(same) => same.pages.push(*page),
                None => warnings.push(Warning { pages: vec![*page], ..warning }),
            }
        }
        // A title is often a file's name or a program's default, and only the text can vouch for it.
        let opening = blocks.iter().take(20).flat_map(|block| block.content.texts());
        let opening: String = opening.flat_map(|text| text.split_whitespace()).collect();
        let title = title.filter(|it| it.len() > 3 && opening.contains(&it.replace(' ', "")));
        Ok(Extracted { title, blocks, warnings, ..Extracted::default() })
    }
}

fn bookmark(node: Node) -> Option<(String, u8)> {
    let depth = node.ancestors().take(9).filter(|it| it.tag_name() == node.tag_name()).count();
    Some((script::one_line(node.attribute("Title")?), depth as u8))
}

/// A list of resources, with the part that it came from.
type ResourceList<'a> = (&'a Part, Document<'a>);
