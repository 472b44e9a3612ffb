//! ZIP archives and recordings, which both go through the host.

use lorebase_document::{Extracted, FailureCode, Limits, Options, Utterance};
use lorebase_ingest::extract;
use zip::unstable::write::FileOptionsExt;
use zip::write::SimpleFileOptions;

use crate::make::{docx, patch, zip, zip_with};
use crate::support::{Recorder, chunks, failure, failure_under, named, warnings};

fn unpack(archive: &[u8], options: &Options) -> (Vec<String>, Extracted) {
    let mut host = Recorder::default();
    let extracted = extract(archive, options, &mut host).unwrap();
    (host.members.into_iter().map(|(path, _)| path).collect(), extracted)
}

#[test]
fn members_get_safe_and_unique_paths() {
    let archive = zip(&[
        ("docs/", &b""[..]),
        ("docs/合同.txt", b"a"),
        ("__MACOSX/docs/._a.txt", b"a"),
        ("docs/.DS_Store", b"a"),
        ("../up.txt", b"a"),
        ("/up.txt", b"a"),
        ("win\\b\n.txt", b"a"),
        ("inner.zip", &zip(&[("a.txt", "a")])),
        ("report.docx", &docx("", "")),
    ]);
    let (paths, extracted) = unpack(&archive, &named("a.zip"));
    assert_eq!(
        paths,
        ["docs/合同.txt", "up.txt", "up (2).txt", "win/b_.txt", "inner.zip/a.txt", "report.docx"]
    );
    assert_eq!(extracted, Extracted::default());
}

#[test]
fn names_in_a_chinese_code_page_survive() {
    for (encoding, name) in [
        (encoding_rs::GBK, "合同"),
        (encoding_rs::GBK, "年度报告"),
        (encoding_rs::BIG5, "採購合約書"),
    ] {
        let local = encoding.encode(name).0;
        let stand_in = "Q".repeat(local.len());
        let archive = patch(zip(&[(format!("{stand_in}.txt"), "a")]), stand_in.as_bytes(), &local);
        assert_eq!(unpack(&archive, &named("a.zip")).0, [format!("{name}.txt")]);
    }
}

#[test]
fn a_damaged_member_is_named_and_spoils_no_other() {
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let archive =
        patch(zip_with(stored, &[("bad.txt", "sound"), ("good.txt", "fine")]), b"sound", b"wound");
    let (paths, extracted) = unpack(&archive, &named("a.zip"));
    assert_eq!((paths, warnings(&extracted)), (vec!["good.txt".to_owned()], vec!["unreadable"]));
    assert!(extracted.warnings[0].message.contains("bad.txt"));
}

#[test]
fn an_encrypted_archive_needs_its_password() {
    let archive = zip_with(
        SimpleFileOptions::default().with_deprecated_encryption(b"key").unwrap(),
        &[("a.txt", "a")],
    );
    assert_eq!(failure("a.zip", &archive), FailureCode::NeedsPassword);
    assert_eq!(
        unpack(&archive, &Options { password: Some("key".into()), ..named("a.zip") }).0,
        ["a.txt"]
    );
}

#[test]
fn nested_archives_share_their_limits() {
    let inner = zip(&[("a.txt", " ".repeat(600_000))]);
    let outer = zip(&[("1.zip", &inner), ("2.zip", &inner)]);
    let roomy = Limits { unpacked_mb: 2, members: 4, nesting: 2, ..Limits::default() };
    assert_eq!(unpack(&outer, &Options { limits: roomy, ..named("a.zip") }).0.len(), 2);
    for limits in [
        Limits { unpacked_mb: 1, ..roomy },
        Limits { members: 3, ..roomy },
        Limits { nesting: 1, ..roomy },
    ] {
        assert_eq!(failure_under(limits, &outer), FailureCode::TooLarge);
    }
}

#[test]
fn a_member_is_not_read_past_the_size_that_it_declares() {
    let archive = patch(
        zip(&[("a.txt", " ".repeat(123_456))]),
        &123_456u32.to_le_bytes(),
        &9u32.to_le_bytes(),
    );
    assert_eq!(failure("a.zip", archive), FailureCode::Unreadable);
}

#[test]
fn a_recording_is_placed_by_time() {
    let said = |text: &str, start, end| Utterance {
        text: text.into(),
        start: Some(start),
        end: Some(end),
    };
    let speech = vec![
        said(" Drain the pump.", 1.5, 3.0),
        said(" ", 3.0, 4.0),
        said("Then dry it.", 4.0, 6.5),
    ];
    let mut host = Recorder { speech, ..Recorder::default() };
    for recording in [
        &b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0"[..],
        b"ID3\x04\0\0\0\0\0\0",
        b"\xFF\xF3\x40\xC4\0\0\0\x03",
    ] {
        let chunk =
            chunks(&extract(recording, &named("memo"), &mut host).unwrap().blocks, 64).remove(0);
        assert_eq!(chunk.text, "Drain the pump.\nThen dry it.");
        assert_eq!((chunk.span.time_s, chunk.span.time_end_s), (Some(1.5), Some(6.5)));
    }
    assert_eq!(host.containers, ["wav", "mp3", "mp3"]);
}
