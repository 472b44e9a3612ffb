//! PowerPoint decks, with each slide as a page.

use std::collections::{BTreeMap, HashMap, HashSet};

use lorebase_document::{
    Block, Content, Extracted, Failure, FailureCode, Host, Place, Warning, script,
};
use roxmltree::{Document, Node};

use super::package::{Package, Relation};
use crate::budget::Budget;
use crate::faults;
use crate::table::Grid;

/// Placeholders that repeat on every slide.
const FURNITURE: &[&str] = &["sldNum", "dt", "ftr", "hdr", "sldImg"];

pub(crate) fn read(
    bytes: &[u8],
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let mut package = Package::open(bytes)?;
    let parts = slide_parts(&mut package).ok_or_else(damaged)?;
    budget.check_slides(parts.len())?;
    let mut deck = Extracted::default();
    let (mut lost, mut only_pictures) = (Vec::new(), Vec::new());
    for (page, part) in (1..).zip(&parts) {
        let relations = package.relations(part);
        let has_picture = relations.values().any(|relation| relation.kind == "image");
        let mut slide =
            Slide { package: &mut package, relations, budget, title: None, contents: Vec::new() };
        match slide.read(part) {
            Ok(()) if slide.title.is_none() && slide.contents.is_empty() => {
                only_pictures.extend(has_picture.then_some(page))
            }
            Ok(()) => {
                if page == 1 {
                    deck.title.clone_from(&slide.title);
                }
                // Without a heading of its own, a slide would fall under the title of the one
                // before.
                let has_headings = deck.title.is_some()
                    || deck.blocks.first().is_some_and(|first| first.place.page < Some(page));
                let title = slide.title.or_else(|| has_headings.then(|| format!("Slide {page}")));
                let heading = title.map(|text| Content::Heading { level: 1, text });
                let place = Place { page: Some(page), ..Place::default() };
                deck.blocks.extend(
                    heading
                        .into_iter()
                        .chain(slide.contents)
                        .map(|content| Block { content, place: place.clone() }),
                );
            }
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(_) => lost.push(page),
        }
        host.progress(page, parts.len() as u32);
    }
    let needs_ocr = Failure::new(
        FailureCode::NeedsOcr,
        "text in a slide's pictures is read only from a PDF; export the deck as one",
    );
    for (pages, failure) in [(lost, damaged()), (only_pictures, needs_ocr)]
        .into_iter()
        .filter(|(pages, _)| !pages.is_empty())
    {
        if deck.blocks.is_empty() {
            return Err(failure);
        }
        deck.warnings.push(Warning { pages, ..faults::skipped("a slide", &failure) });
    }
    Ok(deck)
}

/// In the order in which they are shown.
fn slide_parts(package: &mut Package) -> Option<Vec<String>> {
    let main =
        package.relations("").into_values().find(|relation| relation.kind == "officeDocument");
    let main = main.map_or_else(|| "ppt/presentation.xml".to_owned(), |relation| relation.part);
    let (text, relations) = (package.text(&main)?, package.relations(&main));
    let xml = Document::parse(&text).ok()?;
    let slides =
        child(xml.root_element(), "sldIdLst").into_iter().flat_map(|list| children(list, "sldId"));
    let mut seen = HashSet::new();
    let part = |slide| {
        linked(slide, "id", &relations).filter(|part| seen.insert(part.clone())).unwrap_or_default()
    };
    Some(slides.map(part).collect())
}

struct Slide<'s, 'p> {
    package: &'s mut Package<'p>,
    relations: HashMap<String, Relation>,
    budget: &'s mut Budget,
    title: Option<String>,
    contents: Vec<Content>,
}

impl Slide<'_, '_> {
    fn read(&mut self, part: &str) -> Result<(), Failure> {
        self.part(part)?;
        let notes = self
            .relations
            .values()
            .find(|relation| relation.kind == "notesSlide")
            .map(|notes| notes.part.clone());
        notes.filter(|notes| self.package.has(notes)).map_or(Ok(()), |notes| self.part(&notes))
    }

    /// Reads a slide, or its notes, chart or diagram.
    fn part(&mut self, part: &str) -> Result<(), Failure> {
        let text = self.package.text(part).ok_or_else(damaged)?;
        let xml = Document::parse(&text).map_err(|_| damaged())?;
        let mut pending = vec![xml.root_element()];
        while let Some(node) = pending.pop() {
            match node.tag_name().name() {
                "sp" => self.shape(node),
                "p" => self.paragraph(node, None),
                "tbl" => self.table(node)?,
                "plotArea" => self.chart(node)?,
                "AlternateContent" => pending.extend(node.first_element_child()),
                _ => match self.take_embedded(node) {
                    Some(embedded) if xml.root_element().has_tag_name("sld") => {
                        self.part(&embedded)?
                    }
                    _ => pending.extend(node.children().rev().filter(Node::is_element)),
                },
            }
        }
        Ok(())
    }

    /// The part that holds a chart or diagram, the first time that it is asked for.
    fn take_embedded(&mut self, node: Node) -> Option<String> {
        let attribute = match node.tag_name().name() {
            "chart" => "id",
            "relIds" => "dm",
            _ => return None,
        };
        let id = node.attributes().find(|found| found.name() == attribute)?.value();
        self.relations
            .remove(id)
            .map(|relation| relation.part)
            .filter(|part| self.package.has(part))
    }

    fn shape(&mut self, shape: Node) {
        let placeholder =
            child(shape, "nvSpPr").and_then(|properties| descendants(properties, "ph").next());
        let role = placeholder.map(|placeholder| placeholder.attribute("type").unwrap_or("body"));
        let Some(body) =
            child(shape, "txBody").filter(|_| !role.is_some_and(|role| FURNITURE.contains(&role)))
        else {
            return;
        };
        if self.title.is_none() && matches!(role, Some("title" | "ctrTitle")) {
            self.title = Some(script::one_line(&text(body))).filter(|title| !title.is_empty());
            return;
        }
        let mut numbers = Vec::new();
        for paragraph in children(body, "p") {
            let properties = child(paragraph, "pPr");
            let level = properties
                .and_then(|properties| properties.attribute("lvl")?.parse().ok())
                .unwrap_or(0usize)
                .min(8);
            numbers.resize(level + 1, None);
            let numbering = properties.and_then(|properties| child(properties, "buAutoNum"));
            numbers[level] = numbering.map(|numbering| {
                let first = numbering
                    .attribute("startAt")
                    .and_then(|first| first.parse::<u16>().ok())
                    .unwrap_or(1);
                numbers[level].map_or(u64::from(first), |before: u64| before + 1)
            });
            self.paragraph(paragraph, numbers[level]);
        }
    }

    fn paragraph(&mut self, paragraph: Node, number: Option<u64>) {
        let text = text(paragraph);
        if !text.is_empty() {
            self.contents.push(Content::ListItem {
                text: number.map(|number| format!("{number}. ")).unwrap_or_default() + &text,
            });
        }
    }

    fn table(&mut self, table: Node) -> Result<(), Failure> {
        let mut grid = Grid::default();
        for (row, cells) in (0..).zip(children(table, "tr")) {
            for (column, cell) in (0..).zip(children(cells, "tc")) {
                let span = |name| {
                    cell.attribute(name).and_then(|span: &str| span.parse().ok()).unwrap_or(1)
                };
                grid.set(row, column, &text(cell), self.budget)?;
                grid.merge((row, column), span("rowSpan"), span("gridSpan"));
            }
        }
        self.contents.extend(grid.into_table(self.budget)?);
        Ok(())
    }

    /// A chart's data as a table, with a row for each category and a column for each series.
    fn chart(&mut self, plot: Node) -> Result<(), Failure> {
        let mut grid = Grid::default();
        for (column, series) in (1..).zip(descendants(plot, "ser")) {
            let name = child(series, "tx").and_then(|name| descendants(name, "v").next()?.text());
            grid.set(0, column, name.unwrap_or_default(), self.budget)?;
            for (column, lists) in [(0, ["cat", "xVal"]), (column, ["val", "yVal"])] {
                let points = lists
                    .into_iter()
                    .filter_map(|list| child(series, list))
                    .flat_map(|list| descendants(list, "pt"));
                let mut values = BTreeMap::new();
                for point in points {
                    let index: u16 =
                        point.attribute("idx").and_then(|index| index.parse().ok()).unwrap_or(0);
                    values
                        .entry(u32::from(index) + 1)
                        .or_insert(child(point, "v").and_then(|value| value.text()));
                }
                for (row, value) in values {
                    grid.set(row, column, value.unwrap_or_default(), self.budget)?;
                }
            }
        }
        self.contents.extend(grid.into_table(self.budget)?);
        Ok(())
    }
}

/// The text of the paragraphs at or under `node`, one to a line.
fn text(node: Node) -> String {
    let piece = |node: Node<'_, '_>| match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().to_owned(),
        "p" | "br" => "\n".to_owned(),
        _ => String::new(),
    };
    node.descendants().map(piece).collect::<String>().trim().to_owned()
}

fn linked(node: Node, attribute: &str, relations: &HashMap<String, Relation>) -> Option<String> {
    let id =
        node.attributes().find(|found| found.name() == attribute && found.namespace().is_some())?;
    relations.get(id.value()).map(|relation| relation.part.clone())
}

fn child<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> Option<Node<'a, 'x>> {
    children(node, name).next()
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn descendants<'a, 'x>(
    node: Node<'a, 'x>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |descendant| descendant.has_tag_name(name))
}

fn damaged() -> Failure {
    faults::damaged("presentation")
}
