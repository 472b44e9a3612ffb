//! Decks, with each slide as a page.

mod order;
pub(super) mod ppt;
mod ppt_text;
mod pptx;

use lorebase_document::{
    Block, Content, Extracted, Failure, FailureCode, Host, Options, Place, Warning, script,
};

pub(super) use self::order::{Rect, Shape};
use super::flow::{Composer, Item};
use crate::budget::Budget;
use crate::faults;

#[derive(Default)]
pub(super) struct Slide {
    pub title: Vec<Item>,
    /// In the order in which they are stacked.
    pub shapes: Vec<Shape>,
    /// The speaker's notes, and comments.
    pub notes: Vec<Item>,
    pub has_picture: bool,
}

impl Slide {
    /// The text of a page of notes.
    pub fn into_notes(self) -> impl Iterator<Item = Item> {
        self.shapes
            .into_iter()
            .flat_map(|shape| shape.items)
            .filter(|item| !matches!(item, Item::Picture(_)))
    }
}

/// Reads a PPTX file.
pub(crate) fn read(
    bytes: &[u8],
    options: &Options,
    host: &mut dyn Host,
    budget: &mut Budget,
) -> Result<Extracted, Failure> {
    let mut deck = pptx::Deck::open(bytes)?;
    let parts = deck.slide_parts().ok_or_else(damaged)?;
    compose(parts.iter().map(|part| deck.slide(part)), Composer::new(options, host, budget))
}

pub(super) fn compose(
    slides: impl ExactSizeIterator<Item = Result<Slide, Failure>>,
    mut composer: Composer,
) -> Result<Extracted, Failure> {
    let total = slides.len();
    composer.budget.check_slides(total)?;
    let mut deck = Extracted::default();
    let (mut lost, mut only_pictures) = (Vec::new(), Vec::new());
    for (page, slide) in (1..).zip(slides) {
        match slide {
            Ok(slide) => {
                let (has_picture, before) = (slide.has_picture, deck.blocks.len());
                add(slide, page, &mut deck, &mut composer)?;
                only_pictures.extend((has_picture && deck.blocks.len() == before).then_some(page));
            }
            Err(failure) if failure.code == FailureCode::TooLarge => return Err(failure),
            Err(_) => lost.push(page),
        }
        composer.host.progress(page, total as u32);
    }
    if deck.blocks.is_empty() && lost.is_empty() {
        deck.blocks = composer.scanned_slides()?;
        only_pictures.retain(|page| {
            deck.blocks.binary_search_by_key(&Some(*page), |block| block.place.page).is_err()
        });
    }
    deck.warnings = composer.warnings;
    let needs_ocr = Failure::new(
        FailureCode::NeedsOcr,
        "text in a slide's pictures is read only from a PDF; export the deck as one",
    );
    for (pages, failure) in [(lost, damaged()), (only_pictures, needs_ocr)]
        .into_iter()
        .filter(|(pages, _)| !pages.is_empty())
    {
        if deck.blocks.is_empty() {
            return Err(failure);
        }
        deck.warnings.push(Warning { pages, ..faults::skipped("a slide", &failure) });
    }
    Ok(deck)
}

fn add(
    slide: Slide,
    page: u32,
    deck: &mut Extracted,
    composer: &mut Composer,
) -> Result<(), Failure> {
    let title = composer.aside(slide.title)?.map(|title| script::one_line(&title));
    if page == 1 {
        deck.title.clone_from(&title);
    }
    let has_title = title.is_some();
    let items = title
        .map(|text| Item::heading(1, text))
        .into_iter()
        .chain(order::arrange(slide.shapes))
        .chain(slide.notes);
    let blocks = composer.slide(items.collect(), page)?;
    // Without a heading of its own, a slide would fall under the title of the one before.
    if !has_title && !blocks.is_empty() && !deck.blocks.is_empty() {
        let content = Content::Heading { level: 1, text: format!("Slide {page}") };
        deck.blocks.push(Block { content, place: Place { page: Some(page), ..Place::default() } });
    }
    deck.blocks.extend(blocks);
    Ok(())
}

/// The paragraphs of a shape are the items of a list.
pub(super) fn as_list(mut items: Vec<Item>) -> Vec<Item> {
    for paragraph in items.iter_mut().filter_map(Item::paragraph_mut) {
        paragraph.label.get_or_insert_default();
    }
    items
}

fn damaged() -> Failure {
    faults::damaged("presentation")
}
