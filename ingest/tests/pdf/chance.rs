//! Pages that are made by chance.

use proptest::prelude::*;

use crate::make::{BOLD, PLAIN, Pdf, grey, set};
use crate::support::{attempt, read, with};

const CELLS: [&str; 12] = [
    "",
    "",
    "Route",
    "Fare",
    "and more",
    "2024",
    "1,200.50",
    "$",
    "(in tens)",
    "Table 1",
    "7",
    "Over two columns of cells",
];

fn instruction() -> impl Strategy<Value = String> {
    let fixed = prop::sample::select(vec![
        "q",
        "Q",
        "f",
        "f*",
        "S",
        "B",
        "W n",
        "W f",
        "h",
        "1 g",
        "0 g",
        "3 Tr",
        "0 Tr",
        "9 w",
        "4 Ts",
        "EMC",
        "/OC /None BDC",
        "/Pattern cs",
        "/None sh",
        "0 1 -1 0 600 0 cm",
        "0 0 0 0 0 0 cm",
        "1e9 0 0 1 0 0 cm",
        "PICTURE",
    ]);
    let placed =
        (0..5, -50i16..650, -50i16..850, -90i16..90).prop_map(|(kind, x, y, size)| match kind {
            0 => format!("{x} {y} m"),
            1 => format!("{x} {y} l"),
            2 => format!("{x} {y} {} {size} re", size * 3),
            3 => set(PLAIN, f32::from(size) / 4.0, x.into(), y.into(), "Ferry 12"),
            _ => set(PLAIN, 10.0, x.into(), y.into(), "Figure 1"),
        });
    prop_oneof![fixed.prop_map(String::from), placed]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_of_any_shape_keeps_its_words_and_accounts_for_them_in_its_boxes(
        rows in prop::collection::vec((prop::collection::vec(0..CELLS.len(), 6), 7u8..24, 0u8..6), 2..12),
        columns in prop::collection::vec(any::<bool>(), 7),
    ) {
        let (mut y, mut drawn, mut words) = (650.0, set(PLAIN, 10.0, 60.0, 100.0, "The end."), Vec::new());
        for (cells, step, look) in rows {
            for (column, cell) in (0u8..).zip(cells) {
                let font = if look == 0 { BOLD } else { PLAIN };
                drawn += &set(font, 6.0, 60.0 + 70.0 * f32::from(column), y, CELLS[cell]);
                words.extend(CELLS[cell].split(' '));
            }
            if look > 3 {
                drawn += &format!("55 {0} m 475 {0} l S ", y - 1.5);
            }
            y -= f32::from(step);
        }
        for (column, _) in columns.iter().enumerate().filter(|(_, is_ruled)| **is_ruled) {
            drawn += &format!("{0} 660 m {0} {y} l S ", 55 + 70 * column);
        }
        let extracted = read(&Pdf::of(&[drawn]));
        let all: String = extracted.blocks.iter().flat_map(|block| block.content.texts()).map(String::as_str).collect();
        for word in &words {
            let count = words.iter().filter(|other| *other == word).count();
            prop_assert!(word.is_empty() || all.matches(word).count() >= count, "{word} is lost from {all}");
        }
        for block in &extracted.blocks {
            let printed = block.content.texts().concat().replace(' ', "").chars().count() as u32;
            prop_assert_eq!(block.place.boxes.iter().map(|line| line.chars).sum::<u32>(), printed);
        }
    }

    #[test]
    fn any_painting_gives_boxes_on_the_page_or_a_failure(instructions in prop::collection::vec(instruction(), 1..60)) {
        let mut pdf = Pdf::new();
        let picture = pdf.picture(&grey(50, 50, 90), [100.0, 300.0, 200.0, 150.0]);
        pdf.page(&instructions.join(" ").replace("PICTURE", &picture));
        let blocks = attempt(&pdf.bytes(), &with(lorebase_document::Ocr::Off)).map(|read| read.blocks);
        for line in blocks.iter().flatten().flat_map(|block| &block.place.boxes) {
            let [left, top, right, bottom] = line.rect;
            prop_assert!(0.0 <= left && left <= right && right <= 1.0 && 0.0 <= top && top <= bottom && bottom <= 1.0);
        }
    }
}
