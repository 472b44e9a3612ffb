//! Dates, and what names and opening lines say of a document.

use lorebase_document::{Block, Content, Date, Names, dates, opening_date};

fn file(id: &str) -> Names<'_> {
    Names { id, file_name: id.rsplit('/').next(), title: None }
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    let found = |text| dates(text).map(|(_, date)| date.to_string()).collect::<Vec<_>>().join(" ");
    for text in [
        "2026年3月5日",
        "二〇二六年三月五日",
        "2026/3/5",
        "on 5th of March, 2026",
        "Mar. 5, 2026",
        "05.03.2026",
        "3/5/2026",
        "x_20260305.pdf",
    ] {
        assert_eq!(found(text), "2026-03-05", "{text}");
    }
    for (text, expected) in [
        ("FY2022 and 2026-03", "2022 2026-03"),
        ("11月的会议，12月14日", "--11 --12-14"),
        ("in May, the October one", "--05 --10"),
        ("May I march? Jan paid 2000元, $2019, 12026, 0.2019 for K2000 in 3个月", ""),
        ("2026-02-30", ""),
    ] {
        assert_eq!(found(text), expected, "{text}");
    }
    assert_eq!(
        Date::read("2026-03-05T10:00:00+08:00").map(String::from).as_deref(),
        Some("2026-03-05")
    );
    assert_eq!([Date::read("5 March"), Date::read("2026 or so")], [None, None]);
}

#[test]
fn only_dates_and_editions_are_left_out_of_a_family() {
    for (one, other, are_kin) in [
        ("考勤制度_2024版.docx", "考勤制度（2026年修订）.pdf", true),
        ("archive/2024/leave-policy.pdf", "leave policy FINAL (2).pdf", true),
        ("guide_v1.2.md", "Guide rev 3.md", true),
        ("notes-2026-03-05.md", "notes 5 April 2026.md", true),
        ("K3说明书.md", "K5说明书.md", false),
        ("V8 manual.pdf", "V10 manual.pdf", false),
        ("k3/manual 2024.pdf", "k5/manual 2026.pdf", false),
    ] {
        assert_eq!(file(one).family() == file(other).family(), are_kin, "{one}");
    }
}

#[test]
fn a_label_repeats_nothing() {
    let date = Date::read("2026-03-05");
    assert_eq!(
        Names { title: Some("Manual"), ..file("a/Ember_H2.pdf") }.label(date),
        "Ember H2 > 2026-03-05 > Manual"
    );
    assert_eq!(
        Names { title: Some("Leave policy"), ..file("leave-policy.md") }.label(None),
        "Leave policy"
    );
    assert_eq!(file("notes_2026_03_05.md").label(date), "notes 2026-03-05");
}

#[test]
fn an_opening_date_is_one_that_the_document_gives_as_its_own() {
    for (line, expected) in [
        ("Date: 5 March 2026", true),
        ("2026年3月5日", true),
        ("本办法自2026年3月5日起施行。", true),
        ("This policy takes effect on March 5, 2026.", true),
        ("Due date: 2026-03-05", false),
        ("乙方应于2026年3月5日前交货。", false),
        ("5 March 2026 was a wet day.", false),
    ] {
        let blocks = [Block::from(Content::Paragraph { text: line.into() })];
        assert_eq!(opening_date(&blocks), Date::read("2026-03-05").filter(|_| expected), "{line}");
    }
}
