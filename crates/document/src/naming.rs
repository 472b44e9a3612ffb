//! What a document's name, title and opening lines say of it: its date, its edition, and its family.

use crate::date::{Date, dates};
use crate::script::chinese_number;
use crate::{Block, patterns};

/// What stands between the parts of a label, and between it and the headings.
pub(crate) const SEPARATOR: &str = " > ";
const OPENING_BLOCKS: usize = 15;
const OPENING_LINES: usize = 30;
const OPENING_LINE_BYTES: usize = 300;

patterns! {
    /// A bare `v8` counts only at the end, since elsewhere it is mostly a model.
    EDITION = r"(?xi) (?:19|20)[0-9]{2} \s? (?: 年?(?:修订版|修订|版) | edition | revision )
        | 第 [0-9一二三四五六七八九十]{1,3} (?: 版 | 次修订 )
        | [0-9]{1,2} (?:st|nd|rd|th) \s edition
        | (?-u:\b) (?: version | ver | revision | rev | edition ) \.? \s? (?: [0-9]+ (?:\.[0-9]+)* | [a-z] (?-u:\b) )
        | (?-u:\b) v [0-9]+ (?: (?:\.[0-9]+)+ | [)）\s]* $ )
        | [旧老新]版 | (?-u:\b) (?: old | new | draft | final ) [)）\s]* $";
    /// Words that tell editions of one document apart, and not one document from another.
    STAGES = r"(?xi) (?-u:\b) (?: old | new | draft | final | latest | current | revised | updated | copy | archived? | edition | fy ) (?-u:\b)
        | \([0-9]\) | 最新版? | 最终版? | 修订[版稿]? | 草案 | 试行 | 副本 | 归档 | 已?废止 | 历史版本";
    /// What is written anew for each period, and stays true of that period.
    RECORDS = r"(?xi) (?-u:\b) (?: reports? | minutes | meetings? | notes | statements? | results | earnings | accounts | budgets? | invoices?
            | reviews? | summary | logs? | newsletter | standup | payroll | sales | orders | annual | quarterly | monthly | weekly
            | (?:10|8|20)\s?[kqf] ) (?-u:\b) | q[1-4] (?-u:\b)
        | 报告 | [年季月周日财简]报 | 报表 | 纪要 | 会议(?:[^室]|$) | 记录 | 总结 | 预算 | 决算 | 账单 | 发票 | 日志 | 台账 | 明细 | 季度";
    DATE_LABEL = r"(?xi) ^\W* (?: (?: (?:meeting|issue|effective|publication|revision|last) \s )? (?: dated? | issued | published | updated | revised )
            (?: \s on )? | (?:会议|发布|生效|签订|签署|修订|更新|印发|施行)? (?:日期|时间) )? [\s:：|*(（]* $
        | (?: effective (?: \s (?:from|on|as\sof) )? | (?:takes?|in|into) \s (?:effect|force) \s (?:from|on) | applies \s from ) [\s:]* $";
    COMES_INTO_FORCE = r"^\s*(?:起|开始)?(?:正式)?(?:施行|实施|执行|生效|发布|印发)";
}

/// What a document is called.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    /// Its id, which for a file may hold its folders.
    pub id: &'a str,
    /// `None` for posted text.
    pub file_name: Option<&'a str>,
    /// The caller's or the file's own.
    pub title: Option<&'a str>,
}

impl Names<'_> {
    /// The file's name, the date and the title, without what one repeats of another.
    pub fn label(&self, date: Option<Date>) -> String {
        let letters =
            |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let title = self.title.map(str::trim).filter(|title| !title.is_empty());
        let stem = self
            .stem()
            .filter(|stem| title.is_none_or(|title| !letters(title).contains(&letters(stem))));
        let is_shown = |date: &Date| {
            stem.iter()
                .map(String::as_str)
                .chain(title)
                .flat_map(dates)
                .any(|(_, shown)| shown.lies_in(*date))
        };
        let date = date.filter(|date| !is_shown(date)).map(String::from);
        let parts = stem.iter().chain(&date).map(String::as_str).chain(title);
        parts.collect::<Vec<_>>().join(SEPARATOR)
    }

    /// The folders in its id, the file's name and the title: all that a question may call it by.
    pub fn all(&self) -> String {
        let path = self.file_name.map(|_| spaced(without_extension(self.path())));
        path.iter().map(String::as_str).chain(self.title).collect::<Vec<_>>().join("\n")
    }

    /// The most exact date in the file's name, or else in the title or a folder.
    pub fn date(&self) -> Option<Date> {
        let in_text = |text: &str| {
            let found = dates(text).map(|(_, date)| date).filter(|date| date.year.is_some());
            found.max_by_key(|date| (date.day.is_some(), date.month.is_some(), date.year))
        };
        let folders = self.file_name.and(self.path().rsplit_once('/')).map(|(folders, _)| folders);
        Date::most_exact([self.file_name, self.title, folders].map(|text| in_text(text?)))
    }

    /// The words that name its edition, such as `v2.1` or `2026版`.
    pub fn edition(&self) -> Option<String> {
        let mark = |text: &str| {
            Some(EDITION.find(text)?.as_str().trim_end_matches([')', '）', ' ']).to_owned())
        };
        self.stem().and_then(|stem| mark(&stem)).or_else(|| mark(self.title?))
    }

    /// Its name without dates and editions. The catalog stores it, so a change takes effect with a re-index.
    pub fn family(&self) -> Option<String> {
        let name = match (self.file_name, self.title) {
            (Some(_), _) => without_extension(self.path()),
            (None, title) => title.unwrap_or(self.id),
        };
        let mut name = EDITION.replace_all(&spaced(name), " ").into_owned();
        for (range, _) in dates(&name).collect::<Vec<_>>().into_iter().rev() {
            let year_word =
                ["年度", "年"].into_iter().find(|word| name[range.end..].starts_with(word));
            name.replace_range(range.start..range.end + year_word.map_or(0, str::len), " ");
        }
        let family = STAGES
            .replace_all(&name, " ")
            .to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "");
        (!family.is_empty()).then_some(family)
    }

    /// Whether it is a report or a note of its period, which a later one does not replace.
    pub fn is_record(&self) -> bool {
        RECORDS.is_match(&self.stem().unwrap_or_else(|| self.title.unwrap_or(self.id).into()))
    }

    fn path(&self) -> &str {
        self.file_name.filter(|name| !self.id.ends_with(name)).unwrap_or(self.id)
    }

    fn stem(&self) -> Option<String> {
        let name = self.file_name?.rsplit(['/', '\\']).next()?;
        Some(spaced(without_extension(name)).trim().to_owned()).filter(|stem| !stem.is_empty())
    }
}

/// Orders the editions of one document by their [names](Names::edition). One with no such name comes first.
pub fn edition_rank(edition: Option<&str>) -> Vec<usize> {
    let Some(edition) = edition.map(str::to_lowercase) else { return vec![1] };
    match edition.as_str() {
        "old" | "draft" | "旧版" | "老版" => vec![0],
        "new" | "final" | "新版" => vec![usize::MAX],
        _ => {
            let numbers = edition.split(|letter: char| {
                !letter.is_ascii_digit() && !"一二三四五六七八九十".contains(letter)
            });
            let numbers: Vec<_> = numbers
                .filter_map(|part| part.parse().ok().or_else(|| chinese_number(part)))
                .collect();
            if numbers.is_empty() {
                edition.bytes().last().map(usize::from).into_iter().collect()
            } else {
                numbers
            }
        }
    }
}

/// The date that the first lines give as the document's own. One that they only mention does not count.
pub fn opening_date(blocks: &[Block]) -> Option<Date> {
    let texts = blocks.iter().take(OPENING_BLOCKS).map(|block| {
        let starts = block
            .content
            .texts()
            .iter()
            .take(4)
            .map(|text| &text[..text.floor_char_boundary(4 * OPENING_LINE_BYTES)]);
        starts.collect::<Vec<_>>().join(" | ")
    });
    let text = texts.collect::<Vec<_>>().join("\n");
    text.lines().take(OPENING_LINES).find_map(|line| {
        let is_own = |(range, date): &(std::ops::Range<usize>, Date)| {
            let (before, after) = (&line[..range.start], &line[range.end..]);
            // With nothing before it, it must stand alone.
            let is_labelled = DATE_LABEL.is_match(before)
                && (before.contains(char::is_alphabetic) || !after.contains(char::is_alphanumeric));
            date.year.is_some()
                && date.month.is_some()
                && (is_labelled || COMES_INTO_FORCE.is_match(after))
        };
        dates(line)
            .take_while(|(range, _)| range.start < OPENING_LINE_BYTES)
            .find(is_own)
            .map(|(_, date)| date)
    })
}

fn without_extension(name: &str) -> &str {
    let is_extension = |end: &str| {
        (1..=8).contains(&end.len())
            && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && end.contains(char::is_alphabetic)
    };
    name.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(name, |(stem, _)| stem)
}

/// Underscores and hyphens become spaces, but for those inside a date or a code.
fn spaced(name: &str) -> String {
    let space_for = |(at, letter): (usize, char)| {
        let (before, after) = (&name[..at], &name[at + letter.len_utf8()..]);
        let is_digit = |letter: char| letter.is_ascii_digit();
        match letter {
            '-' if after.starts_with(is_digit)
                && before
                    .ends_with(|letter: char| is_digit(letter) || letter.is_ascii_uppercase()) =>
            {
                '-'
            }
            '_' if before.ends_with(is_digit)
                && after.bytes().take_while(u8::is_ascii_digit).count() == 2
                && !after[2..].starts_with(char::is_alphabetic) =>
            {
                '-'
            }
            '_' | '-' => ' ',
            _ => letter,
        }
    };
    name.char_indices().map(space_for).collect()
}
