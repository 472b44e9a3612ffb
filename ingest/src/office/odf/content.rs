//! The text, tables and frames of an OpenDocument file.

use roxmltree::Node;

use super::Reader;
use crate::marked;
use crate::office::flow::{Cell, File, Font, Item, Role, Row, Story};
use crate::office::math;
use crate::office::xml::{self, child, children, descendants, elements, name};

const MOST_SPACES: usize = 80;
/// What describes a thing and is not shown, or is no longer in the text.
const UNSHOWN: &[&str] = &[
    "tracked-changes",
    "forms",
    "title",
    "desc",
    "ruby-text",
    "number",
    "creator",
    "date",
    "creator-initials",
    "sender-initials",
    "date-string",
    "binary-data",
    "script",
    "event-listeners",
    "hidden-paragraph",
];

impl<'a> Reader<'a, '_> {
    pub(super) fn story(&mut self, node: Node<'a, 'a>, mut story: Story) -> Vec<Item> {
        let lists = self.lists.suspend();
        self.blocks(node, &mut story);
        self.lists.resume(lists);
        story.finish()
    }

    fn blocks(&mut self, parent: Node<'a, 'a>, story: &mut Story) {
        for node in elements(parent) {
            match name(node) {
                "p" | "h" => self.paragraph(node, story),
                "list" => {
                    self.lists.open(node, &self.styles);
                    for item in elements(node) {
                        self.lists.start_item(item);
                        self.blocks(item, story);
                    }
                    self.lists.close();
                }
                "table" => {
                    let mut rows = Vec::new();
                    self.rows(node, story, &mut rows);
                    story.push(Item::Table(rows));
                }
                "section" if is_hidden(node) => {}
                _ if is_shape(node) => {
                    self.shape(node, story).into_iter().for_each(|item| story.push(item))
                }
                unshown if UNSHOWN.contains(&unshown) || unshown.ends_with("-source") => {}
                _ => self.blocks(node, story),
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>, story: &mut Story) {
        let (mut layout, font) = self.styles.paragraph(paragraph);
        self.masters.extend(self.styles.attribute(paragraph, "master-page-name"));
        if child(paragraph, "hidden-paragraph").is_some_and(is_hidden) {
            return;
        }
        let level = (name(paragraph) == "h")
            .then(|| xml::number(paragraph, "outline-level").unwrap_or(1).max(1));
        layout.role = level.map_or(layout.role, Role::Heading);
        // A style that names a list, even none, takes its headings out of the outline's numbers.
        let is_numbered = paragraph.attribute("is-list-header") != Some("true")
            && self
                .styles
                .attribute(paragraph, "list-style-name")
                .is_none_or(|list| list == "Outline");
        self.inline(paragraph, font, story);
        story.drop_open_instructions();
        story.end_paragraph(layout, font, || {
            self.lists.next(paragraph, level.filter(|_| is_numbered))
        });
    }

    fn inline(&mut self, parent: Node<'a, 'a>, font: Font, story: &mut Story) {
        for node in parent.children() {
            match name(node) {
                _ if node.is_text() => story.text(&folded(node.text().unwrap_or_default()), font),
                "span" => self.inline(node, self.styles.span(node, font), story),
                "s" => story
                    .text(&" ".repeat(xml::number(node, "c").unwrap_or(1).min(MOST_SPACES)), font),
                "tab" => story.sign("\t", font),
                "line-break" => story.sign("\n", font),
                "page-number" | "page-count" | "date" | "time" | "print-date"
                    if node.attribute("fixed") != Some("true") =>
                {
                    story.page_number(&xml::text(node), font)
                }
                "note"
                    if let Some(body) =
                        child(node, "note-body").filter(|_| !font.is_left_out()) =>
                {
                    self.notes += 1;
                    story.note(self.notes, self.story(body, Story::default()), font);
                }
                "annotation" => story.attach(self.comment(node)),
                "fieldmark" | "fieldmark-start" => {
                    story.sign(&form_field(node).unwrap_or_default(), font)
                }
                "control" => story.sign(&self.control(node).unwrap_or_default(), font),
                "hidden-text" if is_hidden(node) => {}
                "note" | "ruby-text" | "number" | "script" | "hidden-paragraph" => {}
                _ if is_shape(node) && font.is_hidden => {}
                "frame" if let Some(formula) = self.formula(node) => story.sign(&formula, font),
                _ if is_shape(node) => story.attach(Item::Frame(self.shape(node, story))),
                _ => self.inline(node, font, story),
            }
        }
    }

    pub(super) fn comment(&mut self, node: Node<'a, 'a>) -> Item {
        Item::Comment(
            child(node, "creator").map(xml::text).unwrap_or_default(),
            self.story(node, Story::default()),
        )
    }

    fn control(&mut self, node: Node) -> Option<String> {
        let control = self.controls.remove(node.attribute("control")?)?;
        let is = |attributes: [&str; 2]| {
            matches!(
                attributes.into_iter().find_map(|own| control.attribute(own)),
                Some("checked" | "true")
            )
        };
        let label = control.attribute("label").unwrap_or_default();
        match name(control) {
            "checkbox" => Some(format!("{} {label}", marked::tick(is(["current-state", "state"])))),
            "radio" => {
                Some(format!("{} {label}", marked::tick(is(["current-selected", "selected"]))))
            }
            "listbox" => {
                let chosen = children(control, "option")
                    .find(|option| option.attribute("current-selected") == Some("true"));
                chosen?.attribute("label").map(str::to_owned)
            }
            _ => control.attribute("current-value").map(str::to_owned),
        }
    }

    /// A frame holds one thing, and after it a picture of that for other programs.
    pub(super) fn shape(&mut self, shape: Node<'a, 'a>, outer: &Story) -> Vec<Item> {
        let Some(inside) = shape.first_element_child().filter(|_| name(shape) == "frame") else {
            return self.story(shape, outer.inner());
        };
        let path = inside.attribute("href").unwrap_or_default().trim_start_matches("./");
        match name(inside) {
            "image" => self
                .package
                .take(path)
                .map(Item::Picture)
                .into_iter()
                .chain(self.story(inside, outer.inner()))
                .collect(),
            "object" if let Some(formula) = self.formula(shape) => vec![Item::plain(&formula)],
            "object" => self.object(path),
            "object-ole" => {
                Vec::from_iter(self.package.take(path).map(File::object).map(Item::File))
            }
            "table" => {
                let mut rows = Vec::new();
                self.rows(inside, outer, &mut rows);
                vec![Item::Table(rows)]
            }
            _ => self.story(inside, outer.inner()),
        }
    }

    fn formula(&mut self, frame: Node) -> Option<String> {
        let object = child(frame, "object")?;
        if let Some(own) = child(object, "math") {
            return Some(math::from_mathml(own));
        }
        let part = format!(
            "{}/content.xml",
            object.attribute("href")?.trim_start_matches("./").trim_end_matches('/')
        );
        let text = self.formulas.insert(part.clone()).then(|| self.package.text(&part))??;
        let xml = xml::parse(&text).ok()?;
        Some(xml.root_element()).filter(|root| name(*root) == "math").map(math::from_mathml)
    }

    fn rows(&mut self, parent: Node<'a, 'a>, story: &Story, rows: &mut Vec<Row>) {
        for node in elements(parent) {
            match name(node) {
                "table-row" => {
                    let is_header = name(parent) == "table-header-rows";
                    rows.push(
                        self.row(node, story)
                            .into_iter()
                            .map(|cell| Cell { is_header, ..cell })
                            .collect(),
                    );
                }
                _ => self.rows(node, story, rows),
            }
        }
    }

    fn row(&mut self, row: Node<'a, 'a>, story: &Story) -> Row {
        let (mut cells, mut column) = (Row::new(), 0i32);
        for node in elements(row) {
            let count = |attribute| xml::number::<u16>(node, attribute).unwrap_or(1).max(1);
            let repeats = count("number-columns-repeated");
            if name(node) == "table-cell" {
                let items = self.story(node, story.inner());
                // Only a plain value is stored once for a run of cells.
                if let [Item::Paragraph(value)] = &items[..] {
                    for offset in 1..repeats {
                        let Some(left) = self
                            .copied_bytes_left
                            .checked_sub(value.text.len() + size_of::<Item>())
                        else {
                            break;
                        };
                        self.copied_bytes_left = left;
                        cells.push(Cell::at(
                            column.saturating_add(offset.into()),
                            1,
                            items.clone(),
                        ));
                    }
                }
                let rows_below = u32::from(count("number-rows-spanned")) - 1;
                cells.push(Cell {
                    rows_below,
                    ..Cell::at(column, count("number-columns-spanned").into(), items)
                });
            }
            column = column.saturating_add(repeats.into());
        }
        cells.sort_by_key(|cell| cell.left);
        cells
    }
}

pub(super) fn is_shape(node: Node) -> bool {
    node.tag_name().namespace().is_some_and(|space| space.contains(":drawing:"))
        && name(node) != "a"
}

fn is_hidden(node: Node) -> bool {
    node.attribute("display") == Some("none") || node.attribute("is-hidden") == Some("true")
}

/// Any run of white space in the XML is one space on the page.
fn folded(text: &str) -> String {
    let mut folded: Vec<char> =
        text.chars().map(|c| if c.is_ascii_whitespace() { ' ' } else { c }).collect();
    folded.dedup_by(|a, b| *a == ' ' && *b == ' ');
    String::from_iter(folded)
}

/// The tick or choice of a field that came from Word.
fn form_field(field: Node) -> Option<String> {
    let values = |wanted| {
        let named = descendants(field, "param")
            .filter(move |found| found.attribute("name") == Some(wanted));
        named.filter_map(|found| found.attribute("value"))
    };
    if field.attribute("type")?.ends_with("FORMCHECKBOX") {
        return Some(marked::tick(values("Checkbox_Checked").next() == Some("true")).to_string());
    }
    let chosen = values("Dropdown_Selected").next()?.parse().ok()?;
    values("Dropdown_ListEntry").nth(chosen).map(str::to_owned)
}
