//! Puts a page into reading order by cutting it along the gutters between its columns.

use std::ops::Range;

use super::script::is_figure;
use super::tables::{Rules, find_tables};
use super::{BodyType, Part, Run, lines};
use crate::pdf::geometry::{Rect, quantile};

/// In ems.
const NARROWEST_GUTTER: f32 = 0.7;
/// The width in ems from which a run is taken for a line of running text.
const PROSE_WIDTH: f32 = 8.0;
const DEEPEST_CUT: usize = 24;
const MOST_GUTTERS: usize = 64;
/// The runs that it takes to make columns of text along a gutter that also runs through a table.
const FEWEST_BELOW_A_TABLE: usize = 16;

enum Item {
    Run(Run),
    Inset(Rect, Vec<Part>),
}

impl Item {
    fn rect(&self) -> Rect {
        match self {
            Self::Run(Run { rect, .. }) | Self::Inset(rect, _) => *rect,
        }
    }

    fn run(&self) -> Option<&Run> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }
}

/// Items with no clear horizontal line between them.
struct Band {
    items: Range<usize>,
    top: f32,
    bottom: f32,
}

/// An empty vertical strip through some bands.
#[derive(Clone)]
struct Gutter {
    left: f32,
    right: f32,
    bands: Range<usize>,
}

pub(super) fn in_reading_order(
    runs: Vec<Run>,
    insets: Vec<(Rect, Vec<Part>)>,
    rules: &Rules,
) -> Vec<Vec<Part>> {
    let em = BodyType::of(&runs).size;
    let insets = insets.into_iter().map(|(rect, part)| Item::Inset(rect, part));
    let mut items: Vec<Item> = runs.into_iter().map(Item::Run).chain(insets).collect();
    items.sort_by(|a, b| a.rect().top.total_cmp(&b.rect().top));
    let mut columns = Vec::new();
    cut(items, em, rules, 0, &mut columns);
    columns
}

/// Takes items sorted by their tops.
fn cut(mut items: Vec<Item>, em: f32, rules: &Rules, depth: usize, columns: &mut Vec<Vec<Part>>) {
    let Some((span, x)) = (depth < DEEPEST_CUT).then(|| best_cut(&items, em, rules)).flatten()
    else {
        return columns.push(top_to_bottom(items, rules));
    };
    let below = items.split_off(span.end);
    let (left, right) =
        items.split_off(span.start).into_iter().partition(|item| item.rect().left < x);
    for region in [items, left, right, below].into_iter().filter(|region| !region.is_empty()) {
        cut(region, em, rules, depth + 1, columns);
    }
}

fn top_to_bottom(items: Vec<Item>, rules: &Rules) -> Vec<Part> {
    let (mut parts, mut runs) = (Vec::new(), Vec::new());
    for item in items {
        match item {
            Item::Run(run) => runs.push(run),
            Item::Inset(_, inset) => {
                parts.extend(find_tables(lines::gather(std::mem::take(&mut runs)), rules));
                parts.extend(inset);
            }
        }
    }
    parts.extend(find_tables(lines::gather(runs), rules));
    parts
}

/// The items that stand beside the longest gutter between columns, and where that is.
fn best_cut(items: &[Item], em: f32, rules: &Rules) -> Option<(Range<usize>, f32)> {
    let bands = bands(items);
    let mut gutters = gutters(items, &bands, em);
    let height =
        |gutter: &Gutter| bands[gutter.bands.end - 1].bottom - bands[gutter.bands.start].top;
    gutters.sort_by(|a, b| height(b).total_cmp(&height(a)).then(a.left.total_cmp(&b.left)));
    let mut in_tables: Vec<(Range<usize>, Gutter)> = Vec::new();
    gutters.into_iter().take(MOST_GUTTERS).find_map(|gutter| {
        let x = gutter.left.midpoint(gutter.right);
        let mut beside = &bands[gutter.bands.clone()];
        // A lone line well above or below the columns is a title or the heading of what follows them.
        let is_apart = |lone: &Band, gap: f32| lone.bottom - lone.top < 2.5 * em && gap > 1.2 * em;
        let could_be_heading = |band: &Band| {
            items[band.items.clone()]
                .iter()
                .map(Item::rect)
                .all(|rect| rect.left < x && rect.height() > 0.95 * em)
        };
        if let [first, second, _, ..] = beside
            && is_apart(first, second.top - first.bottom - em)
        {
            beside = &beside[1..];
        }
        if let [rest @ .., last] = beside
            && rest.last().is_some_and(|before| {
                is_apart(last, last.top - before.bottom) && could_be_heading(last)
            })
        {
            beside = rest;
        }
        let span = beside.first()?.items.start..beside.last()?.items.end;
        // By themselves, a few wrapped cells of a table look like short columns.
        let is_in_table = in_tables.iter().any(|(table, longer)| {
            table.start <= span.start
                && span.end <= table.end
                && gutter.left <= longer.left
                && longer.right <= gutter.right
        });
        if parts_columns(&items[span.clone()], x, rules)
            && !(is_in_table && span.len() < FEWEST_BELOW_A_TABLE)
        {
            return Some((span, x));
        }
        in_tables.push((span, gutter));
        None
    })
}

fn bands(items: &[Item]) -> Vec<Band> {
    let mut bands: Vec<Band> = Vec::new();
    for (index, rect) in items.iter().map(Item::rect).enumerate() {
        match bands.last_mut() {
            Some(band) if rect.top + (0.2 * rect.height()).min(2.0) < band.bottom => {
                band.items.end = index + 1;
                band.bottom = band.bottom.max(rect.bottom);
            }
            _ => bands.push(Band { items: index..index + 1, top: rect.top, bottom: rect.bottom }),
        }
    }
    bands
}

/// Follows each gap down the page for as long as it stays open, and keeps those with something on both sides.
fn gutters(items: &[Item], bands: &[Band], em: f32) -> Vec<Gutter> {
    let narrowest = NARROWEST_GUTTER * em;
    let (mut open, mut closed): (Vec<Gutter>, Vec<Gutter>) = (Vec::new(), Vec::new());
    for (index, band) in bands.iter().enumerate() {
        let mut rects: Vec<Rect> = items[band.items.clone()].iter().map(Item::rect).collect();
        rects.sort_by(|a, b| a.left.total_cmp(&b.left));
        let (mut gaps, mut edge) = (Vec::new(), f32::NEG_INFINITY);
        for (left, right) in
            rects.iter().map(|rect| (rect.left, rect.right)).chain([(f32::INFINITY, 0.0)])
        {
            if left - edge >= narrowest {
                gaps.push(Gutter { left: edge, right: left, bands: index..index + 1 });
            }
            edge = edge.max(right);
        }
        let mut still_open: Vec<Gutter> = Vec::new();
        for gutter in open {
            let mut goes_on = false;
            for gap in &gaps {
                let (left, right) = (gutter.left.max(gap.left), gutter.right.min(gap.right));
                if right - left >= narrowest {
                    goes_on = true;
                    keep_if_new(
                        &mut still_open,
                        Gutter { left, right, bands: gutter.bands.start..index + 1 },
                    );
                }
            }
            if !goes_on {
                closed.push(gutter);
            }
        }
        gaps.into_iter().for_each(|gap| keep_if_new(&mut still_open, gap));
        open = still_open;
    }
    closed.extend(open);
    closed.retain(|gutter| (gutter.right - gutter.left).is_finite());
    closed
}

/// Gutters arrive oldest first, so one with the same sides as an earlier one is only the lower part of it.
fn keep_if_new(gutters: &mut Vec<Gutter>, gutter: Gutter) {
    let is_same = |other: &Gutter| other.left == gutter.left && other.right == gutter.right;
    if gutters.len() < 4 * MOST_GUTTERS && !gutters.iter().any(is_same) {
        gutters.push(gutter);
    }
}

/// Whether the two sides of `x` are read one after the other, unlike the columns of a table.
fn parts_columns(items: &[Item], x: f32, rules: &Rules) -> bool {
    let mut runs: Vec<&Run> = items.iter().filter_map(Item::run).collect();
    runs.sort_by_key(|run| run.order);
    let (left, right): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(|run| run.rect.left < x);
    let fewest = left.len().min(right.len());
    let has_inset = |on_left| {
        items.iter().any(|item| item.run().is_none() && (item.rect().left < x) == on_left)
    };
    if has_inset(true) && (right.len() >= 3 || has_inset(false))
        || has_inset(false) && left.len() >= 3
    {
        return true;
    }
    if fewest < 2 {
        return false;
    }
    let prose = [is_prose(&left), is_prose(&right)];
    // Most programs draw a column to its end before the next, and a table row by row.
    let crossings =
        runs.windows(2).filter(|pair| (pair[0].rect.left < x) != (pair[1].rect.left < x)).count();
    if crossings > 2 + fewest / 10 && is_ruled_across(items, x, rules) {
        return false;
    }
    if crossings > 2 + fewest / 5 {
        // A program that draws prose across its columns does so line by line, and a table cell by cell.
        return crossings * 4 > fewest * 5
            && prose == [true; 2]
            && fewest >= 3
            && is_filled(&left)
            && is_filled(&right);
    }
    let are_figures =
        |side: &[&Run]| side.iter().filter(|run| is_figure(&run.text)).count() * 3 > side.len();
    let has_figures = are_figures(&left) || are_figures(&right);
    let is_table = has_figures && prose == [false; 2]
        || (has_figures || fewest < 8) && share_lines(&left, &right);
    prose == [true; 2]
        || (fewest >= 3 || prose.contains(&true) && !share_lines(&left, &right)) && !is_table
}

/// Whether a rule crosses the gutter just under its first lines, as one under a table's header does.
fn is_ruled_across(items: &[Item], x: f32, rules: &Rules) -> bool {
    let [first, .., last] = items else { return false };
    let (_, top) = first.rect().centre();
    let bottom = (top + 3.0 * first.rect().height()).min(last.rect().centre().1);
    first.run().is_some() && rules.pass(x, top, bottom)
}

fn long_lines<'a>(runs: &[&'a Run]) -> impl Iterator<Item = &'a Run> + Clone {
    runs.iter().copied().filter(|run| run.rect.width() >= PROSE_WIDTH * run.size)
}

fn is_prose(runs: &[&Run]) -> bool {
    let long: usize = long_lines(runs).map(|run| run.text.len()).sum();
    long_lines(runs).count() >= 2
        && long * 10 > runs.iter().map(|run| run.text.len()).sum::<usize>() * 7
}

/// Whether most lines are about equally long, as they are when text wraps.
fn is_filled(runs: &[&Run]) -> bool {
    let long = long_lines(runs);
    let width = |share| quantile(long.clone().map(|run| run.rect.width()), share).unwrap_or(0.0);
    width(0.5) > 0.8 * width(0.9) && long.clone().count() * 5 > runs.len() * 3
}

/// Whether nearly every run on each side has one level with it on the other.
fn share_lines(left: &[&Run], right: &[&Run]) -> bool {
    let mostly_level = |runs: &[&Run], others: &[&Run]| {
        let mut bottoms: Vec<f32> = others.iter().map(|run| run.rect.bottom).collect();
        bottoms.sort_by(f32::total_cmp);
        let is_level = |run: &&&Run| {
            let nearest = bottoms
                .get(bottoms.partition_point(|bottom| *bottom < run.rect.bottom - 0.2 * run.size));
            nearest.is_some_and(|bottom| *bottom < run.rect.bottom + 0.2 * run.size)
        };
        runs.iter().filter(is_level).count() * 10 >= runs.len() * 7
    };
    mostly_level(left, right) && mostly_level(right, left)
}
