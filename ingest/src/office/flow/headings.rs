//! Finds the headings that were made by hand, as bold or large lines, and gives them levels.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use lorebase_document::patterns;
use regex::RegexSet;

use super::{Item, Paragraph, Role};

/// In bytes, which allows for Chinese saying more with fewer characters.
const LONGEST_BOLD: usize = 100;
const LONGEST_LARGE: usize = 180;
const DEEPEST_LEVEL: u8 = 9;

/// How much a line stands out: the greater encloses the lesser.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Prominence {
    size: u16,
    is_centred: bool,
    numbering: Reverse<usize>,
    is_bold: bool,
}

/// The type that most of the text is set in.
struct BodyType {
    size: u16,
    is_bold: bool,
}

struct OpenHeading {
    level: u8,
    prominence: Prominence,
    has_style: bool,
}

pub(super) fn mark(items: &mut [Item]) {
    let body = BodyType::of(items);
    // `Some(None)` is ordinary text or a table, which a heading may lead.
    let look = |item: &Item| match item {
        Item::Paragraph(paragraph) if paragraph.text.is_empty() => None,
        Item::Paragraph(paragraph) => {
            Some(body.sets_off(paragraph).then(|| Prominence::of(paragraph)))
        }
        Item::Table(_) | Item::File(_) => Some(None),
        _ => None,
    };
    let lines: Vec<_> =
        items.iter().enumerate().filter_map(|(index, item)| Some((index, look(item)?))).collect();
    let mut open: Vec<OpenHeading> = Vec::new();
    for (at, &(index, look)) in lines.iter().enumerate() {
        let Item::Paragraph(paragraph) = &mut items[index] else { continue };
        if let Role::Heading(level) = paragraph.layout.role {
            open.retain(|open| open.has_style && open.level < level);
            open.push(OpenHeading {
                level,
                prominence: Prominence::of(paragraph),
                has_style: true,
            });
            continue;
        }
        // Lines of one look that follow each other are a cover, an address or a list.
        let leads_text = lines.get(at + 1).is_some_and(|next| next.1 < look);
        let follows_its_like = at > 0 && lines[at - 1].1 == look;
        let Some(prominence) = look.filter(|_| leads_text && !follows_its_like) else { continue };
        let ends = |open: &mut OpenHeading| {
            open.prominence <= prominence && (!open.has_style || prominence.size > body.size)
        };
        while open.pop_if(ends).is_some() {}
        let level = open.last().map_or(1, |open| open.level.saturating_add(1)).min(DEEPEST_LEVEL);
        open.push(OpenHeading { level, prominence, has_style: false });
        paragraph.layout.role = Role::Heading(level);
    }
}

impl BodyType {
    fn of(items: &[Item]) -> Self {
        let mut bytes = BTreeMap::new();
        weigh(items, &mut bytes);
        let most = bytes.into_iter().rev().max_by_key(|(_, bytes)| *bytes);
        let (size, is_bold) = most.unwrap_or_default().0;
        Self { size, is_bold }
    }

    fn sets_off(&self, paragraph: &Paragraph) -> bool {
        patterns! {
            /// A sentence, a caption, an item, or a line of a form.
            OTHER_LINE = concat!(
                r#"[.,;:!?。，；：！？]["'”’)）]?$|。|^\p{Ll}"#,
                r"|^(Figure|Fig\.|Table|图|圖|表)\s*\d",
                r"|^[•·*–-]|[☐☑☒]|___|.{12}\t",
            );
        }
        let Paragraph { text, size, is_bold, layout, label } = paragraph;
        let is_large =
            u32::from(*size) * 100 > u32::from(self.size) * if *is_bold { 105 } else { 114 };
        let stands_out = match is_large {
            true => text.len() <= LONGEST_LARGE,
            false => {
                *is_bold
                    && !self.is_bold
                    && *size >= self.size
                    && text.len() <= LONGEST_BOLD
                    && !text.contains('\n')
            }
        };
        let labels_a_value = || {
            text.contains([':', '：'])
                && label.is_none()
                && numbering_depth(text).is_none()
                && !(is_large && layout.is_centred)
        };
        layout.role == Role::Body
            && stands_out
            && label.as_deref() != Some("")
            && text.chars().filter(|c| c.is_alphabetic()).count() > 1
            && !OTHER_LINE.is_match(text)
            && !labels_a_value()
    }
}

/// Tables are often in smaller type than the text around them, so they count for less.
fn weigh(items: &[Item], bytes: &mut BTreeMap<(u16, bool), usize>) {
    const TABLE_DISCOUNT: usize = 4;
    for item in items {
        match item {
            Item::Paragraph(paragraph) if paragraph.layout.role == Role::Body => {
                *bytes.entry((paragraph.size, paragraph.is_bold)).or_default() +=
                    paragraph.text.len();
            }
            Item::Table(rows) => {
                let mut inside = BTreeMap::new();
                rows.iter().flatten().for_each(|cell| weigh(&cell.items, &mut inside));
                for (look, count) in inside {
                    *bytes.entry(look).or_default() += count / TABLE_DISCOUNT;
                }
            }
            _ => {}
        }
    }
}

impl Prominence {
    fn of(paragraph: &Paragraph) -> Self {
        // A line without a number ranks with `1.`.
        const WITHOUT_NUMBER: usize = 6;
        let is_centred = paragraph.layout.is_centred;
        let depth = numbering_depth(&paragraph.labelled_text());
        let numbering = Reverse(depth.unwrap_or(if is_centred { 0 } else { WITHOUT_NUMBER }));
        Self { size: paragraph.size, is_centred, numbering, is_bold: paragraph.is_bold }
    }
}

/// Puts `2.1` under `2`, and `（一）` under `一、`, where both are of one size.
fn numbering_depth(text: &str) -> Option<usize> {
    static LABELS: LazyLock<RegexSet> = LazyLock::new(|| {
        let chinese = "[0-9一二三四五六七八九十百零〇]+";
        RegexSet::new([
            format!(r"^第{chinese}(编|篇|部分)|^(?i:part) [0-9IVX]"),
            format!(r"^第{chinese}章|^(?i:chapter|appendix|annex|schedule) [0-9A-Z]|^附[件录]"),
            format!(r"^第{chinese}[节節]|^(?i:article) [0-9IVX]"),
            format!(r"^第{chinese}[条條]|^(?i:section|step) [0-9IVX]|^([一二三四五六七八九十]+、|[IVX]+\. )"),
            r"^[（(][一二三四五六七八九十]+[）)]".to_owned(),
            r"^[0-9]{1,2}([.、．]([^0-9]|$)|\s)|^[A-Z]\. ".to_owned(),
            r"^[0-9]{1,2}\.[0-9]{1,2}\.?([^0-9.]|$)".to_owned(),
            r"^[0-9]{1,2}(\.[0-9]{1,2}){2}".to_owned(),
            r"^[（(]?[0-9a-z]{1,2}[）)]".to_owned(),
        ])
        .expect("valid")
    });
    LABELS.matches(text).iter().next().map(|kind| kind + 1)
}
