//! Archives and recordings, which both go through the host.

use std::io::{Cursor, Write};

use lorebase_document::{Extracted, FailureCode, Limits, Options, Utterance};
use lorebase_ingest::extract;
use sevenz_rust2::encoder_options::AesEncoderOptions;
use sevenz_rust2::{ArchiveEntry, ArchiveWriter, EncoderMethod, SourceReader};
use zip::unstable::write::FileOptionsExt;
use zip::write::SimpleFileOptions;

use crate::make::{docx, patch, zip, zip_with};
use crate::support::{Recorder, chunks, failure, failure_under, named, warnings};

fn unpack(archive: &[u8], options: &Options) -> (Vec<String>, Extracted) {
    let mut host = Recorder::default();
    let extracted = extract(archive, options, &mut host).unwrap();
    (host.members.into_iter().map(|(path, _)| path).collect(), extracted)
}

/// The names are written as they are, safe or not.
pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_cksum();
        tar.append(&header, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut stream = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    stream.write_all(bytes).unwrap();
    stream.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut stream = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    stream.write_all(bytes).unwrap();
    stream.finish().unwrap()
}

/// A solid archive. A lock is a password, and whether it hides the names too.
pub fn seven_zip(members: &[(&str, &[u8])], lock: Option<(&str, bool)>) -> Vec<u8> {
    let mut archive = ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    if let Some((password, hides_names)) = lock {
        let aes = AesEncoderOptions::new(password.into());
        archive.set_content_methods(vec![aes.into(), EncoderMethod::LZMA2.into()]);
        archive.set_encrypt_header(hides_names);
    }
    let entries = members.iter().map(|(name, _)| ArchiveEntry::new_file(name)).collect();
    let contents = members.iter().map(|(_, bytes)| SourceReader::new(*bytes)).collect();
    archive.push_archive_entries(entries, contents).unwrap();
    archive.finish().unwrap().into_inner()
}

fn in_every_packing(members: &[(&str, &[u8])]) -> [Vec<u8>; 5] {
    let tar = tar(members);
    [zip(members), seven_zip(members, None), gzip(&tar), bzip2(&tar), tar]
}

#[test]
fn every_packing_gives_the_same_members() {
    let inner = gzip(&tar(&[("a.txt", b"inner")]));
    let members: [(&str, &[u8]); 6] = [
        ("./docs/合同.pdf", b"%PDF-1.7\n1 0 obj"),
        ("docs/._a.txt", b"litter"),
        ("../up.txt", b"first"),
        ("/up.txt", b"second"),
        ("inner.tgz", &inner),
        ("old.log.gz", &gzip(b"log")),
    ];
    for archive in in_every_packing(&members) {
        let mut host = Recorder::default();
        assert_eq!(extract(&archive, &named("a"), &mut host), Ok(Extracted::default()));
        let read = host.members.iter().map(|(path, it)| format!("{path} {}", it.escape_ascii()));
        assert_eq!(
            Vec::from_iter(read),
            [
                "docs/合同.pdf %PDF-1.7\\n1 0 obj",
                "up.txt first",
                "up (2).txt second",
                "inner.tgz/a.txt inner",
                "old.log.gz/old.log log"
            ]
        );
    }
}

#[test]
fn every_packing_is_under_the_same_limits() {
    let (padding, inner) = (vec![b' '; 1_100_000], zip(&[("a.txt", "a")]));
    let roomy = Limits { unpacked_mb: 2, members: 3, nesting: 2, ..Limits::default() };
    for archive in in_every_packing(&[("a.txt", &padding), ("b.zip", &inner)]) {
        assert_eq!(unpack(&archive, &Options { limits: roomy, ..named("a") }).0.len(), 2);
        for limits in [
            Limits { unpacked_mb: 1, ..roomy },
            Limits { members: 2, ..roomy },
            Limits { nesting: 1, ..roomy },
        ] {
            assert_eq!(failure_under(limits, &archive), FailureCode::TooLarge);
        }
    }
}

#[test]
fn a_tar_keeps_long_paths_and_leaves_links_out() {
    let path = format!("{}/a.txt", "资料".repeat(30));
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    archive.append_data(&mut header, &path, &b""[..]).unwrap();
    header.set_entry_type(tar::EntryType::Symlink);
    archive.append_link(&mut header, "link.txt", "a.txt").unwrap();
    assert_eq!(unpack(&archive.into_inner().unwrap(), &named("a.tar")).0, [path]);
}

#[test]
fn a_cut_tar_gives_what_is_whole_and_says_so() {
    let archive = tar(&[("a.txt", b"a"), ("b.txt", b"b")]);
    for cut in [archive[..1_024].to_vec(), archive[..1_100].to_vec(), gzip(&archive[..1_536])] {
        let (paths, extracted) = unpack(&cut, &named("a"));
        assert_eq!((paths, warnings(&extracted)[0]), (vec!["a.txt".to_owned()], "unreadable"));
    }
}

#[test]
fn a_nested_archive_that_cannot_be_opened_spoils_no_other_member() {
    let locked = seven_zip(&[("a.txt", b"a")], Some(("key", false)));
    let archive = zip(&[("locked.7z", &locked[..]), ("cut.7z", &locked[..40]), ("b.txt", b"b")]);
    let (paths, extracted) = unpack(&archive, &named("a.zip"));
    assert_eq!(paths, ["b.txt"]);
    assert_eq!(warnings(&extracted), ["needs_password", "unreadable"]);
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
    let (options, members) = (SimpleFileOptions::default(), [("a.txt", &b"a"[..])]);
    let with = |password: &str| Options { password: Some(password.into()), ..named("a") };
    for archive in [
        zip_with(options.with_deprecated_encryption("口令".as_bytes()).unwrap(), &members),
        zip_with(options.with_aes_encryption(zip::AesMode::Aes256, "口令"), &members),
        seven_zip(&members, Some(("口令", false))),
        seven_zip(&members, Some(("口令", true))),
    ] {
        assert_eq!(failure("a", &archive), FailureCode::NeedsPassword);
        let refusal = extract(&archive, &with("wrong"), &mut Recorder::default()).unwrap_err();
        assert_eq!(refusal.code, FailureCode::NeedsPassword);
        assert_eq!(unpack(&archive, &with("口令")).0, ["a.txt"]);
    }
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
