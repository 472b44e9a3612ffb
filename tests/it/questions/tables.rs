//! One row of a table, and figures over all of its rows.

use serde_json::json;

use super::{add_files, assert_refused, assert_says};
use crate::support::{Server, files};

/// Ninety rows, with a row of totals that must not count. Part `n` costs `10 n`, and `n` of it are in stock.
pub fn parts() -> String {
    let row = |n: usize| {
        let (kind, name) = [("Bolt", "螺栓"), ("Hinge", "铰链"), ("Washer", "垫圈")][n % 3];
        format!("PT-{n},{kind} size {n},{name}{n}号,{kind},{},{n}\n", 10 * n)
    };
    format!(
        "Code,Part,名称,Kind,Price (EUR),Stock\n{}Total,,,,,4095\n",
        (1..=90).map(row).collect::<String>()
    )
}

#[tokio::test]
async fn a_value_comes_as_its_one_row_with_the_names_of_the_columns() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("parts.csv", &parts())]).await;
    let reply = base.ask("What is the price of PT-47?").await;
    assert_eq!(
        reply["answer"],
        "Code: PT-47 | Part: Washer size 47 | 名称: 垫圈47号 | Kind: Washer | Price (EUR): 470 | Stock: 47 [1]"
    );
    assert_eq!(
        reply["citations"][0]["columns"],
        json!(["Code", "Part", "名称", "Kind", "Price (EUR)", "Stock"])
    );
    assert_refused(&base.ask("What is the price of PT-91?").await, &["PT-91"]);
}

#[tokio::test]
async fn counts_totals_extremes_and_lists_take_all_rows() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("parts.csv", &parts())]).await;
    for (question, holds, lacks) in [
        ("How many parts are there?", &["Count: 90"][..], &[][..]),
        ("What is the total stock of all bolts?", &["Total Stock: 1395", "30 of 90 rows"], &[]),
        ("铰链的总库存是多少？", &["1335", "共30行"], &[]),
        ("What is the average price of washers?", &["455"], &[]),
        ("Which hinge is the most expensive?", &["PT-88", "880"], &["PT-90", "PT-85"]),
        ("库存不超过3的有哪些？", &["PT-1 ", "PT-2 ", "PT-3 "], &["PT-4 "]),
        (
            "Which bolts cost more than EUR 850?",
            &["PT-87", "PT-90", "Rows: 88, 91"],
            &["PT-84", "PT-88"],
        ),
        (
            "total stock by kind",
            &["Kind: Bolt | Total Stock: 1395", "Kind: Washer | Total Stock: 1365"],
            &[],
        ),
    ] {
        assert_says(&base.ask(question).await, holds, lacks);
    }
    for question in [
        "What is the total stock of all galvanised bolts?",
        "What is the total stock of everything except bolts?",
    ] {
        assert_refused(&base.ask(question).await, &["all rows"]);
    }
}

#[tokio::test]
async fn a_row_far_below_the_name_of_its_group_is_still_of_that_group() {
    let parts = |base: usize| -> String {
        let fillers: String =
            (1..=30).map(|n| format!("Bracket type {n},{}\n", base + n)).collect();
        format!("{fillers}Brake disc,{}\n", base + 61)
    };
    let list = format!("Part,Price\nDelivery vans,\n{}Heavy trucks,\n{}", parts(500), parts(800));
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("prices.csv", &list)]).await;
    let reply = base.ask("What does a brake disc for heavy trucks cost?").await;
    assert_says(&reply, &["Heavy trucks", "861"], &["561"]);
    assert_says(&base.ask("How many parts are there?").await, &["Count: 62"], &[]);
}

#[tokio::test]
async fn a_pdfs_header_of_two_rows_names_each_column_once() {
    let rows = [
        ["Region", "Revenue", ""],
        ["", "2024", "2025"],
        ["North", "120", "150"],
        ["South", "80", "95"],
        ["West", "60", "72"],
    ];
    let mut page = String::new();
    for (row, cells) in rows.iter().enumerate() {
        let y = 600 - 20 * row;
        // `Region` takes two rows, and `Revenue` two columns.
        let frames = match row {
            0 => format!("72 {} 100 40 re 172 {y} 200 20 re", y - 20),
            1 => format!("172 {y} 100 20 re 272 {y} 100 20 re"),
            _ => format!("72 {y} 100 20 re 172 {y} 100 20 re 272 {y} 100 20 re"),
        };
        page += &format!("{frames} S\n");
        for (column, cell) in cells.iter().enumerate() {
            page += &format!("BT /F1 11 Tf {} {} Td ({cell}) Tj ET\n", 78 + 100 * column, y + 6);
        }
    }
    let server = Server::start().await;
    let base = server.base("default");
    base.upload("revenue.pdf", files::drawn_pdf(&[page], "", None)).await;
    let reply = base.ask("What is the total revenue 2025 of all regions?").await;
    assert_says(&reply, &["Revenue 2025: 317"], &[]);
}
