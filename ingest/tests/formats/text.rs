//! Plain text, Markdown, JSON and source code.

mod markup;

use lorebase_document::{Failure, FailureCode};
use lorebase_ingest::extract_text;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{chunks, lines, read, seeded, try_read, warnings};

fn posted(text: &str) -> Result<Vec<String>, Failure> {
    Ok(lines(&Vec::from_iter(extract_text(text)?).into()))
}

#[test]
fn posted_text_keeps_its_symbols_and_gains_headings_and_code() {
    let text = "# Setup\r\nUse a*b*c, <T> and [x](y).\r\n\r\n# one comment\n# in two lines\n\n```sh\n# a\n\nls\n```\n#1 fan";
    assert_eq!(
        posted(text).unwrap(),
        [
            "# Setup",
            "Use a*b*c, <T> and [x](y).",
            "# one comment\n# in two lines",
            "<```sh\n# a\n\nls\n```>",
            "#1 fan"
        ]
    );
}

#[test]
fn blank_text_is_empty() {
    assert_eq!(posted(" \n\u{3000}\u{FEFF}\0").unwrap_err().code, FailureCode::Empty);
}

#[test]
fn wrapped_lines_are_joined_and_other_lines_are_not() {
    let text = "The pump has to be drained before the first frost of\nthe year.\n\n\
                每年第一次霜冻之前必须把水泵里的水全部排干否则泵\n体会冻裂。\n\nspanner\ngasket";
    assert_eq!(
        posted(text).unwrap(),
        [
            "The pump has to be drained before the first frost of the year.",
            "每年第一次霜冻之前必须把水泵里的水全部排干否则泵体会冻裂。",
            "spanner\ngasket"
        ]
    );
}

#[test]
fn markdown_gives_what_a_reader_sees() {
    let file = read(
        "guide.md",
        "# Pumps\n\nSee **the** [manual](https://example.com).\n\n3. drain\n   - valve\n4. dry\n\n\
         ```\nlet a = 1;\n```\n\n| Part | Price |\n|---|---|\n| seal | 4 |\n\n排干\n水泵",
    );
    assert_eq!(file.title.as_deref(), Some("Pumps"));
    assert_eq!(
        lines(&file),
        [
            "# Pumps",
            "See the manual.",
            "- 3. drain",
            "- valve",
            "- 4. dry",
            "<let a = 1;>",
            "[[Part|Price]]",
            "[seal|4]",
            "排干水泵"
        ]
    );
}

#[test]
fn html_in_markdown_is_rendered_and_type_names_are_kept() {
    let text = "<table><tr><th>Part<th>Price<tr><td>seal<td>4</table>\n\n<!-- draft -->\n\nA <b>Vec<T></b><br>grows";
    assert_eq!(lines(&read("a.md", text)), ["[[Part|Price]]", "[seal|4]", "A Vec<T>\ngrows"]);
}

#[test]
fn front_matter_becomes_flat_metadata() {
    let yaml = "title: 水泵\r\nyear: 2024\r\nversion: 1.10\r\ndraft: no\r\npublic: True\r\ntags: [a, 7]\r\n\
                owner:\r\n  team: field\r\nparts:\r\n  - name: seal\r\nnothing:\r\ndocument_id: x";
    let file = read("a.md", format!("\u{FEFF}---\r\n{yaml}\r\n---\r\nDrain it"));
    assert_eq!((file.title.as_deref(), lines(&file)), (Some("水泵"), vec!["Drain it".to_owned()]));
    assert_eq!(
        json!(file.metadata),
        json!({"title": "水泵", "year": 2024, "version": "1.10", "draft": "no", "public": true, "tags": ["a", "7"], "owner.team": "field"})
    );
    assert_eq!(lines(&read("a.md", "---\nA motto\n\n---\nDrain it")), ["A motto", "Drain it"]);
}

#[test]
fn every_encoding_gives_the_same_chunks() {
    let simplified = "每年第一次霜冻之前，必须把水泵里的水全部排干。𠮷";
    let traditional = "每年第一次霜凍之前，必須把水泵裡的水全部排乾。";
    let samples = [
        (simplified, encoding_rs::GB18030),
        (traditional, encoding_rs::GB18030),
        (traditional, encoding_rs::BIG5),
        ("姓名 年龄 张三", encoding_rs::GBK),
        ("The café’s pump costs £40 – Müller fitted it.", encoding_rs::WINDOWS_1252),
    ];
    for (text, legacy) in samples {
        let utf16 = |order: fn(u16) -> [u8; 2]| {
            format!("\u{FEFF}{text}").encode_utf16().flat_map(order).collect()
        };
        for bytes in [
            text.into(),
            legacy.encode(text).0.into_owned(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(chunks(&read("a.txt", bytes).blocks, 64)[0].text, text);
        }
    }
}

#[test]
fn text_that_cannot_be_decoded_is_named() {
    assert_eq!(warnings(&read("a.txt", &"排干水泵".as_bytes()[..11])), ["damaged_characters"]);
    assert!(try_read("a.txt", b"p\0u\0m\0p\0").unwrap_err().message.contains("UTF-16"));
}

#[test]
fn json_and_json_lines_give_a_block_for_each_record() {
    let first = r#"{"name": "\u6cf5", "size": {"bore": 12, "ratio": 0.5}, "tags": ["a", "b"], "note": null}"#;
    let expected = ["<name: 泵\nsize.bore: 12\nsize.ratio: 0.5\ntags: a, b>", "<name: seal>"];
    assert_eq!(lines(&read("a.json", format!(r#"[{first}, {{"name": "seal"}}]"#))), expected);
    assert_eq!(lines(&read("a.txt", format!("{first}\r\n\r\n{{\"name\": \"seal\"}}"))), expected);
    assert!(try_read("a.json", "{\n\"a\": 1,\n}").unwrap_err().message.contains("line 3"));
}

#[test]
fn source_code_is_cut_between_top_level_items() {
    let code = "# a comment\nimport os\n\n\ndef drain():\n    open()\n\n    wait()\n";
    assert_eq!(
        lines(&read("a.py", code)),
        ["<# a comment\nimport os>", "<def drain():\n    open()\n\n    wait()>"]
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn posted_text_loses_nothing(text in "(```|# |\n|\r| |[a-c*<>|]|泵|。){1,60}") {
        let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || "<>".contains(c), "");
        let read = posted(&text).unwrap_or_default().concat();
        prop_assert_eq!(visible(&read), visible(&text));
    }
}
