//! The records of an XLS workbook.

use lorebase_document::FailureCode;

use crate::make::compound_file;
use crate::support::{failure, lines, read, warnings};

fn record(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    [shorts(&[kind, data.len() as u16]), data].concat()
}

fn shorts(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn wide(text: &str) -> Vec<u8> {
    shorts(&Vec::from_iter(text.encode_utf16()))
}

/// With one sheet, `Sheet1`. The version is 5 for Excel 95, and 6 for later ones.
fn workbook(version: u8, globals: &[Vec<u8>], cells: &[Vec<u8>]) -> Vec<u8> {
    let start = |kind| record(0x809, &[&[0, version, kind, 0]]);
    let name: &[u8] = if version == 6 { b"\x06\0Sheet1" } else { b"\x06Sheet1" };
    let globals = |offset: usize| {
        let sheet = record(0x85, &[&(offset as u32).to_le_bytes(), &[0, 0], name]);
        [start(5), globals.concat(), sheet, record(0xA, &[])].concat()
    };
    [globals(globals(0).len()), start(0x10), cells.concat(), record(0xA, &[])].concat()
}

fn style(font: u16, format: u16) -> Vec<u8> {
    record(0xE0, &[&shorts(&[font, format])])
}

/// Fonts 1 to 3 are raised, lowered and plain, and 5 is struck out.
pub fn with_fonts() -> Vec<u8> {
    let font = |flags, shift| record(0x31, &[&shorts(&[200, flags, 0, 400, shift])]);
    let plain = |text: &str| [&[text.len() as u8, 0, 0], text.as_bytes()].concat();
    let guided = [&[4, 0, 4, 3, 0, 0, 0][..], b"Part", b"abc"].concat();
    let shifted =
        [&[10, 0, 8, 4, 0][..], b"105 of H2O", &shorts(&[2, 1, 3, 3, 8, 2, 9, 3])].concat();
    let strings = [guided, plain("Limit"), plain("seal"), shifted, plain("valve")].concat();
    let globals = [
        [font(0, 0), font(0, 1), font(0, 2), font(0, 0), font(8, 0)].concat(),
        [style(0, 0), style(5, 0)].concat(),
        // This text goes on in the next record, with wider characters.
        record(0xFC, &[&[0; 8], &strings, &[6, 0, 8, 1, 0], b"801"]),
        record(0x3C, &[&[1], &wide("20元"), &shorts(&[2, 3]), &plain("hose")]),
    ];
    let text = |index: u16| {
        record(0xFD, &[&shorts(&[index / 2, index % 2, u16::from(index == 5), index, 0])])
    };
    let cells = [
        (0..7).flat_map(text).collect(),
        record(0x203, &[&shorts(&[3, 1, 1]), &7_f64.to_le_bytes()]),
        record(0x5D, &[&shorts(&[0x15, 0x12, 0x19, 9])]),
        record(0x1B6, &[&[0; 10], &shorts(&[16, 0, 0, 0])]),
        record(0x3C, &[b"\0Buyer:\nask again"]),
        record(0x1C, &[&shorts(&[2, 1, 0, 9]), &plain("Buyer")]),
    ];
    workbook(6, &globals, &cells)
}

#[test]
fn packed_numbers_and_the_results_of_formulas_are_read() {
    let code = record(0x41E, &[&shorts(&[164, 9]), &[1], &wide("yyyy\"年\"m月")]);
    let globals = [record(0x22, &[&[1, 0]]), style(0, 0), style(0, 164), code];
    let packed = |style: u16, value: i32| [&shorts(&[style])[..], &value.to_le_bytes()].concat();
    let formula = |column, result: [u8; 8]| record(0x06, &[&shorts(&[0, column, 0]), &result]);
    let cells = [
        record(
            0xBD,
            &[
                &[0; 4],
                &packed(0, -1_234 << 2 | 3),
                &packed(0, 0x3FF8_0000),
                &packed(1, 366 << 2 | 2),
                &[2, 0],
            ],
        ),
        formula(3, 202_603_150_001_234_f64.to_le_bytes()),
        formula(4, [0, 0, 0, 0, 0, 0, 0xFF, 0xFF]),
        record(0x207, &[&[2, 0, 0], b"ok"]),
        formula(5, [2, 0, 7, 0, 0, 0, 0xFF, 0xFF]),
    ];
    let file = read("a.xls", compound_file("Workbook", &workbook(6, &globals, &cells)));
    assert_eq!(lines(&file), ["[-12.34|1.5|1905年1月|202603150001234|ok|#DIV/0!]"]);
}

#[test]
fn a_workbook_of_excel_95_is_read_in_its_code_page() {
    let label = record(0x204, &[&shorts(&[0, 0, 0, 4]), &encoding_rs::GBK.encode("水泵").0]);
    let book = workbook(5, &[record(0x42, &[&shorts(&[936])])], &[label]);
    assert_eq!(lines(&read("a.xls", compound_file("Book", &book))), ["[水泵]"]);
}

#[test]
fn a_sheet_that_is_cut_short_is_named_and_an_encrypted_one_is_refused() {
    let book = with_fonts();
    let file = read("a.xls", compound_file("Workbook", &book[..book.len() - 10]));
    assert_eq!((lines(&file).len(), warnings(&file)), (4, vec!["unreadable"]));
    let locked = workbook(6, &[record(0x2F, &[&[0; 6]])], &[]);
    assert_eq!(failure("a.xls", compound_file("Workbook", &locked)), FailureCode::NeedsPassword);
}
