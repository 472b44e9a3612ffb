//! Where blocks stand on their pages.

use lorebase_document::{Extracted, TextBox};

use crate::make::{MONO, Pdf, lines, set, text};
use crate::support::read;

fn boxes(extracted: &Extracted) -> Vec<Vec<TextBox>> {
    extracted.blocks.iter().map(|block| block.place.boxes.clone()).collect()
}

#[test]
fn a_box_is_a_fraction_of_the_page_as_it_is_cropped_and_turned() {
    for (entries, rect) in [
        ("", [0.1, 0.24, 0.2, 0.2525]),
        ("/Rotate 90", [0.7475, 0.1, 0.76, 0.2]),
        ("/Rotate 180", [0.8, 0.7475, 0.9, 0.76]),
        ("/CropBox [30 300 330 700]", [0.1, 0.23, 0.3, 0.255]),
    ] {
        let mut pdf = Pdf::new();
        pdf.page_with(&set(MONO, 10.0, 60.0, 600.0, "North pier"), entries);
        assert_eq!(
            boxes(&read(&pdf.bytes())),
            [[TextBox { page: 1, rect, chars: 9 }]],
            "{entries}"
        );
    }
}

#[test]
fn sideways_text_has_an_upright_box() {
    let drawn = format!("0 1 -1 0 300 400 cm {}", set(MONO, 10.0, 0.0, 0.0, "North pier"));
    assert_eq!(boxes(&read(&Pdf::of(&[drawn])))[0][0].rect, [0.4867, 0.425, 0.5033, 0.5]);
}

#[test]
fn each_line_and_row_has_a_box_and_together_they_hold_every_character() {
    let rows = [("Route", "Fare"), ("North", "12"), ("South", "14")];
    let table = (0u8..).zip(rows).map(|(row, (route, fare))| {
        let y = 600.0 - 20.0 * f32::from(row);
        text(72.0, y, route) + &text(200.0, y, fare)
    });
    let broken = [
        "The harbour office keeps a table for its inter-",
        "national visitors, who may walk to the old light-",
    ];
    let first = table.collect::<String>()
        + &text(72.0, 450.0, "• Bring a coat")
        + &lines(72.0, 300.0, &broken);
    let extracted = read(&Pdf::of(&[first, text(72.0, 600.0, "house on foot.")]));

    let pages = |boxes: &Vec<TextBox>| boxes.iter().map(|line| line.page).collect::<Vec<_>>();
    assert_eq!(
        boxes(&extracted).iter().map(pages).collect::<Vec<_>>(),
        [vec![1], vec![1], vec![1], vec![1], vec![1, 1], vec![2]]
    );
    for block in &extracted.blocks {
        let printed = block.content.texts().concat().replace(' ', "").chars().count() as u32;
        assert_eq!(block.place.boxes.iter().map(|line| line.chars).sum::<u32>(), printed);
    }
}
