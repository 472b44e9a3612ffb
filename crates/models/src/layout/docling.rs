//! docling-serve, which replies with a `DoclingDocument`: lists of items, and a tree of references to them.

use std::collections::{HashMap, HashSet};

use lorebase_document::{Content, Region, RegionCell, RegionContent};
use serde::Deserialize;

use super::Protocol;

pub(super) const PROTOCOL: Protocol = Protocol {
    name: "the Docling server",
    route: "/v1/convert/file",
    key_header: Some("X-Api-Key"),
    fields: &[
        ("to_formats", "json"),
        ("target_type", "inbody"),
        // Figures are cut from the page here.
        ("image_export_mode", "placeholder"),
        ("include_images", "false"),
    ],
    regions,
};

#[derive(Deserialize)]
struct Reply {
    status: String,
    document: Exports,
}

#[derive(Deserialize)]
struct Exports {
    json_content: Document,
}

#[derive(Deserialize)]
struct Document {
    body: Item,
    groups: Vec<Item>,
    texts: Vec<Item>,
    tables: Vec<Item>,
    pictures: Vec<Item>,
    pages: HashMap<String, Page>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    self_ref: String,
    label: String,
    children: Vec<Reference>,
    captions: Vec<Reference>,
    footnotes: Vec<Reference>,
    prov: Vec<Provenance>,
    text: String,
    /// The text as it was recognised: with a list's marker, and all there is of a formula.
    orig: String,
    level: u8,
    data: Table,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "$ref", alias = "cref")]
    target: String,
}

#[derive(Deserialize)]
struct Provenance {
    bbox: Bounds,
}

#[derive(Default, Deserialize)]
struct Table {
    table_cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    text: String,
    bbox: Option<Bounds>,
    start_row_offset_idx: u32,
    end_row_offset_idx: u32,
    start_col_offset_idx: u32,
    end_col_offset_idx: u32,
}

#[derive(Deserialize)]
struct Bounds {
    l: f32,
    t: f32,
    r: f32,
    b: f32,
    coord_origin: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    size: Size,
}

#[derive(Deserialize)]
struct Size {
    width: f32,
    height: f32,
}

/// A failed conversion comes with the status 200 too.
fn regions(reply: &[u8]) -> Option<Vec<Region>> {
    let Reply { status, document } = serde_json::from_slice(reply).ok()?;
    let Document { body, groups, texts, tables, pictures, pages } = &document.json_content;
    let size = &pages.get("1").filter(|_| status == "success")?.size;
    let all = [groups, texts, tables, pictures].into_iter().flatten();
    let items: HashMap<&str, &Item> = all.map(|item| (item.self_ref.as_str(), item)).collect();
    let (mut regions, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting: Vec<&Reference> = body.children.iter().rev().collect();
    while let Some(Reference { target }) = waiting.pop() {
        let Some(item) = items.get(target.as_str()).filter(|_| seen.insert(target)) else {
            continue;
        };
        let captions = item.captions.iter().filter_map(|caption| items.get(&*caption.target));
        let captions: Vec<&Item> = captions.copied().collect();
        if !item.data.table_cells.is_empty() {
            // A table's caption leads into it, while a figure's follows it.
            seen.extend(item.captions.iter().map(|caption| &caption.target));
            regions.extend(captions.iter().flat_map(|caption| caption.region(&[], size)));
        }
        regions.extend(item.region(&captions, size));
        waiting.extend(item.captions.iter().chain(&item.children).chain(&item.footnotes).rev());
    }
    Some(regions)
}

impl Item {
    fn region(&self, captions: &[&Item], size: &Size) -> Option<Region> {
        let is_as_recognised = self.label == "list_item" || self.text.is_empty();
        let text = if is_as_recognised { &self.orig } else { &self.text }.clone();
        let paragraph = |text| RegionContent::Text(Content::Paragraph { text });
        let content = match self.label.as_str() {
            "table" | "document_index" => RegionContent::Cells(
                self.data.table_cells.iter().map(|cell| cell.on(size)).collect(),
            ),
            "picture" | "chart" => {
                RegionContent::Figure(captions.first().map(|caption| caption.text.clone()))
            }
            _ if text.is_empty() => return None,
            "title" => RegionContent::Text(Content::Heading { level: 1, text }),
            "section_header" => {
                RegionContent::Text(Content::Heading { level: self.level.clamp(1, 5) + 1, text })
            }
            "list_item" => RegionContent::Text(Content::ListItem { text }),
            "code" => RegionContent::Text(Content::Code { text }),
            "page_header" | "page_footer" => RegionContent::Margin(text),
            "checkbox_selected" => paragraph(format!("☒ {text}")),
            "checkbox_unselected" => paragraph(format!("☐ {text}")),
            _ => paragraph(text),
        };
        // A paragraph that goes on in the next column has a place in each.
        let rects = self.prov.iter().map(|place| place.bbox.on(size));
        Some(Region { content, rect: rects.reduce(Region::around) })
    }
}

impl Cell {
    fn on(&self, size: &Size) -> RegionCell {
        RegionCell {
            text: self.text.clone(),
            rows: self.start_row_offset_idx..self.end_row_offset_idx,
            columns: self.start_col_offset_idx..self.end_col_offset_idx,
            rect: self.bbox.as_ref().map(|bounds| bounds.on(size)),
        }
    }
}

impl Bounds {
    /// Items are measured from the foot of the page, and cells from its head.
    fn on(&self, Size { width, height }: &Size) -> [f32; 4] {
        let is_from_foot = self.coord_origin.as_deref() == Some("BOTTOMLEFT");
        let down = |y: f32| if is_from_foot { 1.0 - y / height } else { y / height };
        [self.l / width, down(self.t), self.r / width, down(self.b)]
    }
}
