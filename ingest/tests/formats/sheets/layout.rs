//! Headers of several rows, groups, and tables side by side.

use super::read_sheet;
use crate::support::{chunks, lines, read};

/// Rows are written between `/`.
fn csv(rows: &str) -> Vec<String> {
    lines(&read("a.csv", rows.replace('/', "\n")))
}

#[test]
fn a_name_covers_the_blanks_or_copies_beside_it() {
    for header in [
        "Region,Sold,,Cost,/,2024,2025,2024,2025",
        ",Sold,,Cost,/Region,2024,2025,2024,2025",
        "Region,Sold,Sold,Cost,Cost/Region,2024,2025,2024,2025",
        "Region,Sold,,Cost,/,2024,2025,2024,2025/Inland,,,,",
    ] {
        let read = csv(&format!("{header}/north,1,5,3,9"));
        assert_eq!(read[0], "[[Region|Sold 2024|Sold 2025|Cost 2024|Cost 2025]]", "{header}");
        assert_eq!(read.last().unwrap(), "[north|1|5|3|9]");
    }
    assert_eq!(
        csv("地区,收入,,,/,国内,,国外,/,上半年,下半年,上半年,下半年/华北,1,5,3,9")[0],
        "[[地区|收入 国内 上半年|收入 国内 下半年|收入 国外 上半年|收入 国外 下半年]]"
    );
    assert_eq!(
        csv("Role,Contact,/,Phone,Mail/fitter,depot,none")[0],
        "[[Role|Contact Phone|Contact Mail]]"
    );
    assert_eq!(
        csv("Part,Sold,,Cost,,/,May,June,May,June,Note/seal,1,5,3,9,soft")[0],
        "[[Part|Sold May|Sold June|Cost May|Cost June|Note]]"
    );
    assert_eq!(
        csv("Part,Unit,List,/,cost,price,Left/seal,1,5,3")[0],
        "[[Part|Unit cost|List price|Left]]"
    );
    assert_eq!(csv("Part,Mass,Price/,kg,EUR/seal,2,4")[0], "[[Part|Mass kg|Price EUR]]");
    assert_eq!(
        csv("Item,Stock,/name,shelf,count/seal,top,2/valve,top,4/hose,low,7")[0],
        "[[Item name|Stock shelf|Stock count]]"
    );
}

#[test]
fn a_record_under_a_column_with_no_name_stays_a_record() {
    assert_eq!(
        csv("Part,Notes,/seal,soft,black/valve,hard,9"),
        ["[[Part|Notes]]", "[seal|soft|black]", "[valve|hard|9]"]
    );
}

#[test]
fn a_merged_name_goes_with_each_later_chunk_and_a_sparse_row_does_not() {
    let jobs = |from: usize| (from..from + 20).map(|price| format!("job {price}|=1|={price}"));
    let rows = ["Job|Hours|Price".into(), "Vans".into()].into_iter().chain(jobs(100));
    let rows: Vec<_> = rows.chain(["Trucks".into(), "wipers".into()]).chain(jobs(800)).collect();
    let file =
        crate::make::xlsx(&[("Sheet1", &crate::make::sheet(&rows, &["A2:C2", "A23:C23"]))], &[]);
    let chunks = chunks(&read("a.xlsx", file).blocks, 48);
    for (job, group) in
        [("job 119", "| Vans |\n"), ("wipers |", "| Trucks |\n"), ("job 819", "| Trucks |\n")]
    {
        let chunk = chunks.iter().find(|chunk| chunk.text.contains(job)).unwrap();
        assert!(chunk.text.contains(group), "{}", chunk.text);
    }
}

#[test]
fn a_first_group_above_the_header_is_no_title() {
    assert_eq!(
        csv("Vans,/Job,Price/oil,4/Trucks,/Job,Price/oil,8"),
        ["[[Job|Price]]", "[Vans]", "[oil|4]", "[Trucks]", "[oil|8]"]
    );
    assert_eq!(
        read_sheet(&["Van", "Fuel|petrol", "Trucks", "Fuel|diesel"], &["A1:B1", "A3:B3"]),
        ["[Van|Van]", "[Fuel|petrol]", "[Trucks|Trucks]", "[Fuel|diesel]"]
    );
}

#[test]
fn a_name_in_a_column_of_its_own_is_repeated_down_its_group() {
    assert_eq!(
        csv("Class,Job,Price/Vans,oil,4/,pads,5/Trucks,oil,8/,pads,9/,Total,26")[1..],
        ["[Vans|oil|4]", "[Vans|pads|5]", "[Trucks|oil|8]", "[Trucks|pads|9]", "[|Total|26]"]
    );
    assert_eq!(csv("Mark,Job,Price/new,oil,4/,pads,5/new,belt,8/,disc,9")[2], "[|pads|5]");
}

#[test]
fn tables_side_by_side_are_read_one_after_the_other() {
    assert_eq!(
        csv("Parts,,,Staff,/Part,Price,,Role,Hours/seal,4,,fitter,8/valve,9,,clerk,6/hose,2"),
        [
            "## Parts",
            "[[Part|Price]]",
            "[seal|4]",
            "[valve|9]",
            "[hose|2]",
            "## Staff",
            "[[Role|Hours]]",
            "[fitter|8]",
            "[clerk|6]"
        ]
    );
    for folded in ["No,Part,No,Part/1,seal,3,hose/2,tap", "No,Part,,No,Part/1,seal,,3,hose/2,tap"] {
        assert_eq!(csv(folded), ["[[No|Part]]", "[1|seal]", "[2|tap]", "[[No|Part]]", "[3|hose]"]);
    }
}

#[test]
fn an_empty_column_may_only_space_out_a_table() {
    assert_eq!(csv("Part,Plan,,Sold,Left/seal,4,,3,1/valve,9,,5,4")[1], "[seal|4|3|1]");
    assert_eq!(
        csv("Role,Team,,Town,Shift/fitter,a,,north,day/clerk,b,,south,night")[1],
        "[fitter|a|north|day]"
    );
}
