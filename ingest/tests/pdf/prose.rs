//! Reading order, paragraphs, headings and running text.

use lorebase_document::Ocr;
use lorebase_ingest::extract;

use crate::make::{BOLD, CHINESE, MONO, PLAIN, Pdf, lines, set, text};
use crate::support::{Recorder, blocks, one_page, pages, read, with};

const FERRY: [&str; 4] = [
    "The ferry leaves the north pier at seven",
    "and calls at each of the three islands on",
    "its way to the lighthouse, where it waits",
    "for an hour.",
];
const TICKETS: [&str; 4] = [
    "Tickets are sold on board and at the old",
    "customs house, which opens well before",
    "the first sailing and stays open until the",
    "last one.",
];

#[test]
fn a_fact_on_page_37_is_placed_on_page_37() {
    let all: Vec<String> = (1..=80)
        .map(|page| text(72.0, 720.0, &format!("Locker {page} holds the spare keys.")))
        .collect();
    let mut host = Recorder::default();
    let extracted = extract(&Pdf::of(&all), &with(Ocr::Off), &mut host).unwrap();
    assert_eq!(pages(&extracted), (1..=80).collect::<Vec<_>>());
    assert_eq!(blocks(&extracted)[36], "Locker 37 holds the spare keys.");
    assert_eq!(host.progress, (1..=80).map(|page| (page, 80)).collect::<Vec<_>>());
}

#[test]
fn columns_are_read_in_turn_however_they_were_drawn() {
    let title = set(BOLD, 20.0, 200.0, 740.0, "Harbour Notes");
    let below = text(
        72.0,
        620.0,
        "This closing line runs under both of the columns and so comes after the two of them.",
    );
    let (left, right) = (lines(72.0, 700.0, &FERRY), lines(300.0, 700.0, &TICKETS));
    let across: String =
        left.lines().zip(right.lines()).map(|(left, right)| format!("{left} {right} ")).collect();
    for drawn in [
        format!("{title}{left}{right}{below}"),
        format!("{below}{right}{left}{title}"),
        format!("{title}{across}{below}"),
    ] {
        let read = one_page(drawn);
        assert_eq!(read[..3], ["# Harbour Notes".into(), FERRY.join(" "), TICKETS.join(" ")]);
        assert!(read[3].starts_with("This closing line"));
    }
}

#[test]
fn a_paragraph_goes_on_in_the_next_column_past_a_footnote() {
    let note = set(PLAIN, 7.0, 30.0, 640.0, "Not in winter.");
    let drawn = lines(30.0, 700.0, &FERRY[..3])
        + &note
        + &lines(220.0, 700.0, &TICKETS[1..])
        + &lines(410.0, 700.0, &FERRY);
    assert_eq!(
        one_page(drawn),
        [[&FERRY[..3], &TICKETS[1..]].concat().join(" "), "Not in winter.".into(), FERRY.join(" ")]
    );
}

#[test]
fn broken_words_are_mended_and_compounds_keep_their_hyphen() {
    let broken = [
        "The harbour office keeps a tide-table for its inter-",
        "national visitors, who may also ask for the tide-",
        "table of any other port along the whole Franco-",
        "Belgian coast.",
    ];
    let whole = "The harbour office keeps a tide-table for its international visitors, who may also ask for the \
                 tide-table of any other port along the whole Franco-Belgian coast.";
    assert_eq!(one_page(lines(72.0, 500.0, &broken)), [whole]);
}

#[test]
fn a_page_break_splits_a_paragraph_but_not_a_word() {
    let first = lines(72.0, 300.0, &[FERRY[0], "and calls at the islands near the light-"]);
    let extracted = read(&Pdf::of(&[first, text(72.0, 600.0, "house on its way.")]));
    assert_eq!(
        blocks(&extracted),
        [
            format!("{} and calls at the islands near the lighthouse", FERRY[0]),
            "on its way.".into()
        ]
    );
    assert_eq!(pages(&extracted), [1, 2]);
}

#[test]
fn a_short_line_or_a_gap_ends_a_paragraph() {
    let drawn = lines(72.0, 500.0, &[FERRY, TICKETS].concat())
        + &lines(72.0, 390.0, &FERRY[..3])
        + &lines(72.0, 340.0, &TICKETS);
    assert_eq!(
        one_page(drawn),
        [FERRY.join(" "), TICKETS.join(" "), FERRY[..3].join(" "), TICKETS.join(" ")]
    );
}

#[test]
fn chinese_has_no_spaces_from_line_ends_or_letter_spacing() {
    let wrapped = lines(
        72.0,
        500.0,
        &["渡轮每天早上七点从北码头出发，途经", "三座小岛之后到达灯塔，并在那里停留", "一个小时。"],
    );
    let spaced = format!(
        "q 4 Tc {} Q {}",
        text(72.0, 420.0, "船票在船上出售。"),
        text(72.0, 380.0, "注 意 事 项")
    );
    assert_eq!(
        one_page(wrapped + &spaced),
        [
            "渡轮每天早上七点从北码头出发，途经三座小岛之后到达灯塔，并在那里停留一个小时。",
            "船票在船上出售。",
            "注意事项"
        ]
    );
}

#[test]
fn spaces_come_from_gaps_but_not_from_kerning_or_tracking() {
    let kerned = "BT /Plain 10 Tf 72 500 Td [(W) 80 (a) -20 (ter) -280 (rises)] TJ ET ";
    assert_eq!(
        one_page(format!("{kerned} 2.5 Tc {}", text(72.0, 400.0, "HIGH TIDE"))),
        ["Water rises", "HIGH TIDE"]
    );
}

#[test]
fn text_printed_twice_for_weight_is_read_once() {
    assert_eq!(
        one_page(text(72.0, 500.0, "Keep off the ramp") + &text(72.3, 500.2, "Keep off the ramp")),
        ["Keep off the ramp"]
    );
}

#[test]
fn headers_and_footers_are_read_once_and_page_numbers_and_watermarks_never() {
    let page = |number: u32| {
        let footer = match number % 2 {
            0 => text(280.0, 40.0, &format!("- {number} -")),
            _ => text(72.0, 40.0, &format!("Timetable, sheet {number} of 6")),
        };
        let watermark =
            format!("q 0.7 0.7 -0.7 0.7 200 300 cm {} Q ", set(BOLD, 60.0, 0.0, 0.0, "DRAFT"));
        text(72.0, 760.0, "Island Ferries Limited")
            + &lines(72.0, 700.0, &FERRY)
            + &lines(72.0, 400.0, &TICKETS)
            + &footer
            + &watermark
    };
    let extracted = read(&Pdf::of(&(1..=6).map(page).collect::<Vec<_>>()));
    let mut expected = vec![[FERRY.join(" "), TICKETS.join(" ")]; 6].concat();
    expected.insert(2, "Timetable, sheet 1 of 6".into());
    expected.insert(0, "Island Ferries Limited".into());
    assert_eq!(blocks(&extracted), expected);
}

#[test]
fn a_heading_at_the_top_of_every_page_stays() {
    let page = |number| {
        set(BOLD, 18.0, 72.0, 750.0, &format!("Route {number}")) + &lines(72.0, 600.0, &FERRY)
    };
    assert_eq!(blocks(&read(&Pdf::of(&(1..=4).map(page).collect::<Vec<_>>())))[4], "# Route 3");
}

#[test]
fn headings_nest_by_type_size_and_numbering() {
    let drawn = [
        set(BOLD, 18.0, 72.0, 700.0, "Sailings"),
        set(BOLD, 10.0, 72.0, 670.0, "1. Summer"),
        lines(72.0, 650.0, &FERRY),
        set(BOLD, 10.0, 72.0, 585.0, "1.1 Fares"),
        lines(72.0, 565.0, &TICKETS),
        set(BOLD, 10.0, 72.0, 500.0, "2. Winter"),
        lines(72.0, 480.0, &FERRY),
        set(CHINESE, 14.0, 72.0, 400.0, "货运须知"),
        lines(72.0, 370.0, &TICKETS),
    ];
    let headings: Vec<String> =
        one_page(drawn.concat()).into_iter().filter(|block| block.starts_with('#')).collect();
    assert_eq!(
        headings,
        ["# Sailings", "## 1. Summer", "### 1.1 Fares", "## 2. Winter", "## 货运须知"]
    );
}

#[test]
fn the_outline_names_headings_in_body_type_even_when_it_loops() {
    let mut pdf = Pdf::new();
    pdf.page(
        &(text(72.0, 600.0, "3 Sailings")
            + &text(72.0, 575.0, "Summer")
            + &lines(72.0, 550.0, &FERRY)),
    );
    let next = pdf.object("null") + 1;
    let child = pdf.object(format!("<< /Title (Summer) /Next {next} 0 R >>"));
    let parent = pdf.object(format!("<< /Title (Sailings) /First {child} 0 R >>"));
    pdf.catalog = format!("/Outlines << /First {parent} 0 R >>");
    assert_eq!(
        blocks(&read(&pdf.bytes())),
        ["# 3 Sailings".into(), "## Summer".into(), FERRY.join(" ")]
    );
}

#[test]
fn lists_and_code_keep_their_shape() {
    let list = lines(72.0, 500.0, &["• Bring a coat", "• Bring a map", "1. Board", "2. Pay"]);
    let code = set(MONO, 10.0, 72.0, 400.0, "if late:") + &set(MONO, 10.0, 96.0, 388.0, "wait()");
    assert_eq!(
        one_page(list + &code),
        ["- Bring a coat", "- Bring a map", "- 1. Board", "- 2. Pay", "`if late:\n    wait()`"]
    );
}

#[test]
fn turned_pages_and_turned_text_are_read_upright() {
    let columns = lines(72.0, 500.0, &FERRY) + &lines(300.0, 500.0, &TICKETS);
    for (rotate, matrix) in [
        (90, "0 1 -1 0 600 0"),
        (0, "0 -1 1 0 0 800"),
        (180, "-1 0 0 -1 600 800"),
        (270, "1 0 0 1 0 0"),
    ] {
        let mut pdf = Pdf::new();
        pdf.page_with(&format!("{matrix} cm {columns}"), &format!("/Rotate {rotate}"));
        assert_eq!(blocks(&read(&pdf.bytes())), [FERRY.join(" "), TICKETS.join(" ")], "{rotate}");
    }
}

#[test]
fn forms_and_filled_fields_are_read_and_text_off_the_page_is_not() {
    let mut pdf = Pdf::new();
    let form = pdf.external(
        "/Subtype /Form /BBox [0 0 200 50] /Matrix [1 0 0 1 72 500]",
        text(0.0, 10.0, "Vessel:"),
    );
    let value = pdf.stream("/Subtype /Form /BBox [0 0 100 20]", text(0.0, 5.0, "Kittiwake"));
    let field = format!(
        "/Annots [<< /Subtype /Widget /Rect [110 505 210 525] /AP << /N {value} 0 R >> >>]"
    );
    pdf.page_with(&(form + &text(900.0, 500.0, "Pasteboard")), &field);
    assert_eq!(blocks(&read(&pdf.bytes())), ["Vessel: Kittiwake"]);
}

#[test]
fn only_a_title_that_the_text_bears_out_is_kept() {
    for (given, kept) in [
        ("Harbour notes", true),
        ("Microsoft Word - notes.doc", false),
        ("Untitled", false),
        ("Old menu", false),
    ] {
        let mut pdf = Pdf::new();
        pdf.page(
            &(set(BOLD, 20.0, 72.0, 600.0, "Harbour Notes")
                + &text(72.0, 500.0, "An untitled sketch of the pier.")),
        );
        let info = pdf.object(format!("<< /Title ({given}) >>"));
        pdf.trailer += &format!("/Info {info} 0 R");
        assert_eq!(read(&pdf.bytes()).title.as_deref(), kept.then_some(given));
    }
}

#[test]
fn the_lesser_lines_of_a_cover_enclose_nothing() {
    let cover = set(BOLD, 30.0, 72.0, 600.0, "Harbour Notes")
        + &set(PLAIN, 22.0, 72.0, 400.0, "Second edition");
    let chapter = set(BOLD, 16.0, 72.0, 600.0, "Sailings") + &lines(72.0, 560.0, &FERRY);
    let read = blocks(&read(&Pdf::of(&[vec![cover], vec![chapter; 4]].concat())));
    assert_eq!(read[..3], ["# Harbour Notes", "Second edition", "## Sailings"]);
}

#[test]
fn a_line_that_starts_with_a_dash_or_a_number_in_mid_sentence_is_no_item() {
    let wrapped = [FERRY[0], "- Sundays excepted - and calls at pier No", "4. It then goes home."];
    assert_eq!(one_page(lines(72.0, 500.0, &wrapped)), [wrapped.join(" ")]);
}
