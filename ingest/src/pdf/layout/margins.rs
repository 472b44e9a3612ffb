//! Takes running headers and footers, page numbers and watermarks out of pages.

use std::collections::{HashMap, HashSet};

use super::lines::{Line, rows};
use super::notes::{Kind, Note};
use super::{BodyType, Layer, Page, Run};
use crate::pdf::geometry::Rect;

/// The share of a page's height, at its top and at its foot, in which running text is looked for.
const MARGIN: f32 = 0.17;
const MOST_ROWS: usize = 3;

/// What a row may have in common with rows on other pages.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Likeness {
    /// The same text, but for a number that goes up with the pages.
    Text(String),
    /// A number of its own at either end, this far from the page's index.
    Counter(i64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Top,
    Foot,
    /// Across the direction of the page's text.
    Aslant,
}

struct Row {
    layer: usize,
    runs: Vec<usize>,
    likenesses: Vec<Likeness>,
    is_page_number: bool,
    /// Whether a gap sets it off from the rows further in.
    is_set_off: bool,
}

/// Gives each header and footer once, since they may hold the document's number or say that it is obsolete.
pub(super) fn take_running_text(pages: &mut [Page], bodies: &[BodyType]) -> Vec<Note> {
    let candidates: Vec<_> = pages
        .iter()
        .zip(bodies)
        .zip(0..)
        .map(|((page, body), i)| outer_rows(page, body, i))
        .collect();
    let mut counts: HashMap<(Side, &Likeness), usize> = HashMap::new();
    for sides in &candidates {
        let on_page = sides
            .iter()
            .flat_map(|(side, rows)| rows.iter().flat_map(|r| &r.likenesses).map(|l| (*side, l)));
        on_page
            .collect::<HashSet<_>>()
            .into_iter()
            .for_each(|key| *counts.entry(key).or_default() += 1);
    }
    let total = pages.len();
    let is_running = |side: Side, row: &Row| {
        row.is_page_number
            || row.likenesses.iter().any(|likeness| {
                let fewest = match likeness {
                    Likeness::Text(_) if side != Side::Aslant => {
                        if total <= 5 {
                            2
                        } else {
                            3
                        }
                    }
                    _ => (total / 3).max(if total <= 3 { 2 } else { 3 }),
                };
                counts[&(side, likeness)] >= fewest
            })
    };
    let (mut notes, mut noted) = (Vec::new(), HashSet::new());
    for (page, sides) in pages.iter_mut().zip(&candidates) {
        let mut doomed = HashSet::new();
        for (side, rows) in sides {
            let running = rows.iter().take_while(|row| is_running(*side, row)).count();
            let set_off =
                rows[..running].iter().rposition(|row| row.is_set_off).map_or(0, |last| last + 1);
            for row in
                rows[..set_off].iter().filter(|row| *side != Side::Aslant && !row.is_page_number)
            {
                let Some(note) = note(page, *side, row) else { continue };
                // Its commonest likeness is the one without the page's number.
                let commonest =
                    row.likenesses.iter().max_by_key(|likeness| counts[&(*side, *likeness)]);
                let letters: String = note.text.matches(char::is_alphabetic).collect();
                if !letters.is_empty()
                    && noted.insert((
                        letters,
                        commonest
                            .filter(|l| matches!(l, Likeness::Text(text) if !text.contains('\0'))),
                    ))
                {
                    notes.push(note);
                }
            }
            doomed.extend(
                rows[..set_off].iter().flat_map(|row| row.runs.iter().map(|run| (row.layer, *run))),
            );
        }
        for (layer, Layer { runs, .. }) in page.layers.iter_mut().enumerate() {
            let mut indices = 0..;
            runs.retain(|_| indices.next().is_some_and(|index| !doomed.contains(&(layer, index))));
        }
    }
    notes
}

/// A row without its page number.
fn note(page: &Page, side: Side, row: &Row) -> Option<Note> {
    let layer = &page.layers[row.layer];
    let mut runs: Vec<Run> = row.runs.iter().map(|run| layer.runs[*run].clone()).collect();
    runs.pop_if(|run| is_page_number(&run.text));
    if runs.first().is_some_and(|run| is_page_number(&run.text)) {
        runs.remove(0);
    }
    let line = (!runs.is_empty()).then(|| Line::new(runs))?;
    let text = line.text();
    let place = page.view.levelled(layer.angle).text_box(line.rect, std::slice::from_ref(&text));
    let kind = if side == Side::Top { Kind::Header } else { Kind::Footer };
    Some(Note { kind, text, page: page.number, place })
}

/// The rows that could be running text, each list from the page's edge inwards.
fn outer_rows(page: &Page, body: &BodyType, page_index: i64) -> Vec<(Side, Vec<Row>)> {
    let mut sides = Vec::new();
    for (index, layer) in page.layers.iter().enumerate() {
        let rows = rows(layer.runs.iter().enumerate().collect(), |(_, run)| run.rect);
        let describe = |row: &[(usize, &Run)], is_set_off| {
            let texts: Vec<&str> = row.iter().map(|(_, run)| run.text.as_str()).collect();
            Row {
                layer: index,
                runs: row.iter().map(|(run, _)| *run).collect(),
                likenesses: likenesses(&texts, page_index),
                is_page_number: is_page_number(&texts.concat()),
                is_set_off,
            }
        };
        // A few lines across the main text are a watermark or a printer's mark. More are a turned table.
        if index > 0
            && (layer.angle % 90 != 0 || rows.len() <= MOST_ROWS && layer.insets.is_empty())
        {
            sides.extend(rows.iter().map(|row| (Side::Aslant, vec![describe(row, true)])));
            continue;
        }
        let bounds = |row: &Vec<(usize, &Run)>| {
            row.iter().fold(row[0].1.rect, |all, (_, run)| all.union(run.rect))
        };
        let inner = layer.bounds.grown(0.0, -MARGIN * layer.bounds.height());
        let is_in_margin = |rect: Rect| rect.bottom < inner.top || rect.top > inner.bottom;
        // On a page with little text, that text is the content wherever it stands.
        let has_body = page.has_pictures
            || !layer.insets.is_empty()
            || rows.iter().any(|row| !is_in_margin(bounds(row)));
        for (side, inwards) in [
            (Side::Top, rows.iter().collect::<Vec<_>>()),
            (Side::Foot, rows.iter().rev().collect()),
        ] {
            let mut outer = Vec::new();
            for (position, row) in inwards.iter().enumerate().take(MOST_ROWS) {
                let rect = bounds(row);
                let is_outside = if side == Side::Top {
                    rect.bottom < inner.top
                } else {
                    rect.top > inner.bottom
                };
                let is_heading = row.iter().all(|(_, run)| run.size > 1.25 * body.size);
                if !is_outside || is_heading {
                    break;
                }
                let gap = inwards
                    .get(position + 1)
                    .map_or(f32::INFINITY, |next| -rect.intersection(bounds(next)).height());
                let mut row = describe(row, gap > 0.8 * row[0].1.size.min(body.size));
                let edge =
                    (rect.centre().1 - layer.bounds.top).min(layer.bounds.bottom - rect.centre().1);
                row.is_set_off |= row.is_page_number && gap > 0.3 * body.size;
                if !has_body && (edge > 0.075 * layer.bounds.height() || rows.len() == 1) {
                    row.likenesses.clear();
                }
                outer.push(row);
            }
            sides.push((side, outer));
        }
    }
    sides
}

fn likenesses(texts: &[&str], page_index: i64) -> Vec<Likeness> {
    let offset =
        |digits: &str| digits.parse::<u32>().ok().map(|number| i64::from(number) - page_index);
    let characters: Vec<char> = texts.join(" ").chars().collect();
    let tokens = characters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let tokens: Vec<String> =
        tokens.map(|token| token.iter().filter(|c| **c != ' ').collect()).collect();
    let mut likenesses = vec![Likeness::Text(tokens.concat())];
    for (index, offset) in
        tokens.iter().enumerate().filter_map(|(i, token)| Some((i, offset(token)?))).take(16)
    {
        likenesses.push(Likeness::Text(format!(
            "{}\0{offset}\0{}",
            tokens[..index].concat(),
            tokens[index + 1..].concat()
        )));
    }
    let ends = [texts.first(), texts.last()].into_iter().flatten();
    likenesses.extend(ends.filter_map(|text| offset(text)).map(Likeness::Counter));
    // In an excerpt, the page numbers jump.
    match texts {
        [number, words] | [words, number] if is_page_number(number) => {
            likenesses.push(Likeness::Text(format!("\0{words}")))
        }
        _ => {}
    }
    likenesses
}

/// Such as `12`, `- 12 -`, `iv`, `3/10`, `Page 3 of 10` and `第 3 页 共 10 页`.
fn is_page_number(text: &str) -> bool {
    let mut text = text.to_lowercase().replace(' ', "");
    for (word, sign) in [
        ("page", ""),
        ("of", "/"),
        ("共", "/"),
        ("第", ""),
        ("页", ""),
        ("頁", ""),
        ("，", ""),
        ("//", "/"),
    ] {
        text = text.replace(word, sign);
    }
    let is_number = |part: &str| {
        (1..=3).contains(&part.len()) && part.chars().all(|c| c.is_ascii_digit())
            || (1..=5).contains(&part.chars().count())
                && part.chars().all(|c| matches!(c, 'i' | 'v' | 'x' | 'ⅰ'..='ⅻ'))
    };
    text.trim_matches(['-', '–', '—', '·', '•']).splitn(2, '/').all(is_number)
}
