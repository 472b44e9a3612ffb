//! Finds a quote among the blocks of its pages. White space and the bars between cells count for nothing.

use std::ops::{Range, RangeInclusive};

use lorebase_document::{Block, Content, TextBox};

/// A quote, and what stands around it in its source.
pub struct Quoted {
    pub before: String,
    pub text: String,
    pub after: String,
}

/// The text of some pages, and the boxes that hold it.
pub struct Printed<'a> {
    letters: String,
    lines: Vec<(Range<usize>, TextBox)>,
    rows: Vec<(Range<usize>, &'a [String])>,
}

impl<'a> Printed<'a> {
    pub fn of(blocks: &'a [Block], pages: RangeInclusive<u32>) -> Self {
        let mut printed = Self { letters: String::new(), lines: Vec::new(), rows: Vec::new() };
        for block in blocks.iter().filter(|block| pages.contains(&block.place.page.unwrap_or(1))) {
            let start = printed.letters.len();
            let all = block.content.texts().iter().flat_map(|text| text.chars());
            let mut rest = all.filter(|letter| !letter.is_whitespace());
            for line in &block.place.boxes {
                let start = printed.letters.len();
                printed.letters.extend(rest.by_ref().take(line.chars as usize).filter(counts));
                printed.lines.push((start..printed.letters.len(), *line));
            }
            printed.letters.extend(rest.filter(counts));
            if let Content::TableRow { cells } = &block.content {
                printed.rows.push((start..printed.letters.len(), cells));
            }
        }
        printed
    }

    /// In the quote's order. A chunk repeats a table's header, so its lines need not follow one another on the page.
    pub fn boxes_of(&self, Quoted { before, text, after }: &Quoted) -> Vec<TextBox> {
        let by_line = || {
            let mut end = 0;
            let lines = text.split_inclusive('\n').filter_map(|line| {
                end += line.len();
                let before = format!("{before}{}", &text[..end - line.len()]);
                let after = format!("{}{after}", &text[end..]);
                self.find(&before, line, &after).or_else(|| self.labelled_row(&before, line))
            });
            lines.collect()
        };
        let found = self.find(before, text, after).map_or_else(by_line, |whole| vec![whole]);
        let mut boxes: Vec<TextBox> = Vec::new();
        for part in found {
            for (range, line) in &self.lines {
                let is_new = |one: &TextBox| (one.page, one.rect) != (line.page, line.rect);
                if range.start.max(part.start) < range.end.min(part.end) && boxes.iter().all(is_new)
                {
                    boxes.push(*line);
                }
            }
        }
        boxes
    }

    /// Of several places with these words, the first of those whose surroundings agree furthest.
    fn find(&self, before: &str, text: &str, after: &str) -> Option<Range<usize>> {
        let [before, text, after] =
            [before, text, after].map(|text| text.chars().filter(counts).collect::<String>());
        let agreement = |place: &Range<usize>| {
            let back = self.letters[..place.start].chars().rev().zip(before.chars().rev());
            let on = self.letters[place.end..].chars().zip(after.chars());
            let agree = |(one, other): &(char, char)| one == other;
            back.take_while(agree).count() + on.take_while(agree).count()
        };
        let places = self.letters.rmatch_indices(&text).take_while(|_| !text.is_empty());
        places.map(|(start, _)| start..start + text.len()).max_by_key(agreement)
    }

    /// The row of which a chunk gives each value after its column's name, as it does in a wide table.
    fn labelled_row(&self, before: &str, line: &str) -> Option<Range<usize>> {
        let line = format!("{}{line}", before.rsplit('\n').next().unwrap_or_default());
        let fields = line.split('|').filter_map(|field| field.split_once(": "));
        let values: Vec<&str> = fields.map(|(_, value)| value.trim()).collect();
        let held = |cells: &[String]| {
            values.iter().filter(|value| cells.iter().any(|cell| cell.trim() == **value)).count()
        };
        let (range, cells) = self.rows.iter().rev().max_by_key(|(_, cells)| held(cells))?;
        // The last value may be only a part of its cell.
        (held(cells) >= values.len().max(2) - 1).then(|| range.clone())
    }
}

fn counts(letter: &char) -> bool {
    !letter.is_whitespace() && *letter != '|'
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line has a box whose top is its number on the page, from 1. A line with bars is a row.
    fn page(number: u32, blocks: &[&str]) -> Vec<Block> {
        let mut top = 0.0;
        let block = |text: &&str| {
            let mut block = Block::from(match text.contains('|') {
                true => Content::TableRow { cells: text.split('|').map(String::from).collect() },
                false => Content::Paragraph { text: text.replace('\n', " ") },
            });
            block.place.page = Some(number);
            for line in text.lines() {
                top += 1.0;
                let chars = line.chars().filter(counts).count() as u32;
                block.place.boxes.push(TextBox { page: number, rect: [0.0, top, 1.0, top], chars });
            }
            block
        };
        blocks.iter().map(block).collect()
    }

    /// The page and number of each line that holds what stands in brackets.
    fn lines(blocks: &[Block], source: &str) -> Vec<(u32, u32)> {
        let parts: Vec<_> = source.split(['[', ']']).map(String::from).collect();
        let [before, text, after] = parts.try_into().unwrap();
        let boxes = Printed::of(blocks, 1..=2).boxes_of(&Quoted { before, text, after });
        boxes.iter().map(|line| (line.page, line.rect[1] as u32)).collect()
    }

    #[test]
    fn only_the_lines_with_a_part_of_the_quote_are_covered() {
        let first = page(1, &["水泵每半年\n保养一次。滤芯\n每年更换。\n密封圈在"]);
        let blocks = [first, page(2, &["漏水时更换。\n完"])].concat();
        assert_eq!(lines(&blocks, "[水泵每半年保养一次。]"), [(1, 1), (1, 2)]);
        assert_eq!(lines(&blocks, "[滤芯每年更换。]"), [(1, 2), (1, 3)]);
        assert_eq!(lines(&blocks, "[密封圈在漏水时更换。]"), [(1, 4), (2, 1)]);
        assert_eq!(lines(&blocks, "[轴承]"), []);
    }

    #[test]
    fn words_that_a_page_repeats_are_told_apart_by_their_surroundings() {
        let blocks = page(1, &["Vans", "No fee is due.", "Trucks", "No fee is due.", "Buses"]);
        assert_eq!(lines(&blocks, "Vans[No fee is due.]"), [(1, 2)]);
        assert_eq!(lines(&blocks, "Trucks[No fee is due.]"), [(1, 4)]);
        assert_eq!(lines(&blocks, "[No fee is due.] Buses"), [(1, 4)]);
        assert_eq!(lines(&blocks, "[No fee is due.]"), [(1, 2)]);
    }

    #[test]
    fn a_row_is_found_under_a_repeated_header_and_with_its_columns_names() {
        let blocks = page(1, &["Part|Price|Stock", "Seal|12|5", "Filter|12|9", "Valve|40|5"]);
        assert_eq!(lines(&blocks, "[Part | Price | Stock\nValve | 40 | 5]"), [(1, 1), (1, 4)]);
        assert_eq!(lines(&blocks, "[Part: Filter | Price: 12 | Stock: 9]"), [(1, 3)]);
        assert_eq!(lines(&blocks, "Part: Valve | [Stock: 5]"), [(1, 4)]);
        assert_eq!(lines(&blocks, "[Part: Hose | Price: 7 | Stock: 5]"), []);
    }
}
