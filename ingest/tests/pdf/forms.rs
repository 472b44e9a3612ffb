//! Filled forms and reviewers' comments.

use crate::make::{Pdf, codes, text};
use crate::support::{blocks, read};

fn annotated(mut pdf: Pdf, drawn: &str, annotations: &[String]) -> Vec<String> {
    let listed: String = annotations.iter().map(|entries| format!("<< {entries} >>")).collect();
    pdf.page_with(drawn, &format!("/Annots [{listed}]"));
    blocks(&read(&pdf.bytes()))
}

fn widget(x: u16, width: u16, entries: &str) -> String {
    format!("/Subtype /Widget /Rect [{x} 497 {} 509] {entries}", x + width)
}

#[test]
fn a_tick_stands_before_its_label_on_whichever_side_it_is_printed() {
    let drawn =
        text(72.0, 500.0, "Tested:") + &text(220.0, 500.0, "Yes") + &text(300.0, 500.0, "No");
    for (yes, no) in [(202, 282), (242, 318)] {
        let boxes = [widget(yes, 12, "/FT /Btn /AS /Off"), widget(no, 12, "/FT /Btn /AS /On")];
        assert_eq!(annotated(Pdf::new(), &drawn, &boxes), ["Tested: ☐ Yes ☒ No"]);
    }
}

#[test]
fn a_radio_button_is_set_if_its_group_has_its_value() {
    let mut pdf = Pdf::new();
    let group = pdf.object("<< /FT /Btn /Ff 32768 /V /Night >>");
    let look = pdf.stream("/Subtype /Form /BBox [0 0 12 12]", "");
    let button = |x, value| {
        widget(x, 12, &format!("/Parent {group} 0 R /AP << /N << /{value} {look} 0 R >> >>"))
    };
    let drawn = text(220.0, 500.0, "白班") + &text(300.0, 500.0, "夜班");
    assert_eq!(
        annotated(pdf, &drawn, &[button(202, "Day"), button(282, "Night")]),
        ["☐ 白班 ☒ 夜班"]
    );
}

#[test]
fn values_are_read_where_the_file_leaves_them_to_the_viewer_to_draw() {
    for (field, expected) in [
        ("/FT /Tx /V (North pier)", "Berth: North pier"),
        ("/FT /Ch /Opt [[(n) (North)] [(s) (South)]] /V (s)", "Berth: South"),
        ("/FT /Tx /Ff 8192 /V (a password)", "Berth:"),
        ("/FT /Btn /Ff 65536", "Berth:"),
    ] {
        assert_eq!(
            annotated(Pdf::new(), &text(72.0, 500.0, "Berth:"), &[widget(110, 100, field)]),
            [expected]
        );
    }
}

#[test]
fn a_comment_is_marked_as_one_and_follows_what_it_is_on() {
    let drawn = text(72.0, 600.0, "The fare is 12.") + &text(72.0, 500.0, "Dogs go free.");
    let annotations = [
        "/Subtype /Text /Rect [540 495 560 515] /Contents <FEFF5F8568385B9E>",
        "/Subtype /Highlight /Rect [72 597 140 609] /T (Purser) /Contents (Make it\\r14?)",
        "/Subtype /Link /Rect [72 597 140 609] /Contents (Fares)",
        "/Subtype /Text /Rect [72 597 140 609] /F 2 /Contents (Hidden)",
    ];
    assert_eq!(
        annotated(Pdf::new(), &drawn, &annotations.map(String::from)),
        ["The fare is 12.", "Comment (Purser): Make it 14?", "Dogs go free.", "批注：待核实"]
    );
}

#[test]
fn a_comment_does_not_part_a_table() {
    let row = |y, route, fare| text(72.0, y, route) + &text(200.0, y, fare);
    let drawn =
        row(600.0, "Route", "Fare") + &row(580.0, "North", "12") + &row(560.0, "South", "14");
    let comment = "/Subtype /Text /Rect [220 577 240 589] /Contents (Too low)".into();
    assert_eq!(
        annotated(Pdf::new(), &drawn, &[comment]),
        ["[Route|Fare]", "North|12", "South|14", "Comment: Too low"]
    );
}

#[test]
fn ticks_and_signs_from_words_symbol_fonts_are_read() {
    let mut pdf = Pdf::new();
    let private = pdf.unicode_map("<00> <FF>", &["<20> <FF> <F020>"]);
    for name in ["Wingdings-Regular", "SymbolMT"] {
        let widths = "1000 ".repeat(224);
        pdf.font(name, &format!("/Subtype /TrueType /BaseFont /ABCDEF+{name} /FirstChar 32 /Widths [{widths}] {private}"));
    }
    let tick = |x, code| codes("Wingdings-Regular", 10.0, x, 500.0, &[code]);
    let drawn = [
        tick(72.0, 0xFE)
            + &text(84.0, 500.0, "Yes")
            + &tick(130.0, 0xA8)
            + &text(142.0, 500.0, "No"),
        text(72.0, 400.0, "40")
            + &codes("SymbolMT", 10.0, 83.1, 400.0, &[0xB1])
            + &text(93.1, 400.0, "2 mm"),
    ];
    assert_eq!(annotated(pdf, &drawn.concat(), &[]), ["☑ Yes ☐ No", "40±2 mm"]);
}
