//! Writes PDFs by hand, so that a test decides each instruction.

use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, Luma};

pub const PLAIN: &str = "Plain";
pub const BOLD: &str = "Bold";
pub const MONO: &str = "Mono";
/// Not embedded and without a Unicode map.
pub const CHINESE: &str = "Chinese";

pub struct Pdf {
    /// Object 1 is the catalog, 2 the tree of pages and 3 the resources that all pages share.
    objects: Vec<Vec<u8>>,
    pages: Vec<usize>,
    fonts: String,
    forms: String,
    pub size: (f32, f32),
    /// Further entries of the shared resources.
    pub resources: String,
    pub catalog: String,
    pub trailer: String,
}

impl Pdf {
    pub fn new() -> Self {
        let mut pdf = Self {
            objects: vec![Vec::new(); 3],
            pages: Vec::new(),
            fonts: String::new(),
            forms: String::new(),
            size: (600.0, 800.0),
            resources: String::new(),
            catalog: String::new(),
            trailer: "/ID [<0123456789abcdef> <0123456789abcdef>]".into(),
        };
        for (name, base) in [(PLAIN, "Helvetica"), (BOLD, "Helvetica-Bold"), (MONO, "Courier")] {
            pdf.font(
                name,
                &format!("/Subtype /Type1 /BaseFont /{base} /Encoding /WinAnsiEncoding"),
            );
        }
        pdf.composite_font(CHINESE, "UniGB-UCS2-H", "GB1", "");
        pdf
    }

    /// A file with a page for each list of instructions.
    pub fn of(pages: &[String]) -> Vec<u8> {
        let mut pdf = Self::new();
        pages.iter().for_each(|page| _ = pdf.page(page));
        pdf.bytes()
    }

    pub fn object(&mut self, body: impl Into<Vec<u8>>) -> usize {
        self.objects.push(body.into());
        self.objects.len()
    }

    pub fn stream(&mut self, entries: &str, data: impl AsRef<[u8]>) -> usize {
        let head = format!("<< {entries} /Length {} >>\nstream\n", data.as_ref().len());
        self.object([head.as_bytes(), data.as_ref(), b"\nendstream"].concat())
    }

    pub fn font(&mut self, name: &str, entries: &str) {
        let id = self.object(format!("<< /Type /Font {entries} >>"));
        self.fonts += &format!("/{name} {id} 0 R ");
    }

    pub fn composite_font(&mut self, name: &str, cmap: &str, collection: &str, entries: &str) {
        let descendant = self.object(format!(
            "<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /DW 1000 \
             /CIDSystemInfo << /Registry (Adobe) /Ordering ({collection}) /Supplement 2 >> >>"
        ));
        let own = format!(
            "/Subtype /Type0 /BaseFont /STSong-Light /Encoding /{cmap} /DescendantFonts [{descendant} 0 R]"
        );
        self.font(name, &format!("{own} {entries}"));
    }

    /// Gives the entry that attaches the map to a font.
    pub fn unicode_map(&mut self, code_space: &str, ranges: &[&str]) -> String {
        let map = format!(
            "begincmap\n1 begincodespacerange\n{code_space}\nendcodespacerange\n{} beginbfrange\n{}\nendbfrange\nendcmap",
            ranges.len(),
            ranges.join("\n")
        );
        format!("/ToUnicode {} 0 R", self.stream("", map))
    }

    /// Adds a form or a picture, and gives the instruction that draws it.
    pub fn external(&mut self, entries: &str, data: impl AsRef<[u8]>) -> String {
        let id = self.stream(&format!("/Type /XObject {entries}"), data);
        self.forms += &format!("/X{id} {id} 0 R ");
        format!("/X{id} Do ")
    }

    /// Gives the instructions that draw a picture at left, bottom, width and height.
    pub fn picture(&mut self, picture: &GrayImage, [x, y, width, height]: [f32; 4]) -> String {
        let (columns, rows) = picture.dimensions();
        let entries = format!(
            "/Subtype /Image /Width {columns} /Height {rows} /ColorSpace /DeviceGray /BitsPerComponent 8"
        );
        format!(
            "q {width} 0 0 {height} {x} {y} cm {} Q ",
            self.external(&entries, picture.as_raw())
        )
    }

    pub fn scan(&mut self, picture: &GrayImage) -> String {
        self.picture(picture, [0.0, 0.0, self.size.0, self.size.1])
    }

    pub fn page(&mut self, instructions: &str) -> usize {
        self.page_with(instructions, "")
    }

    pub fn page_with(&mut self, instructions: &str, entries: &str) -> usize {
        let contents = self.stream("", instructions);
        self.page_of(&format!("/Contents {contents} 0 R {entries}"))
    }

    pub fn page_of(&mut self, entries: &str) -> usize {
        let (width, height) = self.size;
        let id = self.object(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] {entries} >>"
        ));
        self.pages.push(id);
        id
    }

    /// Lists a page that the file does not hold.
    pub fn lost_page(&mut self) {
        self.pages.push(9_999);
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let kids: String = self.pages.iter().map(|id| format!("{id} 0 R ")).collect();
        self.objects[0] = format!("<< /Type /Catalog /Pages 2 0 R {} >>", self.catalog).into();
        self.objects[1] = format!(
            "<< /Type /Pages /Count {} /Kids [{kids}] /Resources 3 0 R >>",
            self.pages.len()
        )
        .into();
        self.objects[2] = format!(
            "<< /Font << {} >> /XObject << {} >> {} >>",
            self.fonts, self.forms, self.resources
        )
        .into();
        let size = self.objects.len() + 1;
        let mut bytes = b"%PDF-1.7\n".to_vec();
        let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
        for (id, body) in (1..).zip(&self.objects) {
            table += &format!("{:010} 00000 n \n", bytes.len());
            bytes.extend([format!("{id} 0 obj\n").as_bytes(), body, b"\nendobj\n"].concat());
        }
        table += &format!(
            "trailer\n<< /Size {size} /Root 1 0 R {} >>\nstartxref\n{}\n%%EOF\n",
            self.trailer,
            bytes.len()
        );
        [bytes, table.into()].concat()
    }
}

/// Shows codes as they are.
pub fn codes(font: &str, size: f32, x: f32, y: f32, codes: &[u8]) -> String {
    let hex: String = codes.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("BT /{font} {size} Tf {x} {y} Td <{hex}> Tj ET\n")
}

pub fn set(font: &str, size: f32, x: f32, y: f32, text: &str) -> String {
    let encoded: Vec<u8> = match font {
        CHINESE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding_rs::WINDOWS_1252.encode(text).0.into(),
    };
    codes(font, size, x, y, &encoded)
}

/// Ten-point text, in the font that its script needs.
pub fn text(x: f32, y: f32, text: &str) -> String {
    set(if text.contains(|c| c > '\u{2E80}') { CHINESE } else { PLAIN }, 10.0, x, y, text)
}

/// Lines 12 points apart.
pub fn lines(x: f32, top: f32, lines: &[&str]) -> String {
    (0u8..).zip(lines).map(|(index, line)| text(x, top - 12.0 * f32::from(index), line)).collect()
}

pub fn grey(width: u32, height: u32, shade: u8) -> GrayImage {
    GrayImage::from_pixel(width, height, Luma([shade]))
}

pub fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}
