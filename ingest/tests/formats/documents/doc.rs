//! DOC files.

use std::collections::BTreeMap;

use lorebase_document::FailureCode;

use crate::make::{compound_file, compound_file_of, record, utf16, words};
use crate::support::{failure, lines, read};

const PAGE: usize = 512;
const TEXT_OFFSET: usize = 2 * PAGE;

/// A small DOC file in the making.
#[derive(Default)]
pub(super) struct Doc {
    /// Each piece of text with the changes to its font, and to its paragraph if it ends one.
    runs: Vec<(String, Vec<u8>, Vec<u8>)>,
    /// The lengths of the body, the footnotes and so on.
    parts: [u32; 8],
    /// By their index in the header.
    tables: BTreeMap<usize, Vec<u8>>,
    data: Vec<u8>,
}

impl Doc {
    fn add(&mut self, part: usize, text: &str, font: &[u8], paragraph: &[u8]) -> &mut Self {
        self.parts[part] += text.encode_utf16().count() as u32;
        self.runs.push((text.to_owned(), font.to_vec(), paragraph.to_vec()));
        self
    }

    fn run(&mut self, text: &str, font: &[u8]) -> &mut Self {
        self.add(0, text, font, &[])
    }

    fn paragraph(&mut self, text: &str, changes: &[u8]) -> &mut Self {
        self.add(0, text, &[], changes)
    }

    fn table(&mut self, index: usize, positions: &[u32], data: &[u8]) -> &mut Self {
        self.tables.insert(index, [&words(positions), data].concat());
        self
    }

    /// The main stream, the stream of tables and that of data. Each run has pages of its own.
    pub fn streams(&self) -> [Vec<u8>; 3] {
        let mut main = vec![0; TEXT_OFFSET];
        main[..2].copy_from_slice(&[0xEC, 0xA5]);
        main[0x4C..0x6C].copy_from_slice(&words(&self.parts));
        let mut offsets = vec![TEXT_OFFSET as u32];
        for (text, ..) in &self.runs {
            main.extend(utf16(text));
            offsets.push(main.len() as u32);
        }
        main.resize(main.len().next_multiple_of(PAGE), 0);
        let mut tables = self.tables.clone();
        for index in [12, 13] {
            let mut numbers = Vec::new();
            for ((_, font, paragraph), range) in self.runs.iter().zip(offsets.windows(2)) {
                let format = match index {
                    12 => [&[font.len() as u8], &font[..]].concat(),
                    _ => {
                        [&[0, paragraph.len().div_ceil(2) as u8 + 1, 0, 0], &paragraph[..]].concat()
                    }
                };
                numbers.push((main.len() / PAGE) as u32);
                let mut page = [words(range), vec![16; 24], format].concat();
                page.resize(PAGE - 1, 0);
                main.extend(page.into_iter().chain([1]));
            }
            tables.insert(index, [words(&offsets), words(&numbers)].concat());
        }
        let piece = [
            &words(&[16, 0, self.parts.iter().sum()])[..],
            &[0, 0],
            &words(&[TEXT_OFFSET as u32]),
            &[0, 0],
        ];
        tables.insert(33, [&[2], &piece.concat()[..]].concat());
        let mut stream = Vec::new();
        for (index, table) in tables {
            main[0x9A + 8 * index..][..8]
                .copy_from_slice(&words(&[stream.len() as u32, table.len() as u32]));
            stream.extend(table);
        }
        [main, stream, self.data.clone()]
    }

    fn lines(&self) -> Vec<String> {
        lines(&read("a.doc", file(&self.streams())))
    }
}

pub(super) fn file([main, tables, data]: &[Vec<u8>; 3]) -> Vec<u8> {
    compound_file_of(&[("WordDocument", main), ("0Table", tables), ("Data", data)])
}

fn counted(text: &str) -> Vec<u8> {
    [vec![text.encode_utf16().count() as u8, 0], utf16(text)].concat()
}

#[test]
fn what_is_deleted_struck_out_or_hidden_is_left_out() {
    for change in [[0x00, 0x08, 1], [0x37, 0x08, 0x81], [0x53, 0x2A, 1], [0x3C, 0x08, 1]] {
        assert_eq!(
            Doc::default().run("每天", &[]).run("80", &change).run("120元\r", &[]).lines(),
            ["每天120元"]
        );
    }
}

#[test]
fn symbols_hyphens_raised_text_and_links_are_kept() {
    let font = [&[1, 0, 0, 0, 39 + 14][..], &[0; 39], &utf16("Symbol\0")].concat();
    let mut doc = Doc::default();
    doc.table(15, &[], &font).run("40", &[]).run("(", &[0x09, 0x6A, 0, 0, 0xB1, 0xF0]);
    doc.run("2, 3\u{1E}5 da\u{1F}ys, \u{13}HYPERLINK a\u{14}10\u{15}", &[])
        .run("5", &[0x48, 0x2A, 1]);
    assert_eq!(doc.lines(), ["40±2, 3-5 days, 10⁵"]);
}

#[test]
fn forms_give_their_ticks_and_choices() {
    let choices =
        [&[0; 20][..], &[0xFF, 0xFF, 2, 0, 0, 0], &counted("Low"), &counted("High")].concat();
    for (kind, rest, shown) in [(1, vec![], "☒"), (2, choices, "High")] {
        let form = [&[6, 0, 0xFF, 0xFF, 0xFF, 0xFF, kind | 1 << 2][..], &[0; 11], &rest].concat();
        let mut doc =
            Doc { data: [words(&[form.len() as u32 + 4]), form].concat(), ..Doc::default() };
        doc.run("\u{13}FORM", &[])
            .run("\u{1}", &[0x06, 0x08, 1, 0x03, 0x6A, 0, 0, 0, 0])
            .run("\u{15}", &[]);
        assert_eq!(doc.lines(), [shown]);
    }
}

/// Has a list, a table, a footnote, a header, a comment and a text box.
pub(super) fn full() -> Doc {
    let mut doc = Doc::default();
    doc.paragraph("封存\u{2}\u{5}\u{8}\r", &[0x0B, 0x46, 1, 0]);
    for cells in [["Part\u{7}", "Price\u{7}"], ["seal\u{7}", "4\u{7}"]] {
        cells.iter().for_each(|cell| _ = doc.paragraph(cell, &[0x16, 0x24, 1]));
        doc.paragraph("\u{7}", &[0x16, 0x24, 1, 0x17, 0x24, 1]);
    }
    let list =
        [&[1, 0, 9][..], &[0; 25], &[1, 0], &[5, 0, 0, 0, 0x27], &[0; 23], &counted("第\0条")]
            .concat();
    doc.table(73, &[], &list).table(74, &[1, 9, 0, 0, 0, 0], &[]);
    doc.add(1, "Net.\r", &[], &[]).table(2, &[2, 99], &[1, 0]).table(3, &[0, 5], &[]);
    doc.add(2, "QP-7 \u{13}PAGE\u{14}3\u{15}\r", &[], &[]).table(6, &[0, 99], &[0xFF; 12]);
    doc.table(11, &[[0; 8].as_slice(), &[14; 5]].concat(), &[]);
    doc.add(4, "Why?\r", &[], &[]).table(4, &[3, 99], &[0; 30]).table(5, &[0, 5], &[]).table(
        36,
        &[],
        &counted("Auditor"),
    );
    let shape = record(0xF, 0xF004, &record(0, 0xF00A, &words(&[7, 0])));
    let drawing = record(0xF, 0xF002, &record(0xF, 0xF003, &shape));
    doc.table(50, &[], &[record(0xF, 0xF000, &[]), vec![0], drawing].concat());
    doc.table(40, &[4, 99], &[&[7][..], &[0; 25]].concat());
    doc.add(6, "Frost\r", &[], &[]).table(56, &[0, 6, 6], &[&[0; 14][..], &[7], &[0; 29]].concat());
    doc
}

#[test]
fn numbers_tables_notes_headers_comments_and_boxes_are_read() {
    assert_eq!(
        full().lines(),
        [
            "QP-7",
            "- 第五条 封存[^1]",
            "[^1]: Net.",
            "Comment (Auditor): Why?",
            "Frost",
            "[[Part|Price]]",
            "[seal|4]"
        ]
    );
}

#[test]
fn a_file_of_word_95_is_refused_by_name() {
    assert_eq!(
        failure("a.doc", compound_file("WordDocument", &[0xDC, 0xA5, 0, 0])),
        FailureCode::UnsupportedFormat
    );
}
