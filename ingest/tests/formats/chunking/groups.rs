//! Group rows, headers of several rows, and figures.

use lorebase_document::{Block, Chunk, Grouping, group_in_line, groupings};
use proptest::prelude::*;

use super::{header, heading, on_page, paragraph, row, texts};
use crate::support::{chunks, seeded};

/// The group of each row, which is written as its cells between `|`. A group's own row gives `=`.
fn groups(rows: &[&str]) -> Vec<String> {
    let cells = |row: &str| row.split('|').map(String::from).collect::<Vec<_>>();
    let rows: Vec<_> = rows.iter().map(|row| cells(row)).collect();
    let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
    let name = |grouping| match grouping {
        Grouping::Outside => String::new(),
        Grouping::Name => "=".into(),
        Grouping::Inside(name) => name.to_string(),
    };
    groupings(rows[0], &rows[1..]).into_iter().map(name).collect()
}

/// Each row with the group that its own chunk gives it.
fn read_back(chunks: &[Chunk]) -> Vec<(&str, &str)> {
    let mut rows = Vec::new();
    for chunk in chunks {
        let mut group = "";
        for line in chunk.text.lines() {
            match group_in_line(line) {
                Some(name) => group = name,
                None if line.contains('$') => rows.push((group, line)),
                None => {}
            }
        }
        assert_eq!(chunk.text.lines().last().and_then(group_in_line), None);
    }
    rows
}

#[test]
fn lone_texts_name_groups_where_the_table_opens_with_one() {
    let rows = ["Job|Price", "Vans", "oil|4", "pads|5", "Trucks", "oil|8", "pads|9"];
    assert_eq!(groups(&rows), ["=", "Vans", "Vans", "=", "Trucks", "Trucks"]);
    let rows = [
        "序号|项目|单位|单价",
        "一|土建",
        "1|挖土|方|4",
        "2|回填|方|5",
        "二|安装",
        "1|布线|米|8",
        "2|配管|米|9",
    ];
    assert_eq!(groups(&rows), ["=", "一 土建", "一 土建", "=", "二 安装", "二 安装"]);
}

#[test]
fn a_later_name_needs_a_merge_a_colon_or_rows_that_start_over() {
    for (name, next) in
        [("Trucks|Trucks|Trucks", "axle|2|9"), ("Trucks:", "axle|2|9"), ("Trucks", "oil|2|9")]
    {
        let groups = groups(&["Job|Hours|Price", "oil|1|4", "pads|1|5", name, next]);
        assert_eq!(groups[..3], ["", "", "="]);
        assert!(groups[3].starts_with("Trucks"));
    }
}

#[test]
fn a_row_that_lacks_its_values_names_no_group() {
    let tables: [&[&str]; 5] = [
        &["Part|Price", "seal|4", "hose", "valve|9", "tap|2"],
        &["Part|Price", "hose", "seal|4", "valve|9", "tap|2"],
        &["Part|Price", "PPR-1", "PPR-2|4", "PPR-3|4", "PPR-4", "PPR-5|9", "PPR-16|2"],
        &["Field|Value", "Name:|depot", "Phone:", "Town:|north"],
        &["English|French", "pump|pompe", "radio|radio", "seal|joint"],
    ];
    for rows in tables {
        assert!(groups(rows).iter().all(String::is_empty), "{rows:?}");
    }
    let among_merged = ["Job|Hours|Price", "Vans|Vans|Vans", "oil|1|4", "wipers", "pads|1|5"];
    assert_eq!(groups(&among_merged), ["=", "Vans", "Vans", "Vans"]);
    let inserted = ["Job|Price", "Vans", "oil|4", "pads|5", "Trucks", "oil|8", "wipers", "pads|9"];
    assert_eq!(groups(&inserted)[4..], ["Trucks"; 3]);
    let named_elsewhere = [
        "Job|Price",
        "Vans",
        "oil|4",
        "pads",
        "tyre|5",
        "Trucks",
        "pads|9",
        "Note: no tax",
        "oil|8",
    ];
    assert_eq!(
        groups(&named_elsewhere)[1..],
        ["Vans", "Vans", "Vans", "=", "Trucks", "Trucks", "Trucks"]
    );
}

#[test]
fn groups_nest_as_they_do_at_the_top() {
    let rows = [
        "Job|Price",
        "Vans",
        "Engine",
        "oil|4",
        "belt|4",
        "Brakes",
        "pads|5",
        "disc|5",
        "Trucks",
        "Engine",
        "oil|8",
        "belt|8",
    ];
    let mut groups = groups(&rows);
    groups.retain(|group| group != "=");
    groups.dedup();
    assert_eq!(groups, ["Vans > Engine", "Vans > Brakes", "Trucks > Engine"]);
}

#[test]
fn a_group_and_every_row_of_the_header_hold_across_pages() {
    let top = || [header(&["Job", "Price", "Price"]), header(&["Job", "2024", "2025"])];
    let first = top().into_iter().chain([
        row(&["Vans"; 3]),
        row(&["oil", "$4", "$5"]),
        row(&["Trucks"; 3]),
    ]);
    let second = top().into_iter().chain([row(&["oil", "$8", "$9"])]);
    let third = [paragraph("Table 2 (continued)")].into_iter().chain(top()).chain([row(&["pads"])]);
    let blocks: Vec<_> = first
        .map(|block| on_page(1, block))
        .chain(second.map(|block| on_page(2, block)))
        .chain(third.map(|block| on_page(3, block)))
        .collect();
    assert_eq!(
        texts(&chunks(&blocks, 128)),
        [
            "Job | Price 2024 | Price 2025\n| Vans |\noil | $4 | $5",
            "Job | Price 2024 | Price 2025\n| Trucks |\noil | $8 | $9",
            "Table 2 (continued)\n\nJob | Price 2024 | Price 2025\n| Trucks |\npads |",
        ]
    );
}

#[test]
fn a_groups_own_total_ends_it() {
    let rows =
        ["项目|金额", "流动资产：", "现金|4", "票据", "存货|5", "流动资产合计|9", "资产总计|20"];
    assert_eq!(groups(&rows), ["=", "流动资产：", "流动资产：", "流动资产：", "流动资产：", ""]);
    let rows = [["Costs:", ""], ["Total weight", "3"], ["Total costs", "4"], ["Profit", "1"]];
    let blocks = [header(&["Item", "2024"])].into_iter().chain(rows.iter().map(|cells| row(cells)));
    assert_eq!(
        texts(&chunks(&Vec::from_iter(blocks), 128)),
        ["Item | 2024\n| Costs: |\nTotal weight | 3\nTotal costs | 4\n\nItem | 2024\nProfit | 1"]
    );
}

#[test]
fn another_table_starts_outside_any_group() {
    let names = || header(&["Job", "Hours", "Price"]);
    let blocks =
        [names(), row(&["Vans"; 3]), row(&["oil", "1", "$4"]), names(), row(&["tow", "1", "$8"])];
    assert!(chunks(&blocks, 128)[0].text.ends_with("$4\n\nJob | Hours | Price\ntow | 1 | $8"));
}

#[test]
fn every_part_of_a_split_row_starts_with_its_group() {
    let cells = |prefix: &str| (0..80).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>();
    let chunks = chunks(&[header(&cells("h")), row(&["Vans"; 80]), row(&cells("v"))], 64);
    assert!(
        chunks.len() > 2 && chunks.iter().all(|chunk| chunk.text.starts_with("Vans | h0: v0 | "))
    );
}

#[test]
fn a_chunk_names_the_figures_of_its_blocks_and_of_what_stands_over_them() {
    let with = |figure: u32, page: u32, block: Block| {
        let mut block = on_page(page, block);
        block.place.figures = vec![figure];
        block
    };
    let blocks = [
        with(1, 1, heading(1, "Pumps")),
        with(2, 1, header(&["Part", "Price"])),
        with(2, 1, row(&["seal", "4"])),
        with(3, 1, paragraph("Drain the pump before")),
        with(4, 2, paragraph("the frost.")),
    ];
    let numbers = |chunk: &Chunk| chunk.span.figures.iter().map(|figure| figure.number).collect();
    assert_eq!(
        chunks(&blocks, 128).iter().map(numbers).collect::<Vec<Vec<_>>>(),
        [vec![1, 2, 3], vec![4]]
    );
}

/// Checks that each row stands once, under its own group.
fn assert_carried(sizes: &[usize], is_merged: bool, rows_per_page: usize, max_tokens: usize) {
    let names: Vec<_> = (0..sizes.len()).map(|number| format!("Class {number}")).collect();
    let (mut blocks, mut wanted) = (vec![header(&["Job", "Hours", "Price"])], Vec::new());
    for (name, &size) in names.iter().zip(sizes) {
        blocks.push(row(&vec![name; if is_merged { 3 } else { 1 }]));
        for job in 0..size {
            let cells = [format!("job {job}"), "1".into(), format!("${}", wanted.len())];
            wanted.push((name.as_str(), cells.join(" | ")));
            blocks.push(row(&cells));
        }
    }
    let paged = |(index, block)| on_page((index / rows_per_page) as u32 + 1, block);
    let chunks = chunks(&Vec::from_iter(blocks.into_iter().enumerate().map(paged)), max_tokens);
    assert!(chunks.iter().all(|chunk| chunk.text.starts_with("Job | Hours | Price\n| Class")));
    assert!(read_back(&chunks).into_iter().eq(wanted.iter().map(|(name, row)| (*name, &**row))));
}

#[test]
fn groups_hold_across_windows() {
    assert_carried(&[4_000, 3, 2_500], false, usize::MAX, 128);
    assert_carried(&[7; 500], true, 8, 128);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn each_row_stands_under_its_own_group_in_its_chunk(
        sizes in prop::collection::vec(2..30usize, 2..8),
        (is_merged, rows_per_page, max_tokens) in (any::<bool>(), 1..50usize, 32..200usize),
    ) {
        assert_carried(&sizes, is_merged, rows_per_page, max_tokens);
    }
}
