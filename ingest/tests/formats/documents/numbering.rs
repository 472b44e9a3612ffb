//! Automatic numbers as Word shows them.

use super::{docx_lines, paragraph, paragraph_of, run, run_in, table};
use crate::make::{WordPart, word_part};

fn level(depth: u8, start: u32, format: &str, text: &str, more: &str) -> String {
    format!(
        r#"<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{format}"/>{more}<w:lvlText w:val="{text}"/></w:lvl>"#
    )
}

/// List 1 has these levels, and list 2 the same with `changes`.
fn lists(levels: &[String], changes: &str) -> WordPart {
    let list = |id, changes| {
        format!(r#"<w:num w:numId="{id}"><w:abstractNumId w:val="7"/>{changes}</w:num>"#)
    };
    let levels =
        format!(r#"<w:abstractNum w:abstractNumId="7">{}</w:abstractNum>"#, levels.concat());
    word_part("numbering", &[levels, list(1, ""), list(2, changes)].concat())
}

fn in_list(list: u8, depth: u8) -> String {
    format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list}"/></w:numPr>"#)
}

/// The labels of items, each of which is a list and a depth.
fn labels(lists: WordPart, items: &[(u8, u8)]) -> Vec<String> {
    let body: Vec<_> = items
        .iter()
        .map(|&(list, depth)| paragraph_of(&in_list(list, depth), &[run("~")]))
        .collect();
    docx_lines(&body, &[lists])
        .iter()
        .map(|line| line.trim_matches(['-', ' ', '~']).to_owned())
        .collect()
}

#[test]
fn each_format_writes_its_own_numerals() {
    for (format, number, shown) in [
        ("chineseCountingThousand", 11, "十一"),
        ("chineseCountingThousand", 105, "一百零五"),
        ("chineseCountingThousand", 110, "一百一十"),
        ("chineseCounting", 20, "二十"),
        ("japaneseCounting", 5, "五"),
        ("chineseLegalSimplified", 12, "壹拾贰"),
        ("ideographLegalTraditional", 2, "貳"),
        ("ideographTraditional", 3, "丙"),
        ("ideographTraditional", 11, "11"),
        ("ideographZodiac", 2, "丑"),
        ("decimalEnclosedCircle", 12, "⑫"),
        ("decimalEnclosedParen", 2, "⑵"),
        ("decimalFullWidth", 10, "１０"),
        ("decimalZero", 2, "02"),
        ("decimal", 0, "0"),
        ("upperRoman", 49, "XLIX"),
        ("lowerLetter", 28, "bb"),
        ("ordinal", 22, "22nd"),
        ("cardinalText", 21, "Twenty-one"),
        ("ordinalText", 12, "Twelfth"),
    ] {
        assert_eq!(labels(lists(&[level(0, number, format, "%1", "")], ""), &[(1, 0)]), [shown]);
    }
}

#[test]
fn a_label_holds_the_levels_above_it_and_starts_again_under_each() {
    let levels = [
        level(0, 1, "upperRoman", "Article %1", ""),
        level(1, 1, "decimalZero", "%1.%2", ""),
        level(2, 1, "lowerLetter", "%1.%2.%3", "<w:isLgl/>"),
        level(3, 1, "chineseCounting", "（%4）", r#"<w:lvlRestart w:val="0"/>"#),
    ];
    assert_eq!(
        labels(lists(&levels, ""), &[0, 1, 3, 0, 2, 1, 3].map(|depth| (1, depth))),
        ["Article I", "I.01", "（一）", "Article II", "2.01.1", "II.02", "（二）"]
    );
}

#[test]
fn an_override_restarts_or_rewrites_a_list() {
    let (levels, items) = ([level(0, 1, "decimal", "%1.", "")], [(1, 0), (1, 0), (2, 0), (2, 0)]);
    let changed = |change: &str| {
        lists(&levels, &format!(r#"<w:lvlOverride w:ilvl="0">{change}</w:lvlOverride>"#))
    };
    assert_eq!(
        labels(changed(r#"<w:startOverride w:val="1"/>"#), &items),
        ["1.", "2.", "1.", "2."]
    );
    assert_eq!(
        labels(changed(&level(0, 1, "upperLetter", "%1)", "")), &items),
        ["1.", "2.", "C)", "D)"]
    );
}

#[test]
fn headings_take_their_level_from_their_style_or_from_the_list() {
    let heading = |level: u8, depth: &str| {
        format!(
            r#"<w:style w:styleId="H{level}"><w:name w:val="heading {level}"/><w:pPr><w:numPr>{depth}<w:numId w:val="1"/></w:numPr></w:pPr></w:style>"#
        )
    };
    let body = [1, 2, 2, 1]
        .map(|level| paragraph_of(&format!(r#"<w:pStyle w:val="H{level}"/>"#), &[run("Staff")]));
    for (in_style, in_list) in [(r#"<w:ilvl w:val="1"/>"#, ""), ("", r#"<w:pStyle w:val="H2"/>"#)] {
        let styles = word_part("styles", &(heading(1, "") + &heading(2, in_style)));
        let levels = [level(0, 1, "decimal", "%1", ""), level(1, 1, "decimal", "%1.%2", in_list)];
        assert_eq!(
            docx_lines(&body, &[styles, lists(&levels, "")]),
            ["# 1 Staff", "## 1.1 Staff", "## 1.2 Staff", "# 2 Staff"]
        );
    }
}

#[test]
fn a_struck_out_item_keeps_its_number_and_a_deleted_one_does_not() {
    let item = in_list(1, 0);
    let body = [
        paragraph_of(&item, &[run_in("<w:strike/>", "old")]),
        paragraph_of(
            &format!("{item}<w:rPr><w:del/></w:rPr>"),
            &[format!("<w:del>{}</w:del>", run("gone"))],
        ),
        paragraph_of(&item, &[run("封存")]),
    ];
    assert_eq!(
        docx_lines(&body, &[lists(&[level(0, 1, "chineseCounting", "第%1条", "")], "")]),
        ["- 第二条 封存"]
    );
}

#[test]
fn an_empty_cell_shows_its_number() {
    let row = |part| [paragraph_of(&in_list(1, 0), &[]), paragraph(part)];
    let rows = table(&[["序号", "名称"].map(paragraph), row("水泵"), row("阀门")]);
    assert_eq!(
        docx_lines(&[rows], &[lists(&[level(0, 1, "decimal", "%1", "")], "")]),
        ["[[序号|名称]]", "[1|水泵]", "[2|阀门]"]
    );
}
