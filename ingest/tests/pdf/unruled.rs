//! Tables without a grid: wrapped cells, headers of several rows, groups of rows, and tables side by side.

use crate::make::{BOLD, Pdf, lines, set, text};
use crate::support::{blocks, one_page, read};

const COVER: [[&str; 3]; 4] = [
    ["Plan", "Who may join", "Limit"],
    ["Basic cover", "All Crew on a\nPermanent Contract", "800"],
    ["Extended Dental and\nOptical Care for\nFamilies", "Officers", "1,500"],
    ["Travel cover", "Pilots after a\nyear at sea", "300"],
];
const FAULTS: [[&str; 3]; 3] = [
    ["现象", "原因", "处理"],
    ["开机以后屏幕上\n没有显示", "电源损坏或者插\n头松动", "更换电源并重新\n插紧插头"],
    ["噪声大", "叶轮松动或者有\n异物进入", "联系售后"],
];

/// Sets each cell `lower` of the way down the room that its row leaves, and draws by cells or by lines.
fn typeset(rows: &[[&str; 3]], lower: f32, is_by_cell: bool) -> String {
    let (mut top, mut pieces) = (600.0, Vec::new());
    for row in rows {
        let height = row.iter().map(|cell| cell.lines().count()).max().unwrap();
        for (x, cell) in [100.0, 220.0, 340.0].into_iter().zip(row) {
            let first = top - lower * 12.0 * (height - cell.lines().count()) as f32;
            pieces.extend(
                (0u8..)
                    .zip(cell.lines())
                    .map(|(line, words)| (first - 12.0 * f32::from(line), x, words)),
            );
        }
        top -= 12.0 * height as f32 + 6.0;
    }
    if !is_by_cell {
        pieces.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    pieces.into_iter().map(|(y, x, words)| text(x, y, words)).collect()
}

fn row(y: f32, cells: &[(f32, &str)]) -> String {
    cells.iter().map(|(x, cell)| text(*x, y, cell)).collect()
}

#[test]
fn wrapped_cells_stay_whole_however_they_are_aligned_and_drawn() {
    for (rows, joiner) in [(&COVER[..], " "), (&FAULTS[..], "")] {
        let mut expected: Vec<String> =
            rows.iter().map(|row| row.join("|").replace('\n', joiner)).collect();
        expected[0] = format!("[{}]", expected[0]);
        for rules in ["", "95 612 m 440 612 l 95 594 m 440 594 l S "] {
            for (lower, is_by_cell) in
                [0.0, 0.5, 1.0].into_iter().flat_map(|at| [(at, true), (at, false)])
            {
                let drawn = typeset(rows, lower, is_by_cell) + rules;
                assert_eq!(one_page(drawn), expected, "{lower} {is_by_cell} {rules}");
            }
        }
    }
}

#[test]
fn a_name_over_several_columns_stands_over_each() {
    let years =
        [(100.0, "Route"), (200.0, "2024"), (260.0, "2025"), (320.0, "2024"), (380.0, "2025")];
    let values = |y, name| {
        row(y, &[(100.0, name), (200.0, "1.50"), (260.0, "2.50"), (320.0, "3.50"), (380.0, "4.50")])
    };
    for (income, cost) in [(225.0, 350.0), (200.0, 320.0)] {
        let drawn = row(615.0, &[(income, "Income"), (cost, "Cost")])
            + &row(600.0, &years)
            + &values(585.0, "North")
            + &values(570.0, "South");
        assert_eq!(
            one_page(drawn)[..3],
            [
                "[Route|Income|Income|Cost|Cost]",
                "[Route|2024|2025|2024|2025]",
                "North|1.50|2.50|3.50|4.50"
            ]
        );
    }
}

#[test]
fn the_name_of_a_group_is_a_row_even_at_the_top_of_a_page() {
    let priced = |y, part, price| row(y, &[(100.0, part), (200.0, "Steel"), (300.0, price)]);
    let parts = |y: f32| {
        priced(y, "Axle", "90") + &priced(y - 15.0, "Hub", "40") + &priced(y - 30.0, "Rim", "20")
    };
    let first =
        priced(600.0, "Part", "Price") + &set(BOLD, 10.0, 100.0, 585.0, "Vans") + &parts(570.0);
    let second = set(BOLD, 10.0, 100.0, 600.0, "Trucks") + &parts(585.0);
    let read = blocks(&read(&Pdf::of(&[first, second])));
    assert_eq!(read[..3], ["[Part|Steel|Price]", "Vans||", "Axle|Steel|90"]);
    assert_eq!(read[5..7], ["Trucks|Trucks|Trucks", "Axle|Steel|90"]);
}

#[test]
fn tables_side_by_side_are_read_in_turn() {
    let table = |x: f32, rows: [[&str; 2]; 3]| {
        (0u8..)
            .zip(rows)
            .map(|(index, [name, value])| {
                row(600.0 - 15.0 * f32::from(index), &[(x, name), (x + 80.0, value)])
            })
            .collect::<Vec<_>>()
    };
    let left = table(72.0, [["Route", "Fare"], ["North", "12"], ["South", "14"]]);
    let across = |right: &[String]| {
        left.iter().zip(right).map(|(left, right)| format!("{left}{right}")).collect::<String>()
    };
    let alike = table(300.0, [["Route", "Fare"], ["East", "7"], ["West", "9"]]);
    assert_eq!(
        one_page(across(&alike)),
        ["[Route|Fare]", "North|12", "South|14", "[Route|Fare]", "East|7", "West|9"]
    );

    let other = table(300.0, [["Vessel", "Crew"], ["Tern", "7"], ["Skua", "9"]]);
    let expected = ["[Route|Fare]", "North|12", "South|14", "[Vessel|Crew]", "Tern|7", "Skua|9"];
    assert_eq!(one_page(left.concat() + &other.concat()), expected);
    assert_eq!(one_page(across(&other) + "70 596 m 180 596 l 298 596 m 410 596 l S"), expected);
    assert_eq!(one_page(across(&other))[1], "North|12|Tern|7");
}

#[test]
fn a_currency_sign_that_is_set_apart_joins_its_amount() {
    let drawn = row(600.0, &[(100.0, "Item"), (230.0, "2025")])
        + &row(585.0, &[(100.0, "Fuel"), (200.0, "$"), (230.0, "1,200")])
        + &row(570.0, &[(100.0, "Crew"), (230.0, "3,400")]);
    assert_eq!(one_page(drawn), ["[Item|2025]", "Fuel|$1,200", "Crew|3,400"]);
}

#[test]
fn a_list_with_odd_bullets_is_no_table() {
    let drawn = lines(72.0, 500.0, &["§"; 3])
        + &lines(92.0, 500.0, &["Bring a coat.", "Bring a map.", "Pay."]);
    assert!(one_page(drawn).iter().all(|block| !block.contains('|')));
}

#[test]
fn a_table_ends_where_one_with_other_columns_begins() {
    let fares = |y, name| row(y, &[(100.0, name), (200.0, "Daily"), (300.0, "12")]);
    let crews = |y, name| row(y, &[(140.0, name), (250.0, "7")]);
    let drawn = [
        fares(600.0, "North"),
        fares(585.0, "South"),
        fares(570.0, "West"),
        text(100.0, 548.0, "Crews"),
    ]
    .concat()
        + &[crews(526.0, "Tern"), crews(511.0, "Skua"), crews(496.0, "Gull")].concat();
    assert_eq!(one_page(drawn)[2..5], ["West|Daily|12", "Crews", "[Tern|7]"]);
}

#[test]
fn a_header_may_be_wrapped_and_centred_or_span_an_odd_number_of_columns() {
    let values = |y, name| row(y, &[(100.0, name), (200.0, "10"), (260.0, "20"), (320.0, "35")]);
    let body = values(570.0, "North") + &values(552.0, "South");
    let centred = lines(100.0, 600.0, &["Route", "Name"])
        + &lines(200.0, 600.0, &["Crew", "Size"])
        + &row(594.0, &[(260.0, "Oil"), (320.0, "Tax")]);
    assert_eq!(one_page(centred + &body)[0], "[Route Name|Crew Size|Oil|Tax]");
    let spanned = text(257.0, 606.0, "Cost")
        + &row(588.0, &[(100.0, "Route"), (200.0, "Pay"), (260.0, "Oil"), (320.0, "Tax")]);
    assert_eq!(one_page(spanned + &body)[..2], ["[Route|Cost|Cost|Cost]", "[Route|Pay|Oil|Tax]"]);
}
