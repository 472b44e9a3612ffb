//! Small files, made on the spot.

use std::fmt::Write as _;
use std::io::{Cursor, Write};

/// A PDF with one line of ASCII text on each page.
pub fn pdf(pages: &[String]) -> Vec<u8> {
    let pages = pages.iter().map(|line| format!("BT /F1 11 Tf 72 500 Td ({line}) Tj ET"));
    drawn_pdf(&pages.collect::<Vec<_>>(), "", None)
}

/// A PDF with these operators on its pages. They may use the font `/F1` and, given its `shade`, the picture `/Im`.
pub fn drawn_pdf(pages: &[String], page_entries: &str, shade: Option<u8>) -> Vec<u8> {
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 4 + 2 * page)).collect();
    let picture = shade.map(|_| format!("/XObject << /Im {} 0 R >>", 4 + 2 * pages.len()));
    let resources = format!("/Font << /F1 3 0 R >> {}", picture.unwrap_or_default());
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{}] /Count {} >>", kids.join(" "), pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
            .to_owned(),
    ];
    for content in pages {
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {page_entries} /Resources << {resources} >> /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    objects.extend(shade.map(|shade| {
        // Its upper quarter is black.
        let pixels = "00".repeat(100 * 25) + &format!("{shade:02x}").repeat(100 * 75);
        format!(
            "<< /Subtype /Image /Width 100 /Height 100 /ColorSpace /DeviceGray /BitsPerComponent 8 \
            /Filter /ASCIIHexDecode /Length 20001 >>\nstream\n{pixels}>\nendstream"
        )
    }));
    let (mut file, size) = (String::from("%PDF-1.4\n"), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        writeln!(table, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    format!(
        "{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into_bytes()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Black stripes on white, which are not blank and hold no text.
pub fn png() -> Vec<u8> {
    let stripes =
        image::GrayImage::from_fn(600, 400, |_, y| image::Luma([if y % 40 < 8 { 0 } else { 255 }]));
    let mut file = Cursor::new(Vec::new());
    stripes.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// One of the quick start's documents.
pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
