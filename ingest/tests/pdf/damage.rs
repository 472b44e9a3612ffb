//! Files that are locked, broken or too large.

use std::io::Write;

use flate2::write::ZlibEncoder;
use lorebase_document::{FailureCode, Limits, Ocr, Options};
use lorebase_ingest::extract;
use pdf_extract::{Document, EncryptionState, EncryptionVersion, Permissions};
use proptest::prelude::*;

use crate::make::{Pdf, text};
use crate::support::{Recorder, attempt, blocks, pages, read, warnings, with};

fn numbered_pages(count: u32) -> Vec<String> {
    (1..=count).map(|number| text(72.0, 500.0, &format!("Berth {number} is free."))).collect()
}

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The text is in a form, which is a stream of its own to decrypt.
fn locked(user_password: &str) -> Vec<u8> {
    let mut pdf = Pdf::new();
    let form = pdf.external(
        "/Subtype /Form /BBox [0 0 600 800]",
        text(72.0, 500.0, "The safe is behind the chart."),
    );
    pdf.page(&form);
    let mut document = Document::load_mem(&pdf.bytes()).unwrap();
    let version = EncryptionVersion::V2 {
        document: &document,
        owner_password: "harbourmaster",
        user_password,
        key_length: 128,
        permissions: Permissions::empty(),
    };
    let state = EncryptionState::try_from(version).unwrap();
    document.encrypt(&state).unwrap();
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn an_encrypted_file_needs_one_of_its_passwords() {
    let open = |password: Option<&str>| {
        attempt(
            &locked("gannet"),
            &Options { password: password.map(Into::into), ..with(Ocr::Off) },
        )
    };
    assert_eq!(open(None).unwrap_err().code, FailureCode::NeedsPassword);
    let wrong = open(Some("puffin")).unwrap_err();
    assert_eq!(wrong.code, FailureCode::NeedsPassword);
    assert!(wrong.message.contains("does not open") && !wrong.message.contains("puffin"));
    for password in ["gannet", "harbourmaster"] {
        assert_eq!(blocks(&open(Some(password)).unwrap()), ["The safe is behind the chart."]);
    }
}

#[test]
fn a_file_that_only_forbids_copying_opens_whatever_password_is_given() {
    for password in [None, Some("puffin".into())] {
        let extracted = attempt(&locked(""), &Options { password, ..with(Ocr::Off) }).unwrap();
        assert_eq!(blocks(&extracted), ["The safe is behind the chart."]);
    }
}

#[test]
fn a_file_cut_anywhere_fails_or_warns() {
    let whole = Pdf::of(&numbered_pages(6));
    let last_object = whole.windows(6).rposition(|window| window == b"endobj").unwrap();
    let mut read_in_part = 0;
    for length in (12..last_object).step_by(37) {
        match attempt(&whole[..length], &with(Ocr::Off)) {
            Err(failure) => assert_eq!(failure.code, FailureCode::Unreadable, "{length}"),
            Ok(extracted) => {
                read_in_part += 1;
                assert!(
                    warnings(&extracted).iter().any(|(code, _)| *code == "unreadable"),
                    "{length}"
                );
                for (block, page) in blocks(&extracted).iter().zip(pages(&extracted)) {
                    assert_eq!(*block, format!("Berth {page} is free."));
                }
            }
        }
    }
    assert!(read_in_part > 0);
}

#[test]
fn lost_and_broken_pages_are_named_and_the_rest_keep_their_numbers() {
    let mut pdf = Pdf::new();
    pdf.page(&text(72.0, 500.0, "First."));
    pdf.lost_page();
    pdf.page_of("/Contents 8888 0 R");
    let packed = deflated(numbered_pages(3).concat().as_bytes());
    let cut = pdf.stream("/Filter /FlateDecode", &packed[..12]);
    pdf.page_of(&format!("/Contents {cut} 0 R"));
    pdf.page("");
    pdf.page(&text(72.0, 500.0, "Last."));
    let extracted = read(&pdf.bytes());
    assert_eq!(pages(&extracted), [1, 6]);
    assert_eq!(warnings(&extracted), [("unreadable", &[2, 3, 4][..])]);
}

#[test]
fn pages_pieced_together_without_their_tree_come_with_a_warning() {
    let whole = String::from_utf8(Pdf::of(&numbered_pages(3)))
        .unwrap()
        .replace("/Parent", "/Resources 3 0 R /Parent");
    for lost in [&[2][..], &[1, 2]] {
        let broken = lost
            .iter()
            .fold(whole.clone(), |file, id| file.replace(&format!("\n{id} 0 obj"), "\n       "));
        let extracted = read(broken.as_bytes());
        assert_eq!(pages(&extracted), [1, 2, 3], "{lost:?}");
        assert_eq!(warnings(&extracted), [("unreadable", &[][..])], "{lost:?}");
    }
}

#[test]
fn the_second_extractor_reads_a_page_that_the_first_cannot() {
    // `pdf_oxide` gives up on a page after a thousand errors in a row, and this comment is that to it.
    let drawn = format!("%{}\n{}", ")".repeat(2_000), text(72.0, 500.0, "Berth 1 is free."));
    assert_eq!(blocks(&read(&Pdf::of(&[drawn]))), ["Berth 1 is free."]);
}

#[test]
fn blank_pages_are_empty() {
    assert_eq!(
        attempt(&Pdf::of(&[String::new()]), &with(Ocr::Off)).unwrap_err().code,
        FailureCode::Empty
    );
}

#[test]
fn too_many_pages_fail_before_any_is_read() {
    let options = Options { limits: Limits { pages: 5, ..Limits::default() }, ..with(Ocr::Off) };
    let mut host = Recorder::default();
    let failure = extract(&Pdf::of(&numbered_pages(6)), &options, &mut host).unwrap_err();
    assert_eq!((failure.code, host.progress.len()), (FailureCode::TooLarge, 0));
    assert!(failure.message.contains("limits.pages"));
    assert_eq!(attempt(&Pdf::of(&numbered_pages(5)), &options).unwrap().blocks.len(), 5);
}

#[test]
fn a_page_that_unpacks_past_the_limit_is_too_large() {
    let mut pdf = Pdf::new();
    let contents = pdf.stream("/Filter /FlateDecode", deflated(&vec![b' '; 2_000_000]));
    pdf.page_of(&format!("/Contents {contents} 0 R"));
    let options =
        Options { limits: Limits { unpacked_mb: 1, ..Limits::default() }, ..with(Ocr::Off) };
    assert_eq!(attempt(&pdf.bytes(), &options).unwrap_err().code, FailureCode::TooLarge);
}

#[test]
fn forms_that_multiply_are_too_large() {
    let mut pdf = Pdf::new();
    let mut drawn = "n ".repeat(5_000);
    for _ in 0..12 {
        drawn = pdf.external("/Subtype /Form /BBox [0 0 9 9]", drawn).repeat(10);
    }
    pdf.page(&drawn);
    assert_eq!(attempt(&pdf.bytes(), &with(Ocr::Off)).unwrap_err().code, FailureCode::TooLarge);
}

#[test]
fn a_stream_kept_in_another_file_is_not_fetched() {
    let mut other = tempfile::NamedTempFile::new().unwrap();
    other.write_all(text(72.0, 500.0, "From outside.").as_bytes()).unwrap();
    let mut pdf = Pdf::new();
    pdf.page(&text(72.0, 500.0, "From inside."));
    let contents = pdf.stream(&format!("/F ({})", other.path().display()), "");
    pdf.page_of(&format!("/Contents {contents} 0 R"));
    let extracted = read(&pdf.bytes());
    assert_eq!(blocks(&extracted), ["From inside."]);
    assert_eq!(warnings(&extracted), [("unreadable", &[2][..])]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn words_survive_any_layout(
        places in prop::collection::vec((60u16..500, 150u16..650, 4u8..30), 1..40),
        boxes in prop::collection::vec((0u16..12, 0u16..12, 0u16..6, 1u16..6), 0..12),
    ) {
        let word = |index: usize| format!("w{}{}z", (b'a' + index as u8 / 8) as char, (b'a' + index as u8 % 8) as char);
        let words = places.iter().enumerate().map(|(index, &(x, y, size))| {
            crate::make::set(crate::make::PLAIN, size.into(), x.into(), y.into(), &word(index))
        });
        let rules = boxes.iter().map(|(x, y, width, height)| format!("{} {} {} {} re S ", x * 50, y * 50, width * 50, height * 50));
        let all = blocks(&read(&Pdf::of(&[words.chain(rules).collect()]))).concat();
        // A small word beside a large one may be taken for raised.
        let all: String = unicode_normalization::UnicodeNormalization::nfkc(all.as_str()).collect();
        for index in 0..places.len() {
            prop_assert!(all.contains(&word(index)), "{} is not in {all}", word(index));
        }
    }

    #[test]
    fn changed_bytes_give_text_or_a_failure(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..8)) {
        let mut bytes = Pdf::of(&numbered_pages(3));
        for (place, byte) in changes {
            *place.get_mut(&mut bytes[9..]) = byte;
        }
        if let Ok(extracted) = attempt(&bytes, &with(Ocr::Off)) {
            prop_assert!(!extracted.blocks.is_empty());
        }
    }
}
