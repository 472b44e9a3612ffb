//! PPT files.

use proptest::prelude::*;

use crate::documents::has_no_blank_block;
use crate::make::{compound_file_of, damage, record, utf16, words};
use crate::support::{lines, read, seeded};

fn holding(kind: u16, records: &[Vec<u8>]) -> Vec<u8> {
    record(0xF, kind, &records.concat())
}

/// `role` is 0 for a title. The last character is raised if `is_raised`.
fn text(role: u32, text: &str, is_raised: bool) -> Vec<u8> {
    let length = text.chars().count() as u32;
    let paragraphs = [words(&[length + 1]), vec![0; 6]].concat();
    let runs = [words(&[length - 1, 0, 2, 0x8_0000]), vec![30 * u8::from(is_raised), 0]].concat();
    [
        record(0, 0xF9F, &words(&[role])),
        record(0, 0xFA0, &utf16(text)),
        record(0, 0xFA1, &[paragraphs, runs].concat()),
    ]
    .concat()
}

fn shape(top: u8, text: Vec<u8>) -> Vec<u8> {
    holding(
        0xF004,
        &[record(0, 0xF010, &[top, 0, 0, 0, 99, 0, top + 9, 0]), holding(0xF00D, &[text])],
    )
}

/// The stream of a deck with one slide, and where its last save is.
fn stream() -> (Vec<u8>, u32) {
    let list = holding(0xFF0, &[record(0, 0x3F3, &words(&[2, 0, 1, 256])), text(0, "水泵", false)]);
    let document = holding(0x3E8, &[list]);
    let shapes = [
        holding(0xF004, &[]),
        shape(50, text(4, "Below 105", true)),
        shape(20, text(4, "Drain it\rDry it", false)),
        shape(0, record(0, 0xF9E, &words(&[0]))),
    ];
    let slide = holding(0x3EE, &[holding(0xF003, &shapes)]);
    let directory = record(0, 0x1772, &words(&[2 << 20 | 1, 0, document.len() as u32]));
    let at = (document.len() + slide.len()) as u32;
    let last_save = at + directory.len() as u32;
    ([document, slide, directory, record(0, 0xFF5, &words(&[0, 0, 0, at, 1]))].concat(), last_save)
}

fn file(stream: &[u8], last_save: u32) -> Vec<u8> {
    compound_file_of(&[
        ("PowerPoint Document", stream),
        ("Current User", &words(&[0, 0, 0, 0, last_save])),
    ])
}

#[test]
fn a_slide_is_a_page_and_is_read_by_position() {
    let (stream, last_save) = stream();
    let deck = read("a.ppt", file(&stream, last_save));
    assert_eq!(lines(&deck), ["# 水泵", "- Drain it", "- Dry it", "- Below 10⁵"]);
    assert!(deck.blocks.iter().all(|block| block.place.page == Some(1)));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_damage_gives_text_or_a_failure(damage in damage()) {
        let (stream, last_save) = stream();
        prop_assert!(has_no_blank_block(&file(&damage.to(stream), last_save)));
    }
}
