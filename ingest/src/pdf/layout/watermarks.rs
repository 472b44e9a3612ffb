//! Removes a watermark that is tiled over a page. One that stands once on each page is running text.

use std::collections::BTreeMap;

use super::{BodyType, Layer, Run};
use crate::pdf::geometry::{Rect, levelling};

const FEWEST_TILES: usize = 3;
/// A tile may have several lines.
const MOST_TEXTS: usize = 16;

pub(super) fn remove_tiles(layer: &mut Layer, page: Rect) {
    let is_aslant = layer.angle % 90 != 0;
    let mut copies: BTreeMap<&str, Vec<&Run>> = BTreeMap::new();
    for run in layer.runs.iter().filter(|run| is_aslant || run.is_pale) {
        copies.entry(&run.text).or_default().push(run);
    }
    // The labels of a chart stand closer together.
    let is_spread = |copies: &Vec<&Run>| {
        let places = copies
            .iter()
            .map(|run| Rect::at(run.rect.centre()).transformed(&levelling(-layer.angle)));
        copies.len() >= FEWEST_TILES
            && places.reduce(Rect::union).is_some_and(|all| {
                all.height() > 0.3 * page.height()
                    && (is_aslant || all.width() > 0.2 * page.width())
            })
    };
    let tiles = copies.into_values().filter(is_spread).take(MOST_TEXTS);
    let tiles: Vec<String> = tiles
        .filter(|copies| is_aslant || is_behind_the_text(copies, &layer.runs))
        .map(|copies| copies[0].text.clone())
        .collect();
    // The page's edge cuts some tiles short, and others run into one another.
    let is_tile =
        |run: &Run| tiles.iter().any(|tile| tile.contains(&run.text) || run.text.contains(tile));
    layer.runs.retain(|run| !((is_aslant || run.is_pale) && is_tile(run)));
}

/// Whether the copies take no notice of the page's own text, as the grey cells of a table do.
fn is_behind_the_text(copies: &[&Run], runs: &[Run]) -> bool {
    let own = runs.iter().filter(|run| !run.is_pale);
    let overlaps = |copy: &&Run| {
        own.clone().any(|run| run.rect.intersection(copy.rect).area() > run.size * run.size)
    };
    copies[0].size > 1.2 * BodyType::of(own.clone()).size || copies.iter().take(64).any(overlaps)
}
