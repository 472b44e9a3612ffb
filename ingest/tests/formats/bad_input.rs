//! Empty, cut, mislabelled and oversized files.

use std::sync::LazyLock;

use lorebase_document::{FailureCode, Limits};
use proptest::prelude::*;

use crate::make::{compound_file, docx, open_document, patch, pptx, sheet, xls, xlsx, zip};
use crate::support::{failure, failure_under, lines, read, seeded, try_read, warnings};
use crate::{archives, encrypted, notebooks, ofd, outlook, subtitles, web_and_mail};

fn samples() -> Vec<Vec<u8>> {
    vec![
        docx("<w:p><w:r><w:t>Drain it</w:t></w:r></w:p>", ""),
        pptx(&["<p:sp><p:txBody><a:p><a:r><a:t>Drain it</a:t></a:r></a:p></p:txBody></p:sp>"], &[]),
        xlsx(&[("A", &sheet(&["Part|Price", "seal|=4"], &[]))], &[]),
        xls(&["Price"], &[(0, 4.0)]),
        open_document("text", "<text:p>Drain it</text:p>"),
        zip(&[("a.txt", "Drain it")]),
        archives::gzip(b"Drain it before the frost"),
        archives::seven_zip(&[("a.txt", b"Drain it")], None),
        ofd::sample(),
        outlook::sample(),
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
    assert_eq!(failure("a.txt", b"7z\xBC\xAF\x27\x1C\0\x04"), FailureCode::Unreadable);
    assert_eq!(
        failure("a.docx", compound_file("EncryptedPackage", b"x")),
        FailureCode::NeedsPassword
    );
}

#[test]
fn a_format_with_no_reader_is_refused_by_name() {
    let xml =
        |root: &str| format!("<?xml version='1.0'?>\n<!-- saved -->\n<{root}>Pumps").into_bytes();
    let flat = "office:document xmlns:office='urn:oasis:names:tc:opendocument:xmlns:office:1.0'";
    let types = ("[Content_Types].xml", "<Types/>");
    for (name, bytes, called) in [
        ("a", b"Rar!\x1A\x07\x01\0\0\0".to_vec(), "RAR"),
        ("a", b"SQLite format 3\0\x10\0".to_vec(), "SQLite"),
        ("a", b"AC1027\0\0\0\0\0\0".to_vec(), "DWG"),
        ("a", b"%!PS-Adobe-3.0\n(Pumps) show".to_vec(), "PostScript"),
        ("a", b"[Script Info]\nTitle: Pumps".to_vec(), "ASS"),
        ("a.pst", b"!BDN\0\0\0\0\x01".to_vec(), "PST"),
        ("winmail.dat", b"\x78\x9F\x3E\x22\0\0\x01\x06".to_vec(), "winmail.dat"),
        ("a.zip", zip(&[("Index/Document.iwa", "a"), ("preview.jpg", "a")]), "Pages"),
        ("a", zip(&[types, ("visio/document.xml", "<a/>")]), "Visio"),
        ("a", zip(&[types, ("FixedDocumentSequence.fdseq", "<a/>")]), "XPS"),
        ("a.xmind", zip(&[("content.json", "[]")]), "XMind"),
        ("a.kra", zip(&[("mimetype", "application/x-krita"), ("maindoc.xml", "<a/>")]), ".kra"),
        ("a", compound_file("VisioDocument", b"a"), "Visio"),
        ("a.doc", xml("w:wordDocument xmlns:w='w'"), "Word XML"),
        ("a.xml", xml(flat), "OpenDocument"),
        ("a.svg", xml("svg width='1'"), "SVG"),
    ] {
        let refusal = try_read(name, bytes).unwrap_err();
        assert_eq!(refusal.code, FailureCode::UnsupportedFormat, "{called}");
        assert!(refusal.message.contains(called), "{called}: {refusal}");
    }
    assert_eq!(lines(&read("a.xml", "<package>Pumps</package>")), ["<<package>Pumps</package>>"]);
    assert!(try_read("a.rar", zip(&[("a.txt", "a")])).is_ok());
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

/// Those in which a changed byte is not simply caught by a checksum.
static UNCHECKED: LazyLock<[Vec<u8>; 9]> = LazyLock::new(|| {
    [
        outlook::sample(),
        encrypted::package("VelvetSweatshop"),
        encrypted::workbook("VelvetSweatshop"),
        archives::tar(&[("a.txt", b"Drain it"), ("b.gz", &archives::gzip(b"Dry it"))]),
        archives::seven_zip(&[("a.txt", b"Drain it")], None),
        subtitles::MEETING.into(),
        notebooks::sample().into(),
        web_and_mail::MAILBOX.into(),
        web_and_mail::saved_page("", "charset=utf-8", "<p>Drain it").into(),
    ]
});

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_file_gives_text_or_a_failure_with_a_remedy(
        sample in 0..UNCHECKED.len(),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..12),
    ) {
        let mut file = UNCHECKED[sample].clone();
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        match try_read("a", file) {
            Ok(read) => prop_assert!(read.blocks.iter().all(|block| !block.content.is_blank())),
            Err(failure) => prop_assert!(failure.message.contains("; "), "{failure}"),
        }
    }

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
