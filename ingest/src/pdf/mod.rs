//! Reads PDF.
//!
//! Each page comes from the first source that gives legible text: `pdf_oxide`, `pdf-extract`, then OCR. All three
//! yield text with positions, from which [`layout`] works out the order, paragraphs, tables and headings.

mod content;
pub(crate) mod drawing;
mod fallback;
mod figures;
mod file;
mod font;
pub(crate) mod geometry;
pub(crate) mod layout;
mod legibility;
pub(crate) mod render;
mod titles;
mod unread;
mod visibility;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout::Page;
use lorebase_document::{Content, Extracted, Failure, FailureCode, Host, Options};

use crate::ocr::Recogniser;
use content::Interpreter;
use drawing::Drawing;
use fallback::Fallback;
use figures::Figures;
use file::{File, PageObject};
use legibility::Verdict;
use unread::Unread;

/// After this many pages in a row on which `pdf-extract` did no better, it is not worth its time.
const MOST_FALLBACK_MISSES: u32 = 20;

pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
) -> Result<Extracted, Failure> {
    let file = surviving(|| File::open(bytes, options)).transpose()?.flatten();
    let mut reader = Reader {
        bytes,
        options,
        file: file.as_ref(),
        interpreter: file.as_ref().map(Interpreter::new),
        fallback: OnceCell::new(),
        fallback_misses: 0,
        page_count: 0,
        recogniser: Recogniser::new(options.ocr),
        figures: Figures::default(),
        figures_seen: HashSet::new(),
        unread: Unread::default(),
    };
    let most = options.limits.pages as usize;
    let mut objects =
        file.as_ref().and_then(|file| surviving(|| file.pages(most))).unwrap_or_default();
    if objects.iter().all(Option::is_none) {
        objects = vec![None; reader.fallback().map_or(0, |fallback| fallback.page_count)];
    }
    if objects.len() > most {
        let message =
            format!("the PDF has more than {most} pages; split it or raise `limits.pages`");
        return Err(Failure::new(FailureCode::TooLarge, message));
    }

    reader.page_count = objects.len();
    reader.unread.incomplete = file::is_cut_short(bytes)
        || file.as_ref().is_some_and(|file| file.lost_its_page_tree.get());
    let mut pages = Vec::with_capacity(objects.len());
    let mut index = 0;
    for (number, object) in (1..).zip(&objects) {
        pages.push(reader.page(number, object.as_ref().map(|object| (index, object)), host)?);
        // `pdf_oxide` does not count lost pages.
        index += usize::from(object.is_some());
        host.progress(number, objects.len() as u32);
    }

    let outline =
        file.as_ref().and_then(|file| surviving(|| titles::outline(file))).unwrap_or_default();
    let mut blocks = layout::blocks(pages, &outline);
    let warnings = reader.unread.conclude(objects.len(), blocks.is_empty(), &reader.recogniser)?;
    if let Some(file) = file.as_ref().filter(|_| !options.skips_figures) {
        reader.figures.keep(file, &mut blocks, &options.limits, host)?;
    }
    let opening = blocks.iter().take_while(|block| block.place.page <= Some(3)).map(|block| {
        match &block.content {
            Content::Heading { text, .. } | Content::Paragraph { text } => text.as_str(),
            _ => "",
        }
    });
    let title = file
        .as_ref()
        .and_then(|file| surviving(|| titles::title(file, &opening.collect::<String>()))?);
    Ok(Extracted { title, blocks, warnings, ..Extracted::default() })
}

/// Both PDF libraries panic on some damaged files, which must cost no more than the page in hand.
fn surviving<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

struct Reader<'a> {
    bytes: &'a [u8],
    options: &'a Options,
    file: Option<&'a File>,
    interpreter: Option<Interpreter<'a>>,
    fallback: OnceCell<Option<Fallback>>,
    fallback_misses: u32,
    page_count: usize,
    recogniser: Recogniser,
    figures: Figures,
    /// Those that have been described.
    figures_seen: HashSet<u64>,
    unread: Unread,
}

/// A page's index in `pdf_oxide`, and its object.
type Found<'a> = (usize, &'a PageObject);

impl Reader<'_> {
    fn fallback(&self) -> Option<&Fallback> {
        self.fallback
            .get_or_init(|| Fallback::open(self.bytes, self.options.password.as_deref()))
            .as_ref()
    }

    fn page(
        &mut self,
        number: u32,
        found: Option<Found>,
        host: &mut dyn Host,
    ) -> Result<Page, Failure> {
        let (drawing, verdict) = self.draw(number, found.map(|(_, object)| object))?;
        if drawing.damaged {
            self.unread.damaged.push(number);
        }
        let mut page = Page::typeset(&drawing);
        if matches!(verdict, Verdict::Garbled | Verdict::Patchy) {
            page.drop_scraps();
        }
        match verdict {
            Verdict::Garbled | Verdict::Scanned if self.recogniser.is_available() => {
                match self.recognise(number, found, &drawing, host)? {
                    Some(recognised) if !recognised.is_empty() => page.replace_text(recognised),
                    Some(_) if verdict == Verdict::Scanned => self.unread.wordless.push(number),
                    _ => self.unread.unrecognised.push(number),
                }
                self.unread.has_body |= !page.is_empty();
                self.unread.garbled_tables.extend(page.has_garbled_table.then_some(number));
            }
            Verdict::Garbled | Verdict::Scanned => {
                self.unread.needing_ocr.push(number);
                self.unread.has_body |=
                    verdict == Verdict::Scanned && legibility::body_glyphs(&drawing) > 0;
            }
            Verdict::Legible | Verdict::Patchy => {
                self.unread.patchy.extend((verdict == Verdict::Patchy).then_some(number));
                self.unread.has_body = true;
            }
            Verdict::Blank => {}
        }
        if let Some((index, _)) = found.filter(|_| verdict != Verdict::Scanned) {
            self.figures.note(number, index, &drawing, &page);
        }
        if self.options.describe_figures
            && let Some((index, _)) = found
        {
            self.describe_figures(&mut page, index, &drawing, host)?;
        }
        page.number = Some(number);
        Ok(page)
    }

    fn draw(
        &mut self,
        number: u32,
        object: Option<&PageObject>,
    ) -> Result<(Drawing, Verdict), Failure> {
        let first = self
            .interpreter
            .as_mut()
            .zip(object)
            .and_then(|(first, object)| surviving(|| first.draw(object)));
        let mut drawing =
            first.transpose()?.unwrap_or_else(|| Drawing { damaged: true, ..Drawing::default() });
        let hidden = visibility::conceal(&mut drawing);
        let verdict = legibility::judge(&mut drawing);
        if (verdict != Verdict::Garbled && !drawing.damaged)
            || self.fallback_misses >= MOST_FALLBACK_MISSES
        {
            return Ok((drawing, verdict));
        }
        // Where the two disagree on the number of pages, a number may not mean the same page to both.
        let fallback = self.fallback().filter(|fallback| fallback.page_count == self.page_count);
        if let Some(mut second) = fallback.and_then(|fallback| fallback.draw(number))
            && legibility::judge(&mut second) == Verdict::Legible
            && (verdict != Verdict::Garbled || legibility::has_words(&second))
            && second.known_glyphs() > drawing.known_glyphs() + hidden
            && second.known_glyphs() * 2 > drawing.glyphs.len()
        {
            self.fallback_misses = 0;
            let damaged = drawing.damaged && object.is_some();
            let bounds = if object.is_some() { drawing.bounds } else { second.bounds };
            return Ok((
                Drawing { glyphs: second.glyphs, damaged, bounds, ..drawing },
                Verdict::Legible,
            ));
        }
        self.fallback_misses += 1;
        Ok((drawing, verdict))
    }

    /// Gives `None` if the page cannot be drawn or OCR fails on it.
    fn recognise(
        &self,
        number: u32,
        found: Option<Found>,
        drawing: &Drawing,
        host: &mut dyn Host,
    ) -> Result<Option<Page>, Failure> {
        let Some((file, (index, _))) = self.file.zip(found) else { return Ok(None) };
        self.check_pixels(drawing)?;
        let Some(picture) = render::picture_of(file, index, render::dpi_for_ocr(drawing)) else {
            return Ok(None);
        };
        self.recogniser.read(&picture, number, host)
    }

    fn check_pixels(&self, drawing: &Drawing) -> Result<(), Failure> {
        crate::picture::check_pixels(drawing.most_pixels, &self.options.limits)
    }
}
