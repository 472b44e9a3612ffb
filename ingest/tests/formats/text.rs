//! Plain text and Markdown.

use lorebase_ingest::{FailureCode, extract_text};
use proptest::prelude::*;

use crate::support::{lines, read, seeded};

#[test]
fn posted_text_keeps_its_symbols_and_gains_headings_and_code() {
    let text = "# Setup\r\nUse a*b*c, <T> and [x](y).\r\n\r\n# one comment\n# in two lines\n\n```sh\n# a\n\nls\n```\n#1 fan";
    assert_eq!(
        lines(&extract_text(text).unwrap()),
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
    assert_eq!(extract_text(" \n\u{3000}\u{FEFF}\0").unwrap_err().code, FailureCode::Empty);
}

#[test]
fn wrapped_lines_are_joined_and_other_lines_are_not() {
    let text = "The pump has to be drained before the first frost of\nthe year.\n\n\
                每年第一次霜冻之前必须把水泵里的水全部排干否则泵\n体会冻裂。\n\nspanner\ngasket";
    assert_eq!(
        lines(&extract_text(text).unwrap()),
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

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn posted_text_loses_nothing(text in "(```|# |\n|\r| |[a-c*<>|]|泵|。){1,60}") {
        let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || "<>".contains(c), "");
        let read = extract_text(&text).map(|file| lines(&file).concat()).unwrap_or_default();
        prop_assert_eq!(visible(&read), visible(&text));
    }
}
