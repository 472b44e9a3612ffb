//! What Word and PowerPoint draw alike: text in shapes, tables, charts, diagrams and pictures.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::flow::{Cell, File, Font, Item, Layout, Story};
use super::numerals::Numeral;
use super::package::{Package, Relations};
use super::slides::as_list;
use super::symbols::SymbolFont;
use super::xml::{self, child, children, descendant, descendants, elements, name};
use super::{math, numbering};
use crate::marked::Shift;

/// The picture, chart, diagram or object that `node` brings in from another part.
pub(super) fn linked(node: Node, relations: &Relations, package: &mut Package) -> Option<Item> {
    let part = |attribute| Some(&*relations.get(xml::link(node, attribute)?)?.part);
    match name(node) {
        "blip" => package.take(part("embed")?).map(Item::Picture),
        "imagedata" => package.take(part("id")?).map(Item::Picture),
        "OLEObject" | "objectEmbed" | "oleObj" => {
            package.take(part("id")?).map(File::object).map(Item::File)
        }
        "chart" => {
            let text = package.take_text(part("id")?)?;
            Some(Item::Frame(chart(xml::parse(&text).ok()?.root())))
        }
        "relIds" => {
            let text = package.take_text(part("dm")?)?;
            let xml = xml::parse(&text).ok()?;
            let points = descendants(xml.root(), "pt").filter_map(|point| child(point, "t"));
            Some(Item::Frame(as_list(points.flat_map(paragraphs).collect())))
        }
        _ => None,
    }
}

pub(super) fn paragraphs(body: Node) -> Vec<Item> {
    let mut story = Story::default();
    let mut counts = Vec::new();
    for paragraph in children(body, "p") {
        runs(paragraph, &mut story);
        let is_empty = descendants(paragraph, "t").all(|text| text.text().is_none());
        let count = || label(child(paragraph, "pPr"), &mut counts);
        if is_empty {
            story.end_open_paragraph();
        } else {
            story.end_paragraph(Layout::default(), Font::default(), count);
        }
    }
    story.finish()
}

fn runs(node: Node, story: &mut Story) {
    for run in elements(node) {
        match name(run) {
            "r" | "fld" => {
                let text = child(run, "t").and_then(|text| text.text()).unwrap_or_default();
                let properties = child(run, "rPr").unwrap_or(run);
                story.text_with_symbols(text, font(properties), face(properties, "sym"));
            }
            "br" => story.sign("\n", Font::default()),
            "oMath" | "oMathPara" => story.sign(&math::from_office(run), Font::default()),
            "m" | "AlternateContent" | "Choice" => runs(run, story),
            _ => {}
        }
    }
}

fn face(properties: Node, slot: &'static str) -> Option<SymbolFont> {
    SymbolFont::named(child(properties, slot)?.attribute("typeface")?)
}

fn font(properties: Node) -> Font {
    let baseline = properties.attribute("baseline").unwrap_or_default().trim_end_matches('%');
    Font {
        size: xml::number(properties, "sz").map_or(0, |hundredths: u16| hundredths / 50),
        is_bold: matches!(properties.attribute("b"), Some("1" | "true")),
        is_struck: matches!(properties.attribute("strike"), Some("sngStrike" | "dblStrike")),
        shift: match baseline.parse().unwrap_or(0) {
            1.. => Shift::Raised,
            0 => Shift::Level,
            ..0 => Shift::Lowered,
        },
        symbols: face(properties, "latin"),
        ..Font::default()
    }
}

/// `counts` has the last number of each level.
fn label(properties: Option<Node>, counts: &mut Vec<Option<u32>>) -> Option<String> {
    let depth = properties.and_then(|found| xml::number(found, "lvl")).unwrap_or(0usize);
    let depth = depth.min(numbering::LEVELS - 1);
    counts.resize(depth + 1, None);
    let before = counts[depth].take();
    let automatic = child(properties?, "buAutoNum")?;
    let first = xml::number::<u16>(automatic, "startAt").unwrap_or(1);
    let number = *counts[depth].insert(before.map_or(first.into(), |before| before + 1));
    let scheme = automatic.attribute("type").unwrap_or("arabicPeriod");
    let numerals = [
        ("alphaLc", Numeral::Letters('a')),
        ("alphaUc", Numeral::Letters('A')),
        ("romanLc", Numeral::LowerRoman),
        ("romanUc", Numeral::UpperRoman),
        ("circleNum", Numeral::Enclosed('①', '⑳')),
        ("ea1", Numeral::ChineseCounting),
    ];
    let numeral = numerals.into_iter().find(|(start, _)| scheme.starts_with(start));
    let number = numeral.map_or(Numeral::Decimal, |found| found.1).write(number);
    Some(match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => number + ")",
        _ if scheme.ends_with("Plain") => number,
        _ => number + ".",
    })
}

pub(super) fn table(table: Node) -> Item {
    let cell = |(column, cell): (i32, Node)| {
        let is_covered = ["hMerge", "vMerge"].map(|merge| cell.attribute(merge));
        if is_covered.iter().any(|merge| matches!(merge, Some("1" | "true"))) {
            return None;
        }
        let items = child(cell, "txBody").map(paragraphs).unwrap_or_default();
        let rows_below = xml::number(cell, "rowSpan").unwrap_or(1u32).saturating_sub(1);
        Some(Cell {
            rows_below,
            ..Cell::at(column, xml::number(cell, "gridSpan").unwrap_or(1), items)
        })
    };
    let row = |row| (0..).zip(children(row, "tc")).filter_map(cell).collect();
    Item::Table(children(table, "tr").map(row).collect())
}

/// Its titles, and its data as a table with a row for each category and a column for each series.
fn chart(chart: Node) -> Vec<Item> {
    let mut rows: BTreeMap<u32, BTreeMap<i32, &str>> = BTreeMap::new();
    let mut set =
        |row, column, text| _ = rows.entry(row).or_default().entry(column).or_insert(text);
    for (column, series) in (1..).zip(descendants(chart, "ser")) {
        let name = child(series, "tx").and_then(|name| descendant(name, "v")?.text());
        set(0, column, name.unwrap_or_default());
        for (column, lists) in [(0, ["cat", "xVal"]), (column, ["val", "yVal"])] {
            let lists = lists.into_iter().filter_map(|list| child(series, list));
            for point in lists.flat_map(|list| descendants(list, "pt")) {
                let index: u16 = xml::number(point, "idx").unwrap_or(0);
                let value = child(point, "v").and_then(|value| value.text());
                set(u32::from(index) + 1, column, value.unwrap_or_default());
            }
        }
    }
    let cell = |(column, text)| Cell::at(column, 1, vec![Item::plain(&rounded(text))]);
    let rows = rows.into_values().map(|row| row.into_iter().map(cell).collect()).collect();
    let titles = descendants(chart, "title").filter_map(|title| descendant(title, "rich"));
    titles.flat_map(paragraphs).chain([Item::Table(rows)]).collect()
}

/// A chart stores 4.4 as `4.4000000000000004`.
fn rounded(value: &str) -> String {
    const DIGITS_SHOWN: usize = 15;
    let number =
        value.parse::<f64>().ok().filter(|_| value.len() > DIGITS_SHOWN && value.contains('.'));
    number.map_or_else(|| value.to_owned(), |number| number.to_string())
}
