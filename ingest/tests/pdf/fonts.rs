//! Fonts that say little, or the wrong thing, about their glyphs.

use encoding_rs::{BIG5, GBK};
use lorebase_document::{FailureCode, Ocr};

use crate::make::{PLAIN, Pdf, codes, lines, text};
use crate::support::{attempt, blocks, read, warnings, with};

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn in_own_font(mut pdf: Pdf, string: &[u8]) -> Vec<String> {
    pdf.page(&codes("Own", 10.0, 72.0, 500.0, string));
    blocks(&read(&pdf.bytes()))
}

#[test]
fn chinese_fonts_need_no_unicode_map() {
    let cases = [
        ("GBK-EUC-H", "GB1", "第3号码头A区", GBK.encode("第3号码头A区").0.into_owned()),
        ("ETen-B5-H", "CNS1", "第3號碼頭A區", BIG5.encode("第3號碼頭A區").0.into_owned()),
        ("UniGB-UTF16-H", "GB1", "码头𠮷号", utf16("码头𠮷号")),
        // The first ideographs of Adobe-GB1.
        ("Identity-H", "GB1", "啊阿埃", [940u16, 941, 942].map(u16::to_be_bytes).concat()),
    ];
    for (cmap, collection, expected, string) in cases {
        let mut pdf = Pdf::new();
        pdf.composite_font("Own", cmap, collection, "");
        assert_eq!(in_own_font(pdf, &string), [expected], "{cmap}");
    }
}

#[test]
fn vertical_lines_are_read_from_the_right() {
    let mut pdf = Pdf::new();
    pdf.composite_font("Own", "UniGB-UCS2-V", "GB1", "");
    let line = |x, text| codes("Own", 10.0, x, 600.0, &utf16(text));
    pdf.page(&(line(286.0, "北码头出发。") + &line(300.0, "渡轮每天早上七点准时从")));
    assert_eq!(blocks(&read(&pdf.bytes())), ["渡轮每天早上七点准时从北码头出发。"]);
}

#[test]
fn a_ligature_is_known_by_its_name_when_the_map_is_wrong() {
    let mut pdf = Pdf::new();
    let map = pdf.unicode_map("<00> <ff>", &["<0e> <0e> <000e>", "<20> <7e> <0020>"]);
    pdf.font(
        "Own",
        &format!(
            "/Subtype /Type1 /BaseFont /Times-Roman /Encoding << /Differences [14 /ffi] >> {map}"
        ),
    );
    assert_eq!(in_own_font(pdf, b"The o\x0ece"), ["The office"]);
}

#[test]
fn radicals_become_the_ideographs_that_people_type() {
    assert_eq!(blocks(&read(&Pdf::of(&[text(72.0, 500.0, "\u{2F00}\u{2F08}出海")]))), ["一人出海"]);
}

#[test]
fn actual_text_replaces_what_the_glyphs_say() {
    let drawn = "BT /Plain 10 Tf 72 500 Td (The ) Tj /Span << /ActualText (fl) >> BDC (#) Tj EMC (eet) Tj ET";
    assert_eq!(blocks(&read(&Pdf::of(&[drawn.into()]))), ["The fleet"]);
}

#[test]
fn latin_letters_listed_as_full_width_still_part_into_words() {
    let mut pdf = Pdf::new();
    let map = pdf.unicode_map("<0000> <ffff>", &["<0020> <007e> <0020>"]);
    pdf.composite_font("Own", "Identity-H", "Identity", &map);
    let letters = (0u8..).zip("sea bed".chars()).filter(|(_, letter)| *letter != ' ');
    pdf.page(
        &letters
            .map(|(at, letter)| {
                codes("Own", 10.0, 72.0 + 5.0 * f32::from(at), 500.0, &[0, letter as u8])
            })
            .collect::<String>(),
    );
    assert_eq!(blocks(&read(&pdf.bytes())), ["sea bed"]);
}

/// Bare glyph numbers, codes that count up from `!`, GBK taken for Latin-1, and glyph numbers taken for ideographs.
fn garbled(pdf: &mut Pdf) -> [String; 4] {
    pdf.composite_font("Own", "Identity-H", "Identity", "");
    let numbers = utf16("Wkh ihuub ohdyhv wkh qruwk slhu dw vhyhq");
    [
        codes("Own", 10.0, 72.0, 300.0, &numbers),
        text(72.0, 300.0, "!\"#$%&#'()*\"+,-$./0#1&%!"),
        codes(PLAIN, 10.0, 72.0, 300.0, &GBK.encode("渡轮每天早上七点从北码头出发").0),
        text(72.0, 300.0, &('\u{3A00}'..'\u{3A20}').collect::<String>()),
    ]
}

#[test]
fn garbled_pages_count_as_unread() {
    for kind in 0..4 {
        let (mut mixed, mut alone) = (Pdf::new(), Pdf::new());
        mixed.page(&text(72.0, 500.0, "A good page."));
        for pdf in [&mut mixed, &mut alone] {
            let garbled = garbled(pdf);
            pdf.page(&garbled[kind]);
        }
        let extracted = read(&mixed.bytes());
        assert_eq!(blocks(&extracted), ["A good page."]);
        assert_eq!(warnings(&extracted), [("needs_ocr", &[2][..])]);
        assert_eq!(
            attempt(&alone.bytes(), &with(Ocr::Off)).unwrap_err().code,
            FailureCode::NeedsOcr
        );
    }
}

#[test]
fn the_second_extractor_cannot_pass_the_same_garble_off_as_text() {
    let mut pdf = Pdf::new();
    let [_, numbered, ..] = garbled(&mut pdf);
    pdf.page(&(numbered + &text(72.0, 700.0, "表")));
    assert_eq!(attempt(&pdf.bytes(), &with(Ocr::Off)).unwrap_err().code, FailureCode::NeedsOcr);
}

#[test]
fn a_little_garbled_text_is_left_out_and_named() {
    let mut pdf = Pdf::new();
    let [label, ..] = garbled(&mut pdf);
    pdf.page(
        &(lines(72.0, 500.0, &["the tide comes in and then the tide goes out again"; 5]) + &label),
    );
    let extracted = read(&pdf.bytes());
    assert_eq!(extracted.blocks.len(), 1);
    assert_eq!(warnings(&extracted), [("garbled_text", &[1][..])]);
}

#[test]
fn code_full_of_signs_is_not_taken_for_garbled() {
    let line = r##"[ "$#" -gt 0 ] && echo "${1%/*}" || { :; } # $?"##;
    assert_eq!(blocks(&read(&Pdf::of(&[text(72.0, 500.0, line)]))), [line]);
}

#[test]
fn unknown_bullets_and_leaders_are_not_garbled_text() {
    let mut pdf = Pdf::new();
    pdf.composite_font("Own", "Identity-H", "Identity", "");
    let symbol = |x, count| codes("Own", 10.0, x, 500.0, &[0, 7].repeat(count));
    pdf.page(
        &(symbol(72.0, 1)
            + &text(88.0, 500.0, "Fuel")
            + &symbol(110.0, 40)
            + &text(520.0, 500.0, "90")),
    );
    let extracted = read(&pdf.bytes());
    assert_eq!((blocks(&extracted), extracted.warnings.len()), (vec!["- Fuel 90".into()], 0));
}
