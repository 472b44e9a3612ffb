//! From an editor's change to a chunk, to patches of the blocks that it was cut from.

use std::collections::BTreeSet;
use std::ops::Range;

use lorebase_common::error::{Code, Error, Result};
use lorebase_document::{BETWEEN_CELLS, Block, Content, Span, group_in_line};
use unicode_segmentation::UnicodeSegmentation;

use super::patch::{Lead, Patch, places, shown};

/// A block's index, and a byte in its text.
type Spot = (usize, usize);

struct Drafter<'a> {
    blocks: &'a [Block],
    texts: Vec<String>,
    /// Some place within the chunk.
    anchor: Spot,
    taken: BTreeSet<Spot>,
    patches: Vec<Patch>,
}

/// `new` is `None` to hide the chunk. `blocks` are all of the document's, as corrected so far.
pub fn draft_patches(
    blocks: &[Block],
    old: &str,
    span: &Span,
    new: Option<&str>,
) -> Result<Vec<Patch>> {
    let texts = blocks.iter().map(|block| shown(&block.content)).collect();
    let mut drafter =
        Drafter { blocks, texts, anchor: (0, 0), taken: BTreeSet::new(), patches: Vec::new() };
    let old = lines(old);
    drafter.anchor = drafter.find_anchor(&old, span).unwrap_or_default();
    match new {
        None => old.iter().try_for_each(|line| drafter.remove(line))?,
        Some(new) => drafter.change_lines(&old, &lines(new))?,
    }
    if drafter.patches.is_empty() {
        return Err(Code::InvalidRequest.because(
            "this would change nothing; headings and the names of columns stay for the chunks that share them",
        ));
    }
    Ok(drafter.patches)
}

/// A row of one cell is shown with a bar after it.
fn lines(text: &str) -> Vec<&str> {
    fn bare(line: &str) -> &str {
        line.strip_suffix(" |").filter(|_| group_in_line(line).is_none()).unwrap_or(line)
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(bare).collect()
}

/// The two, without what they share at both ends. `old` keeps an item, so that an addition has a place.
fn differing<'a, T: PartialEq>(old: &'a [T], new: &'a [T]) -> (&'a [T], &'a [T]) {
    let most = new.len().min(old.len().saturating_sub(1));
    let start = old.iter().zip(new).take(most).take_while(|(one, other)| one == other).count();
    let backwards = old.iter().rev().zip(new.iter().rev()).take(most - start);
    let end = backwards.take_while(|(one, other)| one == other).count();
    (&old[start..old.len() - end], &new[start..new.len() - end])
}

impl Drafter<'_> {
    /// The chunk's words that stand in the fewest places, there on its page or in its rows.
    fn find_anchor(&self, lines: &[&str], span: &Span) -> Option<Spot> {
        let within = |at: Option<u32>, first: Option<u32>, last: Option<u32>| {
            at.zip(first).is_none_or(|(at, first)| (first..=last.unwrap_or(first)).contains(&at))
        };
        let is_in_span = |(index, _): &Spot| {
            let Block { place, content } = &self.blocks[*index];
            !matches!(content, Content::TableHeader { .. })
                && place.sheet == span.sheet
                && within(place.page, span.page, span.page_end)
                && within(place.row, span.row, span.row_end)
        };
        let parts = lines
            .iter()
            .flat_map(|line| [*line].into_iter().chain(line.split(BETWEEN_CELLS).map(value)));
        let found = parts.map(|part| self.spots(part).filter(is_in_span).collect::<Vec<_>>());
        found.filter(|spots| !spots.is_empty()).min_by_key(Vec::len).map(|spots| spots[0])
    }

    fn change_lines(&mut self, old: &[&str], new: &[&str]) -> Result<()> {
        if old == new || old.is_empty() {
            return Ok(());
        }
        let (old, new) = differing(old, new);
        if old.len() == new.len() {
            let mut changed = old.iter().zip(new).filter(|(old, new)| old != new);
            return changed.try_for_each(|(old, new)| self.change_line(old, new));
        }
        // A line that stays splits the change in two, so that rows stay rows and prose stays prose.
        let stays =
            |(at, line): (usize, &&str)| Some((at, new.iter().position(|one| one == line)?));
        match old.iter().enumerate().filter_map(stays).find(|(at, _)| *at > 0) {
            Some((at, new_at)) => {
                self.change_lines(&old[..at], &new[..new_at])?;
                self.change_lines(&old[at..], &new[new_at..])
            }
            None if new.is_empty() => old.iter().try_for_each(|line| self.remove(line)),
            None => {
                self.change_line(old[0], &new.join("\n"))?;
                old[1..].iter().try_for_each(|line| self.remove(line))
            }
        }
    }

    /// Takes as few sentences as it can, so that a later edition may change the others.
    fn change_line(&mut self, old: &str, new: &str) -> Result<()> {
        if old == new || self.is_a_row(old) && self.replace(old, new) {
            return Ok(());
        }
        let [old_fields, new_fields] =
            [old, new].map(|line| line.split(BETWEEN_CELLS).collect::<Vec<_>>());
        if old_fields.len() > 1 && old_fields.len() == new_fields.len() {
            let mut fields = old_fields.into_iter().zip(new_fields);
            return fields.try_for_each(|(old, new)| self.change_line(old, new));
        }
        let [old, new] = [old, new].map(|line| line.split_sentence_bounds().collect::<Vec<_>>());
        let (old, new) = differing(&old, &new);
        let (old, new) = (old.concat(), new.concat());
        self.replace_somehow(old.trim(), new.trim())
    }

    fn remove(&mut self, line: &str) -> Result<()> {
        let is_shared = |(block, text): (&Block, &String)| {
            matches!(block.content, Content::Heading { .. } | Content::TableHeader { .. })
                && text.trim() == line
        };
        if group_in_line(line).is_some()
            || self.blocks.iter().zip(&self.texts).any(is_shared)
            || self.is_a_row(line) && self.replace(line, "")
        {
            return Ok(());
        }
        let sentences = line.split(BETWEEN_CELLS).flat_map(|field| field.split_sentence_bounds());
        let mut sentences = sentences.map(str::trim).filter(|sentence| !sentence.is_empty());
        sentences.try_for_each(|sentence| self.replace_somehow(sentence, ""))
    }

    fn is_a_row(&self, line: &str) -> bool {
        self.blocks.iter().zip(&self.texts).any(|(block, text)| {
            matches!(block.content, Content::TableHeader { .. } | Content::TableRow { .. })
                && text.trim() == line
        })
    }

    /// A wide row shows each value after its column's name, and a sentence may run on to the next page.
    fn replace_somehow(&mut self, old: &str, new: &str) -> Result<()> {
        if self.replace(old, new) || value(old) != old && self.replace(value(old), value(new)) {
            return Ok(());
        }
        for (at, _) in old.char_indices().skip(1) {
            let (head, rest) = (old[..at].trim_end(), old[at..].trim_start());
            let runs_on = |pair: &[String]| pair[0].ends_with(head) && pair[1].starts_with(rest);
            if let Some(index) = self.texts.windows(2).position(runs_on) {
                let start = self.texts[index].len() - head.len();
                self.add(index, start..start + head.len(), new);
                self.add(index + 1, 0..rest.len(), "");
                return Ok(());
            }
        }
        Err(not_found(old))
    }

    /// At the nearest place that no patch has yet. Returns whether there is one.
    fn replace(&mut self, old: &str, new: &str) -> bool {
        let is_a_row = self.is_a_row(old);
        let free = self.spots(old).filter(|spot| {
            !self.taken.contains(spot) && (!is_a_row || self.texts[spot.0].trim() == old)
        });
        let nearest = free.min_by_key(|(index, start)| {
            (index.abs_diff(self.anchor.0), start.abs_diff(self.anchor.1))
        });
        let Some((index, start)) = nearest else { return false };
        self.add(index, start..start + old.len(), new);
        true
    }

    fn add(&mut self, index: usize, range: Range<usize>, new: &str) {
        let (text, old) = (&self.texts[index], &self.texts[index][range.clone()]);
        let is_whole = text.trim() == old && !old.ends_with(['.', '!', '?', '。', '！', '？']);
        let rivals =
            self.spots(old).filter(|(other, _)| !is_whole || self.texts[*other].trim() == old);
        let lead = (rivals.count() > 1).then(|| {
            let before =
                self.texts[..index].iter().fold(Lead::default(), |lead, text| lead.after(text));
            before.after(&text[..range.start]).0
        });
        self.patches.push(Patch { old: old.into(), new: new.into(), is_whole, lead });
        self.taken.insert((index, range.start));
        self.anchor = (index, range.end);
    }

    fn spots<'b>(&'b self, words: &'b str) -> impl Iterator<Item = Spot> + 'b {
        let texts = self.texts.iter().enumerate().filter(move |_| !words.is_empty());
        texts.flat_map(move |(index, text)| places(text, words).map(move |start| (index, start)))
    }
}

/// A field without the name of its column.
fn value(field: &str) -> &str {
    field.split_once(": ").map_or(field, |(_, value)| value)
}

fn not_found(words: &str) -> Error {
    Code::InvalidRequest.because(format!(
        "the words `{words}` do not stand together in the document, so they cannot be changed as one; change less at a time"
    ))
}

#[cfg(test)]
mod tests {
    use lorebase_document::{Chunk, ChunkOptions, Place, chunk};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::Corrector;

    fn cut(blocks: &[Block], max_tokens: usize) -> Vec<Chunk> {
        let options = ChunkOptions { max_tokens, overlap_tokens: 0 };
        chunk(blocks, None, &options, &|text| text.split_whitespace().count())
    }

    fn corrected(blocks: &[Block], patches: Vec<Patch>) -> (String, bool) {
        let mut corrector = Corrector::new([(1, patches)]);
        let blocks = corrector.correct(blocks.to_vec());
        let texts: Vec<_> = blocks.iter().map(|block| shown(&block.content)).collect();
        (texts.join("\n"), corrector.losses().any(|(_, is_lost)| is_lost))
    }

    fn prose(text: &str) -> Block {
        Content::Paragraph { text: text.into() }.into()
    }

    fn row(cells: &[&str]) -> Block {
        Content::TableRow { cells: cells.iter().map(|cell| cell.to_string()).collect() }.into()
    }

    fn edit(blocks: &[Block], from: &str, to: &str) -> Vec<Patch> {
        let Chunk { text, span, .. } =
            cut(blocks, 64).into_iter().find(|one| one.text.contains(from)).unwrap();
        draft_patches(blocks, &text, &span, Some(&text.replacen(from, to, 1))).unwrap()
    }

    /// Every fact has a number of its own, and every block repeats a sentence.
    fn document(kinds: &[(u8, usize)]) -> Vec<Block> {
        let mut numbers = 1_000..;
        let mut facts = |count| {
            numbers
                .by_ref()
                .take(count)
                .map(|number| format!("Fact is {number} here."))
                .collect::<Vec<_>>()
        };
        let mut blocks = Vec::new();
        for &(kind, size) in kinds {
            match kind {
                0 => blocks.push(prose(&format!("{} Ask the desk.", facts(size).join(" ")))),
                1 => blocks
                    .extend(facts(size).into_iter().map(|text| Content::ListItem { text }.into())),
                _ => {
                    let cells = (0..size).map(|column| format!("Column {column}")).collect();
                    blocks.push(Content::TableHeader { cells }.into());
                    blocks.extend((0..3).map(|_| Content::TableRow { cells: facts(size) }.into()));
                }
            }
        }
        blocks
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_correction_changes_its_own_words_and_no_others(
            kinds in prop::collection::vec((0..3_u8, 1..12_usize), 1..6), size in 32..90_usize, picked: prop::sample::Index,
        ) {
            let blocks = document(&kinds);
            let (whole, chunks) = (corrected(&blocks, Vec::new()).0, cut(&blocks, size));
            let Chunk { text, span, .. } = picked.get(&chunks);
            let numbers = |text: &str| text.split(' ').filter(|word| word.parse::<u32>().is_ok_and(|number| number >= 1_000)).map(String::from).collect::<BTreeSet<_>>();
            let Some(last) = numbers(text).pop_last() else { return Ok(()) };

            let patches = draft_patches(&blocks, text, span, Some(&text.replace(&last, "7"))).unwrap();
            prop_assert_eq!(corrected(&blocks, patches), (whole.replace(&last, "7"), false));

            let (rest, is_lost) = corrected(&blocks, draft_patches(&blocks, text, span, None).unwrap());
            prop_assert_eq!((numbers(&rest), is_lost), (&numbers(&whole) - &numbers(text), false));
            let asks = |text: &str| text.matches("Ask the desk.").count();
            prop_assert_eq!(asks(&rest), asks(&whole) - asks(text));
        }
    }

    #[test]
    fn a_new_edition_keeps_a_correction_only_where_its_words_stand() {
        let old = [prose("Meals are paid. The limit is 5. Keep receipts."), row(&["Fee", "5"])];
        let patches = [edit(&old, "is 5", "is 7"), edit(&old, "| 5", "| 6")].concat();
        let reworded = [prose("Food is paid. The limit is 5. Keep all."), row(&["Fee", "5"])];
        let expected = "Food is paid. The limit is 7. Keep all.\nFee | 6";
        assert_eq!(corrected(&reworded, patches.clone()), (expected.into(), false));
        let changed = [prose("The limit is 5.5."), row(&["Fee", "5.5"]), row(&["Late Fee", "5"])];
        let expected = "The limit is 5.5.\nFee | 5.5\nLate Fee | 5";
        assert_eq!(corrected(&changed, patches), (expected.into(), true));
    }

    #[test]
    fn rows_can_be_added_and_a_sentence_changed_across_a_page() {
        let table = [row(&["甲", "1"]), row(&["乙", "2"])];
        let patches = edit(&table, "1\n", "1\n丙 | 3\n");
        assert_eq!(corrected(&table, patches).0, "甲 | 1\n丙 | 3\n乙 | 2");

        let on = |page, text| Block {
            place: Place { page: Some(page), ..Place::default() },
            ..prose(text)
        };
        let pages = [on(1, "It is blue. The pump is changed"), on(2, "every 40 hours. It hums.")];
        let patches = edit(&pages, "40", "400");
        let expected = "It is blue. The pump is changed every 400 hours.\nIt hums.";
        assert_eq!(corrected(&pages, patches).0, expected);
    }
}
