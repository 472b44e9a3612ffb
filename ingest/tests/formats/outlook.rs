//! Outlook's MSG files.

use std::io::{Cursor, Write};
use std::path::Path;

use lorebase_document::{FailureCode, Limits};
use proptest::prelude::*;
use serde_json::json;

use crate::make::zip;
use crate::support::{failure_under, lines, read, seeded, warnings};

/// Each is the path of a stream, in which `$` stands for the start of a property's name.
fn msg(streams: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (path, bytes) in [("#", vec![0; 32])].iter().chain(streams) {
        let path = path.replace('$', "__substg1.0_").replace('#', "__properties_version1.0");
        file.create_storage_all(Path::new(&path).parent().unwrap()).unwrap();
        file.create_stream(path).unwrap().write_all(bytes).unwrap();
    }
    file.into_inner().into_inner()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn numbers(header_bytes: usize, values: &[(u16, u64)]) -> Vec<u8> {
    let record =
        |(id, value): &(u16, u64)| (u128::from(*value) << 64 | u128::from(*id) << 16).to_le_bytes();
    std::iter::repeat_n(0, header_bytes).chain(values.iter().flat_map(record)).collect()
}

/// `{\rtf1\ansi` is taken from the window's prelude, and `rest` is written out.
fn compressed(rest: &[u8]) -> Vec<u8> {
    let end = (((207 + 11 + rest.len()) % 4_096) << 4) as u16;
    let literals = rest.iter().map(|byte| vec![*byte]);
    let tokens: Vec<_> =
        [vec![0, 9]].into_iter().chain(literals).chain([end.to_be_bytes().into()]).collect();
    let mut stream = b"\0\0\0\0\0\0\0\0LZFu\0\0\0\0".to_vec();
    for run in tokens.chunks(8) {
        stream
            .push(run.iter().rev().fold(0, |flags, token| flags << 1 | u8::from(token.len() == 2)));
        stream.extend(run.concat());
    }
    stream
}

pub fn sample() -> Vec<u8> {
    msg(&[
        ("#", numbers(32, &[(0x0039, 133_537_572_000_000_000)])),
        ("$0037001F", wide("水泵")),
        ("$0C1A001F", wide("Depot")),
        ("$0C1F001F", wide("/O=FARM/CN=DEPOT")),
        ("$5D01001F", wide("depot@example.com")),
        ("$1000001F", wide("Drain it.\r\n\0")),
        ("__recip_0/$3003001F", wide("yard@example.com")),
        ("__recip_1/$39FE001F", wide("shop@example.com")),
        ("__recip_1/#", numbers(8, &[(0x0C15, 2)])),
        ("__attach_0/$3707001F", wide("资料.zip")),
        ("__attach_0/$37010102", zip(&[("a.txt", "Dry it.")])),
        ("__attach_1/$37010102", b"\x89PNG\r\n\x1A\n\0".into()),
        ("__attach_1/#", numbers(8, &[(0x3714, 4)])),
        ("__attach_2/$3001001F", wide("Before")),
        ("__attach_2/$3701000D/#", numbers(24, &[])),
        ("__attach_2/$3701000D/$10090102", compressed(b" Oil it.}")),
        ("__attach_3/$3707001F", wide("shared.docx")),
    ])
}

#[test]
fn a_mail_holds_its_people_attachments_and_the_mails_within() {
    let mail = read("a", sample());
    assert_eq!(mail.title.as_deref(), Some("水泵"));
    assert_eq!(
        json!(mail.metadata),
        json!({"from": "depot@example.com", "to": ["yard@example.com"], "cc": ["shop@example.com"], "date": "2024-03-01T09:00:00Z"})
    );
    assert_eq!(
        lines(&mail)[1..],
        ["Drain it.", "# 资料.zip/a.txt", "Dry it.", "# Before", "Oil it."]
    );
    assert_eq!(warnings(&mail), ["unsupported_format"]);
    assert!(mail.warnings[0].message.contains("shared.docx"));
}

#[test]
fn attachments_and_mails_within_are_limited() {
    let limits = Limits::default();
    for limits in [Limits { members: 2, ..limits }, Limits { nesting: 1, ..limits }] {
        assert_eq!(failure_under(limits, &sample()), FailureCode::TooLarge);
    }
}

#[test]
fn strings_are_read_in_the_mails_code_page() {
    let big5 = |text| [&encoding_rs::BIG5.encode(text).0[..], b"\0"].concat();
    for code_page_or_locale in [(0x3FFD, 950), (0x3FF1, 0x0404)] {
        let settings = ("#", numbers(32, &[code_page_or_locale]));
        let mail = msg(&[settings, ("$0037001E", big5("泵")), ("$1000001E", big5("排乾"))]);
        assert_eq!(lines(&read("a.msg", mail)), ["Subject: 泵", "排乾"]);
    }
}

#[test]
fn the_body_is_read_as_outlook_shows_it() {
    let html = encoding_rs::GBK.encode("<table><tr><th>零件<th>€<tr><td>泵<td>4</table>").0;
    let wrapped = br"\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}}{\*\generator x}
        {\*\htmltag1 <table><tr><th>}\htmlrtf{\f1\htmlrtf0 \'c1\'e3\'bc\'fe\htmlrtf}\tab\htmlrtf0
        {\*\htmltag1 <th>&euro;}\htmlrtf E\par\htmlrtf0{\*\htmltag1 <tr><td>}\u27893?{\*\htmltag1 <td>}4}";
    for body in [("$10130102", html.into_owned()), ("$10090102", compressed(wrapped))] {
        let mail = msg(&[("#", numbers(32, &[(0x3FDE, 936)])), ("$1000001F", wide("泵 4")), body]);
        assert_eq!(lines(&read("a.msg", mail)), ["[[零件|€]]", "[泵|4]"]);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_damaged_rich_body_gives_way_to_the_plain_one(noise in prop::collection::vec(any::<u8>(), 0..200)) {
        let body = [&b"\0\0\0\0\0\0\0\0LZFu\0\0\0\0"[..], &noise].concat();
        let mail = msg(&[("$1000001F", wide("Drain it.")), ("$10090102", body)]);
        prop_assert_eq!(lines(&read("a.msg", mail)), ["Drain it."]);
    }
}
