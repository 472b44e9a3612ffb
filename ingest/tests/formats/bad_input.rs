//! Empty, cut, mislabelled and oversized files.

use lorebase_document::{FailureCode, Limits};
use proptest::prelude::*;

use crate::make::{compound_file, docx, open_document, patch, pptx, sheet, xls, xlsx, zip};
use crate::support::{failure, failure_under, lines, read, seeded, try_read, warnings};

fn samples() -> Vec<Vec<u8>> {
    vec![
        docx("<w:p><w:r><w:t>Drain it</w:t></w:r></w:p>", ""),
        pptx(&["<a:p><a:t>Drain it</a:t></a:p>"], &[]),
        xlsx(&[("A", &sheet(&["Part|Price", "seal|=4"], &[]))], &[]),
        xls(&["Price"], &[(0, 4.0)]),
        open_document("text", "<text:p>Drain it</text:p>"),
        zip(&[("a.txt", "Drain it")]),
    ]
}

#[test]
fn a_file_without_text_is_empty() {
    for name in ["a.pdf", "a.docx", "a.csv", "a.json", "a.md", "a"] {
        assert_eq!(failure(name, ""), FailureCode::Empty);
        assert_eq!(failure(name, "\u{FEFF} \r\n"), FailureCode::Empty);
    }
    let no_members: [(&str, &str); 0] = [];
    for file in [
        docx("<w:p/>", ""),
        pptx(&[""], &[]),
        xlsx(&[("A", "<sheetData/>")], &[]),
        zip(&no_members),
        b"[]".to_vec(),
    ] {
        assert_eq!(failure("a", file), FailureCode::Empty);
    }
}

#[test]
fn a_cut_file_is_unreadable() {
    for file in samples() {
        assert!(try_read("a", &file).is_ok());
        assert_eq!(failure("a", &file[..file.len() / 3]), FailureCode::Unreadable);
    }
    assert_eq!(failure("a.json", r#"[{"part": "seal"}, {"pa"#), FailureCode::Unreadable);
}

#[test]
fn content_counts_before_the_name() {
    assert_eq!(
        lines(&read("a.xls", "<html><table><tr><td>a<td>b<tr><td>1<td>2</table>")),
        ["[[a|b]]", "[1|2]"]
    );
    assert_eq!(
        failure("a.txt", "Saved from the web\n%PDF-1.7\n1 0 obj\n<<"),
        FailureCode::Unreadable
    );
    assert_eq!(warnings(&read("a.pdf", "Access denied")), ["mislabelled"]);
    for text in [
        "BMW pumps",
        "ID3 tags",
        "MZ 250",
        "A PDF starts with %PDF-1.7",
        "From: me\nSubject: pumps",
        "[1] a note",
    ] {
        assert_eq!(lines(&read("a.txt", text)), [text]);
    }
    assert_eq!(failure("a.pdf", b"\x01\0\x02\x03 noise"), FailureCode::Unreadable);
    assert_eq!(failure("a.txt", b"\x01\0\x02\x03 noise"), FailureCode::UnsupportedFormat);
    assert_eq!(failure("a.txt", b"7z\xBC\xAF\x27\x1C\0\x04"), FailureCode::UnsupportedFormat);
    assert_eq!(
        failure("a.docx", compound_file("EncryptedPackage", b"x")),
        FailureCode::NeedsPassword
    );
}

#[test]
fn a_package_that_unpacks_past_the_limit_is_too_large_whatever_it_declares() {
    let limits = Limits { unpacked_mb: 1, ..Limits::default() };
    let padding = " ".repeat(1_100_000);
    for file in [docx(&padding, ""), xlsx(&[("A", &padding)], &[]), pptx(&[&padding], &[])] {
        assert_eq!(failure_under(limits, &file), FailureCode::TooLarge);
    }
    let understated = patch(
        zip(&[("xl/workbook.xml", &padding)]),
        &1_100_000u32.to_le_bytes(),
        &9u32.to_le_bytes(),
    );
    assert_eq!(failure_under(limits, &understated), FailureCode::TooLarge);
}

#[test]
fn deep_nesting_overflows_no_stack() {
    assert_eq!(lines(&read("a.html", "<ol><li><b>".repeat(400) + "seal")).len(), 1);
    assert_eq!(lines(&read("a.md", ">".repeat(10_000) + "seal")), ["seal"]);
    assert_eq!(failure("a.json", "[".repeat(10_000)), FailureCode::Unreadable);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_markup_gives_text_or_a_failure(
        name in "a\\.(md|csv|html|json|eml|txt|rs)",
        text in "(---\n|a: |- |\\[|\\]|\\{|\\}|\"|,|;|\t|\n|\n\n|泵|7|# |\\||<table>|<tr>|<td>|<td rowspan=3 colspan=2>|<li>|To: ){0,40}",
    ) {
        if let Ok(file) = try_read(&name, text) {
            prop_assert!(!crate::support::chunks(&file.blocks, 32).is_empty());
        }
    }
}
