//! Tables with and without rules.

use lorebase_document::{ChunkOptions, chunk};

use crate::make::{Pdf, lines, text};
use crate::support::{blocks, pages, read};

const FARES: [[&str; 3]; 4] = [
    ["Route", "Adult", "Child"],
    ["North pier", "12.50", "6.00"],
    ["Outer islands", "30.00", "15.00"],
    ["Lighthouse", "8.00", "4.00"],
];
const FARES_READ: [&str; 4] = [
    "[Route|Adult|Child]",
    "North pier|12.50|6.00",
    "Outer islands|30.00|15.00",
    "Lighthouse|8.00|4.00",
];

/// Cells are 100 points wide and 30 high, from the top left at (100, 600).
fn corner(row: usize, column: usize) -> (f32, f32) {
    (100.0 + 100.0 * column as f32, 600.0 - 30.0 * row as f32)
}

fn cell(row: usize, column: usize, content: &str) -> String {
    let (x, y) = corner(row, column);
    lines(x + 4.0, y - 12.0, &content.lines().collect::<Vec<_>>())
}

fn frame(row: usize, column: usize, rows: usize, columns: usize) -> String {
    let (x, y) = corner(row + rows, column);
    format!("{x} {y} {} {} re S ", 100 * columns, 30 * rows)
}

fn each_cell(rows: &[[&str; 3]], draw: impl Fn(usize, usize, &str) -> String) -> String {
    (0..rows.len() * 3)
        .map(|index| draw(index / 3, index % 3, rows[index / 3][index % 3]))
        .collect()
}

fn ruled(rows: &[[&str; 3]]) -> String {
    each_cell(rows, |row, column, content| frame(row, column, 1, 1) + &cell(row, column, content))
}

#[test]
fn a_ruled_table_stands_between_its_paragraphs_with_wrapped_and_empty_cells() {
    let table = ruled(&[
        ["项目", "说明", "金额"],
        ["码头维修", "更换北码头的\n全部护栏", "1,234,5\n67.00"],
        ["燃料", "", "90"],
    ]);
    let drawn =
        text(100.0, 450.0, "After the table.") + &table + &text(100.0, 630.0, "Before the table.");
    let expected = [
        "Before the table.",
        "[项目|说明|金额]",
        "码头维修|更换北码头的全部护栏|1,234,567.00",
        "燃料||90",
        "After the table.",
    ];
    assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), expected);
}

#[test]
fn rules_may_be_thin_filled_rectangles_with_no_outer_sides() {
    let across: String =
        (0..=4).map(|row| format!("100 {} 300 0.5 re f ", corner(row, 0).1)).collect();
    let drawn = across + "200 480 0.5 120 re 300 480 0.5 120 re f " + &each_cell(&FARES, cell);
    assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), FARES_READ);
}

#[test]
fn a_cell_that_spans_rows_is_in_each_of_them() {
    let cells = [
        (0, 0, 1, "Island"),
        (0, 1, 1, "Day"),
        (1, 0, 2, "Skerry"),
        (1, 1, 1, "Monday"),
        (2, 1, 1, "Friday"),
    ];
    let drawn = cells.map(|(row, column, rows, content)| {
        frame(row, column, rows, 1) + &cell(row, column, content)
    });
    assert_eq!(
        blocks(&read(&Pdf::of(&[drawn.concat()]))),
        ["[Island|Day]", "Skerry|Monday", "Skerry|Friday"]
    );
}

#[test]
fn a_header_set_sideways_is_in_its_cell() {
    let sideways = format!("q 0 1 -1 0 350 573 cm {} Q ", text(0.0, 0.0, "Child"));
    let drawn = ruled(&[["Route", "Adult", ""], FARES[1], FARES[2], FARES[3]]) + &sideways;
    assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), FARES_READ);
}

#[test]
fn a_table_without_rules_is_read_by_rows_however_it_was_drawn() {
    let by_rows = each_cell(&FARES, cell);
    let by_columns: String =
        (0..12).map(|index| cell(index % 4, index / 4, FARES[index % 4][index / 4])).collect();
    for drawn in [by_rows, by_columns] {
        assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), FARES_READ);
    }
}

#[test]
fn a_table_keeps_its_header_over_a_page_break() {
    let extracted = read(&Pdf::of(&[ruled(&FARES[..2]), ruled(&FARES[2..])]));
    assert_eq!(blocks(&extracted), FARES_READ);
    assert_eq!(pages(&extracted), [1, 1, 2, 2]);
}

#[test]
fn dot_leaders_are_a_gap() {
    let entries =
        ["Sailings", "Tickets", "Freight"].map(|title| format!("{title} {} 12", ".".repeat(60)));
    let read =
        blocks(&read(&Pdf::of(&[lines(72.0, 500.0, &entries.each_ref().map(String::as_str))])));
    assert_eq!(read, ["[Sailings|12]", "Tickets|12", "Freight|12"]);
}

#[test]
fn a_frame_around_a_paragraph_is_no_table() {
    let drawn = frame(0, 0, 1, 3) + &cell(0, 0, "Mind the gap between the ramp and the pier.");
    assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), ["Mind the gap between the ramp and the pier."]);
}

#[test]
fn a_first_row_of_amounts_is_no_header() {
    assert_eq!(blocks(&read(&Pdf::of(&[ruled(&FARES[1..])]))), FARES_READ[1..]);
}

#[test]
fn rows_need_no_rules_between_them_where_amounts_show_them() {
    let columns: String =
        (0..3).map(|column| frame(0, column, 1, 1) + &frame(1, column, 3, 1)).collect();
    assert_eq!(blocks(&read(&Pdf::of(&[columns + &each_cell(&FARES, cell)]))), FARES_READ);
}

#[test]
fn a_title_with_a_gap_in_it_is_not_the_header() {
    let row = |y: f32, cells: [&str; 5]| {
        (0u8..)
            .zip(cells)
            .map(|(at, cell)| text(100.0 + 60.0 * f32::from(at), y, cell))
            .collect::<String>()
    };
    let title = text(100.0, 520.0, "Table 4") + &text(160.0, 520.0, "Fares");
    let rows = [500.0, 485.0, 470.0].map(|y| row(y, ["Pier", "a", "b", "c", "d"]));
    assert_eq!(
        blocks(&read(&Pdf::of(&[title + &rows.concat()])))[..2],
        ["Table 4 Fares", "[Pier|a|b|c|d]"]
    );
}

/// Takes the row, column, height, width and text of each cell.
fn merged(cells: &[(usize, usize, usize, usize, &str)]) -> String {
    let draw = |&(row, column, rows, columns, content)| {
        frame(row, column, rows, columns) + &cell(row, column, content)
    };
    cells.iter().map(draw).collect()
}

#[test]
fn every_row_of_a_header_and_the_name_of_a_group_reach_a_later_page() {
    let top = merged(&[
        (0, 0, 2, 1, "Route"),
        (0, 1, 1, 2, "Fare"),
        (1, 1, 1, 1, "Adult"),
        (1, 2, 1, 1, "Child"),
        (2, 0, 1, 3, "Summer"),
        (3, 0, 1, 1, "South pier"),
        (3, 1, 1, 1, "9.00"),
        (3, 2, 1, 1, "5.00"),
    ]);
    let extracted = read(&Pdf::of(&[top, ruled(&FARES[1..])]));
    assert_eq!(
        blocks(&extracted)[..5],
        [
            "[Route|Fare|Fare]",
            "[Route|Adult|Child]",
            "Summer|Summer|Summer",
            "South pier|9.00|5.00",
            FARES_READ[1]
        ]
    );
    let options = ChunkOptions { max_tokens: 200, overlap_tokens: 0 };
    let last =
        chunk(&extracted.blocks, None, &options, &|text: &str| text.len() / 4).pop().unwrap().text;
    assert!(
        ["Fare Child", "Summer", "Lighthouse"].iter().all(|part| last.contains(part)),
        "{last}"
    );
}

#[test]
fn a_header_that_is_kept_once_does_not_part_a_table() {
    let page = |rows| {
        text(100.0, 770.0, "QP-7, obsolete") + &text(100.0, 30.0, "Island Ferries") + &ruled(rows)
    };
    let read = blocks(&read(&Pdf::of(&[page(&FARES[..2]), page(&FARES[2..])])));
    assert_eq!(read, [&["QP-7, obsolete"], &FARES_READ[..], &["Island Ferries"]].concat());
}

#[test]
fn a_grid_may_rule_off_only_some_of_its_columns_or_rows() {
    let some_columns = frame(0, 0, 4, 1) + &frame(0, 1, 4, 2) + &frame(0, 0, 1, 3);
    assert_eq!(blocks(&read(&Pdf::of(&[some_columns + &each_cell(&FARES, cell)]))), FARES_READ);
    let some_rows = each_cell(&FARES, |row, column, content| match column {
        0 => frame(0, 0, 4, 1) + &cell(row, 0, content),
        _ => frame(row, column, 1, 1) + &cell(row, column, content),
    });
    assert_eq!(blocks(&read(&Pdf::of(&[some_rows]))), FARES_READ);
}

#[test]
fn grids_side_by_side_are_read_in_turn_under_their_own_captions() {
    let table = |x: u16, caption| {
        format!("q 0.8 0 0 0.8 {x} 0 cm {} {} Q ", text(100.0, 610.0, caption), ruled(&FARES))
    };
    let read = blocks(&read(&Pdf::of(&[table(0, "Summer") + &table(270, "Winter")])));
    assert_eq!(read, [&["Summer"], &FARES_READ[..], &["Winter"], &FARES_READ[..]].concat());
}
