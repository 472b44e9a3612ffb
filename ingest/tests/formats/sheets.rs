//! Spreadsheets and separated values.

mod binary;
mod fonts;
mod layout;

use lorebase_document::FailureCode;

use crate::make::{open_document, sheet, xls, xlsx};
use crate::support::{chunks, failure, lines, read, try_read, warnings};

fn read_sheet(rows: &[&str], merges: &[&str]) -> Vec<String> {
    lines(&read("a.xlsx", xlsx(&[("Sheet1", &sheet(rows, merges))], &[])))
}

#[test]
fn values_are_shown_as_displayed() {
    let custom = [
        "\"￥\"#,##0.00",
        "00000",
        "上午/下午h\"时\"mm\"分\"",
        "yyyy\"年\"m\"月\"d\"日\" aaaa",
        "[DBNum1][$-804]General",
        "#,##0,\"K\"",
    ];
    let cells = [
        ("=0.1234@1", "12.34%"),
        ("=45352@2", "2024-03-01"),
        ("=45352@3", "2024年3月1日"),
        ("=1234.5@4", "￥1,234.50"),
        ("=42@5", "00042"),
        ("=0.5625@6", "下午1时30分"),
        ("=45352@7", "2024年3月1日 星期五"),
        ("=12@8", "12"),
        ("=1234567@9", "1,235K"),
        ("=1e20@4", "100000000000000000000"),
        ("=-7@2", "-7"),
        ("=0.30000000000000004", "0.3"),
        ("=861380013800012", "861380013800012"),
        ("<c><f>SUM(A1:A2)</f><v>57</v></c>", "57"),
        ("<c t='b'><v>1</v></c>", "TRUE"),
    ];
    let file =
        read("a.xlsx", xlsx(&[("Sheet1", &sheet(&cells.map(|(cell, _)| cell), &[]))], &custom));
    assert_eq!(lines(&file), cells.map(|(_, shown)| format!("[{shown}]")));
    assert!(file.warnings.is_empty());
}

#[test]
fn a_formula_without_a_result_is_named_and_not_taken_for_data() {
    let file = read(
        "a.xlsx",
        xlsx(&[("Sheet1", &sheet(&["Part|Sum", "seal|<c><f>1+2</f><v/></c>"], &[]))], &[]),
    );
    assert_eq!(lines(&file), ["[[Part|Sum]]", "[seal]"]);
    assert_eq!(warnings(&file), ["unreadable"]);
}

#[test]
fn a_title_is_no_header_and_merged_cells_name_what_they_cover() {
    let rows = [
        "Sales report",
        "Unit: yuan||By: accounts",
        "Region|Part|Sold|",
        "||=2023|=2024",
        "North|seal|=4|=5",
        "|valve|=6|=7",
    ];
    assert_eq!(
        read_sheet(&rows, &["A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A6"]),
        [
            "## Sales report",
            "Unit: yuan By: accounts",
            "[[Region|Part|Sold 2023|Sold 2024]]",
            "[North|seal|4|5]",
            "[North|valve|6|7]"
        ]
    );
}

#[test]
fn a_header_in_two_rows_needs_no_merged_cells() {
    assert_eq!(
        read_sheet(&["Part|Sold", "|May|June", "seal|=4|-"], &[]),
        ["[[Part|Sold May|Sold June]]", "[seal|4|-]"]
    );
}

#[test]
fn a_row_under_a_merged_name_is_not_always_a_header() {
    let rows = ["Part|Notes|", "seal|soft|black", "valve|hard|red"];
    assert_eq!(
        read_sheet(&rows, &["B1:C1"]),
        ["[[Part|Notes]]", "[seal|soft|black]", "[valve|hard|red]"]
    );
}

#[test]
fn empty_rows_end_a_table_only_where_another_header_follows() {
    let rows = [
        "Part|Price",
        "seal|=4",
        "",
        "hose|n/a",
        "valve|=9",
        "",
        "Staff",
        "Role|Hours",
        "fitter|=8",
    ];
    assert_eq!(
        read_sheet(&rows, &[]),
        [
            "[[Part|Price]]",
            "[seal|4]",
            "[hose|n/a]",
            "[valve|9]",
            "## Staff",
            "[[Role|Hours]]",
            "[fitter|8]"
        ]
    );
}

#[test]
fn every_chunk_has_its_header_sheet_and_rows() {
    let rows: Vec<_> = ["Stock list".into(), "Code|Left".into()]
        .into_iter()
        .chain((3..503).map(|n| format!("PPR-{n}|={n}")))
        .collect();
    let file = read(
        "a.xlsx",
        xlsx(&[("库存", &sheet(&rows, &[])), ("Notes", &sheet(&["Count yearly"], &[]))], &[]),
    );
    let mut chunks = chunks(&file.blocks, 128);
    assert_eq!(chunks.pop().unwrap().embedded_text(), "Notes\nCount yearly");
    let mut next_row = 3;
    for chunk in chunks {
        assert_eq!((chunk.span.sheet.as_deref(), chunk.span.row), (Some("库存"), Some(next_row)));
        let rows: String =
            (next_row..=chunk.span.row_end.unwrap()).map(|n| format!("\nPPR-{n} | {n}")).collect();
        assert_eq!(chunk.embedded_text(), format!("库存 > Stock list\nCode | Left{rows}"));
        next_row = chunk.span.row_end.unwrap() + 1;
    }
    assert_eq!(next_row, 503);
}

#[test]
fn a_cell_in_the_far_corner_costs_nothing() {
    let cells = "<sheetData><row><c r='A1'><v>1</v></c></row><row><c r='XFD1048576'><v>2</v></c></row></sheetData>
        <mergeCells><mergeCell ref='A1:XFC1048575'/></mergeCells>";
    let file = read("a.xlsx", xlsx(&[("Sheet1", cells)], &[]));
    assert_eq!(lines(&file), ["[1]", "[|2]"]);
    assert_eq!(file.blocks[1].place.row, Some(1_048_576));
}

#[test]
fn a_damaged_sheet_is_named_and_spoils_no_other() {
    let file = read(
        "a.xlsx",
        xlsx(&[("Bad", "<sheetData><row><c>"), ("Good", &sheet(&["seal"], &[]))], &[]),
    );
    assert_eq!(lines(&file), ["# Good", "[seal]"]);
    assert!(file.warnings[0].message.contains("`Bad`"));
}

#[test]
fn an_old_workbook_is_read() {
    let file = read(
        "a.xls",
        xls(
            &["Left", "Share", "Day", "Phone"],
            &[(0, 0.1 + 0.2), (1, 0.25), (2, 45352.0), (0, 861380013800012.0)],
        ),
    );
    assert_eq!(
        lines(&file),
        ["# Stock", "[[Left|Share|Day|Phone]]", "[0.3|25.00%|2024-03-01|861380013800012]"]
    );
    assert_eq!(file.blocks[2].place.row, Some(3));
}

fn ods(rows: &str) -> Vec<u8> {
    open_document("spreadsheet", &format!("<table:table table:name='Sheet1'>{rows}</table:table>"))
}

#[test]
fn an_open_document_sheet_is_read_with_its_repeats() {
    let file = ods("<table:table-row><table:table-cell><text:p>R&amp;D</text:p></table:table-cell></table:table-row>
        <table:table-row table:number-rows-repeated='2'><table:table-cell table:number-columns-repeated='2' office:value='0.5'>
        <text:p>50%</text:p></table:table-cell></table:table-row>
        <table:table-row table:number-rows-repeated='1048000'><table:table-cell table:number-columns-repeated='16384'/></table:table-row>
        <table:table-row><table:table-cell office:value='7'/></table:table-row>");
    let file = read("a.ods", file);
    assert_eq!(lines(&file), ["## R&D", "[50%|50%]", "[50%|50%]", "[7]"]);
    assert_eq!(file.blocks[3].place.row, Some(1_048_004));

    let flood = "<table:table-row table:number-rows-repeated='1048000'>
        <table:table-cell table:number-columns-repeated='16384'><text:p>x</text:p></table:table-cell></table:table-row>";
    assert_eq!(failure("a.ods", ods(flood)), FailureCode::TooLarge);
}

#[test]
fn separated_values_read_the_same_however_they_are_saved() {
    let files = [
        ("a.csv", "Part,Price,Note\nseal,\"1,5\",soft\nvalve,\"2,5\",\"very\nhard\"\n"),
        ("a.CSV", "\u{FEFF}Part;Price;Note\r\n\r\nseal;1,5;soft\r\n;;\r\nvalve;2,5;very hard"),
        ("a.csv", "sep=|\nPart|Price|Note\nseal|1,5|soft\nvalve|2,5|very hard\n"),
        ("a.csv", ",Part, Price, Note,\n,seal, \"1,5\", soft,\n,valve, \"2,5\", very hard,\n"),
        (
            "a.csv",
            "```csv\nPart;Price;Note\nseal;1,5;\x1B[32msoft\x1B[0m\nvalve;2,5;very\0hard\n```\n",
        ),
        ("a.txt", "Part\tPrice\tNote\rseal\t1,5\tsoft\rvalve\t2,5\tvery hard\r"),
    ];
    for (name, text) in files {
        assert_eq!(
            lines(&read(name, text)),
            ["[[Part|Price|Note]]", "[seal|1,5|soft]", "[valve|2,5|very hard]"],
            "{text}"
        );
    }
}

#[test]
fn separated_values_keep_the_numbers_of_their_rows() {
    let file = read("a.csv", "Prices, spring\n\nPart;Price\n\"soft\nseal\";4\n\n\nvalve;9\n");
    assert_eq!(lines(&file), ["## Prices, spring", "[[Part|Price]]", "[soft seal|4]", "[valve|9]"]);
    assert_eq!(
        file.blocks.iter().map(|block| block.place.row.unwrap()).collect::<Vec<_>>(),
        [1, 3, 4, 7]
    );
}

#[test]
fn an_unclosed_quotation_mark_is_named() {
    let failure = try_read("a.csv", "Part,Note\nseal,\"soft\nvalve,hard\n").unwrap_err();
    assert!(
        failure.code == FailureCode::Unreadable && failure.message.contains("row 2"),
        "{failure}"
    );
}
