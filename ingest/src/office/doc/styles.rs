//! A DOC file's fonts, styles and lists.

use std::collections::HashMap;

use super::changes::{self, ParagraphFormat};
use super::file::{Streams, Table};
use super::text::Format;
use crate::office::binary::{take_counted, take_string, u16_at, u32_at, utf16};
use crate::office::flow::{Font, Role};
use crate::office::numbering::{LEVELS, Level, List, Numbering};
use crate::office::numerals::Numeral;
use crate::office::symbols::{self, SymbolFont};

const LONGEST_CHAIN: usize = 16;
const MOST_STYLES: usize = 0xFFE;
const DEFAULT_SIZE: u16 = 20;

pub(super) struct Styles<'a> {
    pub faces: Vec<Option<SymbolFont>>,
    stored: Vec<Option<Style<'a>>>,
    resolved: Vec<(ParagraphFormat, Font)>,
}

struct Style<'a> {
    role: Option<Role>,
    base: usize,
    paragraph_changes: &'a [u8],
    run_changes: &'a [u8],
}

impl<'a> Styles<'a> {
    pub fn read(streams: &'a Streams) -> Self {
        let mut table = streams.table(Table::Styles);
        let header = take_counted(&mut table, 1).unwrap_or_default();
        let fixed_bytes = u16_at(header, 2).unwrap_or_default().into();
        let records = std::iter::from_fn(|| take_counted(&mut table, 1)).take(MOST_STYLES);
        let stored = records.map(|record| Style::read(record, fixed_bytes)).collect();
        let mut styles =
            Self { faces: faces(streams.table(Table::Fonts)), stored, resolved: Vec::new() };
        styles.resolved = (0..styles.stored.len()).map(|index| styles.resolve(index)).collect();
        styles
    }

    /// A style and those that it is based on, the most general first.
    fn chain(&self, index: usize) -> impl Iterator<Item = &Style<'a>> {
        let style = |index: usize| self.stored.get(index)?.as_ref();
        let chain = std::iter::successors(style(index), |last| style(last.base));
        Vec::from_iter(chain.take(LONGEST_CHAIN)).into_iter().rev()
    }

    fn resolve(&self, index: usize) -> (ParagraphFormat, Font) {
        let (mut format, mut font) =
            (ParagraphFormat::default(), Font { size: DEFAULT_SIZE, ..Font::default() });
        for style in self.chain(index) {
            format.apply(style.paragraph_changes, &[]);
            format.layout.role = style.role.unwrap_or(format.layout.role);
            changes::apply_to_font(&mut font, style.run_changes, &self.faces);
        }
        (format, font)
    }

    pub fn paragraph(&self, own: &Format, data: &[u8]) -> (ParagraphFormat, Font) {
        let index = u16_at(own.changes, 0).unwrap_or_default();
        let (mut format, font) = self.resolved.get(usize::from(index)).cloned().unwrap_or_default();
        format.apply(own.changes.get(2..).unwrap_or_default(), data);
        format.apply(&own.late_changes, data);
        (format, font)
    }

    /// `font` is the paragraph's.
    pub fn font(&self, mut font: Font, own: &Format) -> Font {
        let index =
            changes::find(own.changes, changes::RUN_STYLE).and_then(|value| u16_at(value, 0));
        let styles = index.into_iter().flat_map(|index| self.chain(index.into()));
        for changes in styles.map(|style| style.run_changes).chain([own.changes, &own.late_changes])
        {
            changes::apply_to_font(&mut font, changes, &self.faces);
        }
        font
    }
}

impl<'a> Style<'a> {
    fn read(record: &'a [u8], fixed_bytes: usize) -> Option<Self> {
        const MOST_BYTES: usize = 1_024;
        let (built_in, kind_and_base) = (u16_at(record, 0)? & 0xFFF, u16_at(record, 2)?);
        let mut rest = record.get(fixed_bytes..record.len().min(MOST_BYTES))?;
        let name = take_string(&mut rest)?;
        rest.split_off(..2)?;
        let mut next_list = || {
            let changes = take_counted(&mut rest, 1).unwrap_or_default();
            rest = rest.get(changes.len() % 2..).unwrap_or_default();
            changes
        };
        let is_for_paragraphs = kind_and_base & 0xF == 1;
        let paragraph_changes =
            is_for_paragraphs.then(|| next_list().get(2..)).flatten().unwrap_or_default();
        // Built-in styles are named in the writer's language, but numbered alike.
        let role = match built_in {
            1..=9 => Some(Role::Heading(built_in as u8)),
            19..=27 | 74 => Some(Role::FrontMatter),
            34 => Some(Role::Caption),
            62 => Some(Role::Heading(1)),
            _ => Role::of_style(&name),
        };
        Some(Self {
            role,
            base: (kind_and_base >> 4).into(),
            paragraph_changes,
            run_changes: next_list(),
        })
    }
}

fn faces(table: &[u8]) -> Vec<Option<SymbolFont>> {
    const NAME_OFFSET: usize = 39;
    let mut rest = table.get(4..).unwrap_or_default();
    let face = || {
        let length = usize::from(*rest.split_off_first()?);
        let names = utf16(rest.split_off(..length)?.get(NAME_OFFSET..).unwrap_or_default());
        Some(names.split('\0').next().and_then(SymbolFont::named))
    };
    std::iter::from_fn(face).collect()
}

/// As many lists as can be read of a damaged table.
pub(super) fn numbering(streams: &Streams, faces: &[Option<SymbolFont>]) -> Numbering {
    let mut numbering = Numbering::default();
    if !streams.table(Table::Lists).is_empty() {
        let definitions = definitions(streams.from(Table::Lists), faces).unwrap_or_default();
        add_instances(streams.table(Table::ListInstances), &definitions, faces, &mut numbering);
    }
    numbering
}

/// The levels of all lists follow the last list's record.
fn definitions(mut table: &[u8], faces: &[Option<SymbolFont>]) -> Option<HashMap<u32, List>> {
    let mut lists = HashMap::new();
    for record in take_counted(&mut table, 28)?.chunks(28) {
        let mut list = List::new(u32_at(record, 0)?);
        let has_one_level = record[26] & 1 == 1;
        for depth in 0..if has_one_level { 1 } else { LEVELS } {
            let Some(level) = take_level(&mut table, faces) else { return Some(lists) };
            list.define(depth, level);
        }
        lists.insert(list.counter, list);
    }
    Some(lists)
}

fn add_instances(
    mut table: &[u8],
    definitions: &HashMap<u32, List>,
    faces: &[Option<SymbolFont>],
    numbering: &mut Numbering,
) -> Option<()> {
    const SETS_START: u8 = 0x10;
    const SETS_LEVEL: u8 = 0x20;
    let count = u16_at(table.split_off(..4)?, 0)?;
    for (number, record) in (1..).zip(table.split_off(..16 * usize::from(count))?.chunks(16)) {
        let list = definitions.get(&u32_at(record, 0)?).cloned().unwrap_or_default();
        let list = numbering.lists.entry(number).or_insert(list);
        table = table.get(4..).unwrap_or_default();
        for _ in 0..record[12] {
            let change = table.split_off(..8)?;
            let (mut start, depth) = (u32_at(change, 0)?, usize::from(change[4] & 0xF));
            if change[4] & SETS_LEVEL != 0 {
                let level = take_level(&mut table, faces)?;
                start = level.start;
                list.define(depth, level);
            }
            if change[4] & SETS_START != 0 {
                list.start_at(depth, start);
            }
        }
    }
    Some(())
}

fn take_level(table: &mut &[u8], faces: &[Option<SymbolFont>]) -> Option<Level> {
    const IS_LEGAL: u8 = 0x04;
    const LIMITS_RESTARTS: u8 = 0x08;
    let fixed = table.split_off(..28)?;
    table.split_off(..fixed[25].into())?;
    let mut font = Font::default();
    changes::apply_to_font(&mut font, table.split_off(..fixed[24].into())?, faces);
    let (numeral, pattern) = (Numeral::coded(fixed[4]), take_string(table)?);
    Some(Level {
        numeral,
        start: u32_at(fixed, 0)?,
        pattern: symbols::shown(&pattern, font.symbols.filter(|_| numeral == Numeral::Bullet))
            .into_owned(),
        restarted_by: (fixed[5] & LIMITS_RESTARTS != 0).then_some(fixed[26].into()),
        is_legal: fixed[5] & IS_LEGAL != 0,
    })
}
