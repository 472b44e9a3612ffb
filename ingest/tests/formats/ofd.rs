//! OFD.

use lorebase_document::{FailureCode, Limits};
use proptest::prelude::*;

use crate::make::zip;
use crate::support::{failure, failure_under, lines, read, seeded, try_read, warnings};

/// `shared` is both the template 1 and the group of objects 2.
fn ofd(pages: &[&str], shared: &str) -> Vec<u8> {
    let xml = |root: &str, content: &str| {
        format!("<{root} xmlns='http://www.ofdspec.org/2016'>{content}</{root}>")
    };
    let list: String =
        (0..pages.len()).map(|at| format!("<Page BaseLoc='Pages\\page_{at}.xml'/>")).collect();
    let common = "<CommonData><PageArea><PhysicalBox>0 0 210 297</PhysicalBox></PageArea>\
        <PublicRes>Res.xml</PublicRes><TemplatePage ID='1' BaseLoc='/Doc_0/Form.xml'/></CommonData>";
    let unit =
        format!("<CompositeGraphicUnit ID='2'><Content>{shared}</Content></CompositeGraphicUnit>");
    let scan = "<MultiMedia ID='3'><MediaFile>scan.png</MediaFile></MultiMedia>";
    let mut picture = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(8, 8).write_to(&mut picture, image::ImageFormat::Png).unwrap();
    let mut parts: Vec<(String, Vec<u8>)> = [
        ("OFD.xml", xml("OFD", "<DocBody><DocInfo><Title>停水通知</Title></DocInfo><DocRoot>Doc_0/Document.xml</DocRoot></DocBody>")),
        ("Doc_0/Document.xml", xml("Document", &format!("{common}<Pages>{list}</Pages>"))),
        ("Doc_0/Form.xml", xml("Page", &format!("<Content><Layer>{shared}</Layer></Content>"))),
        ("Doc_0/Res.xml", xml("Res", &format!("<CompositeGraphicUnits>{unit}</CompositeGraphicUnits><MultiMedias>{scan}</MultiMedias>"))),
    ]
    .map(|(name, xml)| (name.into(), xml.into()))
    .into();
    parts.push(("Doc_0/scan.png".into(), picture.into_inner()));
    for (at, page) in pages.iter().enumerate() {
        let page = xml("Page", &format!("<Content><Layer>{page}</Layer></Content>"));
        parts.push((format!("Doc_0/Pages/Page_{at}.xml"), page.into()));
    }
    zip(&parts)
}

fn text(x: u32, y: u32, size: u32, text: &str) -> String {
    format!(
        "<TextObject Boundary='{x} {y} 150 9' Size='{size}'><TextCode X='0' Y='5' DeltaX='g 99 {size}'>{text}</TextCode></TextObject>"
    )
}

pub fn sample() -> Vec<u8> {
    let first = [
        text(30, 68, 5, "提前储水。"),
        text(30, 400, 5, "页外"),
        text(80, 40, 8, "停水通知"),
        text(30, 60, 5, "本周六上午八点至十二点，二号楼和三号楼停水检修，请各位住户"),
        text(30, 120, 5, "作废").replace("Size", "Visible='false' Size"),
    ];
    ofd(&[&first.concat(), &text(30, 60, 5, "请相互转告。")], "")
}

#[test]
fn lines_become_paragraphs_in_reading_order_on_their_pages() {
    let file = read("a", sample());
    assert_eq!(
        lines(&file),
        [
            "# 停水通知",
            "本周六上午八点至十二点，二号楼和三号楼停水检修，请各位住户提前储水。",
            "请相互转告。"
        ]
    );
    assert_eq!(Vec::from_iter(file.blocks.iter().flat_map(|block| block.place.page)), [1, 1, 2]);
    assert_eq!(file.title.as_deref(), Some("停水通知"));
}

#[test]
fn a_forms_values_join_the_table_of_its_template() {
    let rules = "<PathObject Boundary='30 60 80 20'><AbbreviatedData>M 0 0 L 80 0 L 80 20 L 0 20 C \
        M 0 10 L 80 10 M 40 0 L 40 20</AbbreviatedData></PathObject>";
    let form = [rules, &text(32, 62, 4, "名称"), &text(72, 62, 4, "数量")].concat();
    for usage in ["<Template TemplateID='1'/>", "<CompositeObject ResourceID='2'/>"] {
        let page = [usage, &text(32, 72, 4, "水泵"), &text(72, 72, 4, "四台")].concat();
        assert_eq!(lines(&read("a.ofd", ofd(&[&page], &form))), ["[[名称|数量]]", "[水泵|四台]"]);
    }
}

#[test]
fn latin_words_keep_their_spaces_at_any_scale() {
    for (steps, text) in [("29 13 18 11 20 10 11", "Drain it"), ("29 13 18 11 30 11", "\n Drainit")]
    {
        let page = format!(
            "<TextObject Boundary='30 60 80 9' CTM='0.1 0 0 0.1 0 0' Size='40'>\
             <TextCode X='0' Y='40' DeltaX='{steps}'>{text}</TextCode></TextObject>"
        );
        assert_eq!(lines(&read("a.ofd", ofd(&[&page], ""))), ["Drain it"]);
    }
}

#[test]
fn a_line_strikes_text_out_and_a_traced_letter_does_not() {
    let shape = |x, commands| {
        format!(
            "<PathObject Boundary='{x} 60 10 5'><AbbreviatedData>{commands}</AbbreviatedData></PathObject>"
        )
    };
    let traced =
        "M 0.5 3.3 L 4.5 3.3 B 4 4 3 5 2 5 B 1 5 1 5 1 4 M 1 1 B 2 1 3 1 4 1 B 3 2 2 2 1 1";
    let page =
        [text(30, 60, 5, "每天八十一百元"), shape(40, "M 0 3.3 L 10 3.3"), shape(30, traced)];
    assert_eq!(lines(&read("a.ofd", ofd(&[&page.concat()], ""))), ["每天一百元"]);
}

#[test]
fn a_ligature_takes_one_step() {
    let page = "<TextObject Boundary='30 60 80 9' Size='10'>\
        <CGTransform CodePosition='0' CodeCount='2'><Glyphs>191</Glyphs></CGTransform>\
        <TextCode X='0' Y='5' DeltaX='5.6 7.5 2.8'>fixit</TextCode></TextObject>";
    assert_eq!(lines(&read("a.ofd", ofd(&[page], ""))), ["fix it"]);
}

#[test]
fn a_page_that_is_damaged_or_scanned_is_named() {
    let scan = "<ImageObject Boundary='0 0 210 297' ResourceID='3'/>";
    let file = read(
        "a.ofd",
        ofd(&["<", &text(30, 60, 5, "排干"), scan, &text(30, 60, 5, "\u{E11E}泵")], ""),
    );
    assert_eq!(warnings(&file), ["unreadable", "needs_ocr", "unsupported_format"]);
    assert_eq!(Vec::from_iter(file.warnings.iter().map(|it| it.pages.clone())), [[1], [3], [4]]);
    assert_eq!(failure("a.ofd", ofd(&[scan], "")), FailureCode::NeedsOcr);
}

#[test]
fn pages_and_what_they_repeat_are_limited() {
    assert_eq!(
        failure_under(Limits { pages: 1, ..Limits::default() }, &sample()),
        FailureCode::TooLarge
    );
    let limits = Limits { unpacked_mb: 1, ..Limits::default() };
    let itself = "<CompositeObject ResourceID='2'/>".repeat(2);
    assert_eq!(failure_under(limits, &ofd(&[&itself], &itself)), FailureCode::TooLarge);
    let often = "<Template TemplateID='1'/>".repeat(20);
    assert_eq!(failure_under(limits, &ofd(&[&often], &" ".repeat(100_000))), FailureCode::TooLarge);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_geometry_gives_text_or_none(values in prop::collection::vec("((0|1|-3|40|9e6|1e39|NaN|g|M|L|C) ){0,7}", 5)) {
        let [boundary, matrix, size, steps, shape] = &values[..] else { unreachable!() };
        let place = format!("Boundary='{boundary}' CTM='{matrix}'");
        let page = format!(
            "<TextObject {place} Size='{size}'><TextCode DeltaX='{steps}' DeltaY='{shape}'>排干</TextCode></TextObject>\
             <PathObject {place}><AbbreviatedData>{shape}</AbbreviatedData></PathObject>"
        );
        match try_read("a.ofd", ofd(&[&page], "")) {
            Ok(file) => prop_assert!(lines(&file).concat().contains(['排', '干'])),
            Err(failure) => prop_assert_eq!(failure.code, FailureCode::Empty),
        }
    }
}
