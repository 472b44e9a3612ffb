//! Lays out a page that OCR read. OCR puts prose in order well, but takes a table's columns for columns of prose.

use super::lines::{self, Line};
use super::tables::{Rules, find_tables, take_tables};
use super::{Layer, Page, Part, Run, View};
use crate::pdf::geometry::{Rect, quantile};

/// In ems. Cells that are usually wider are lines of prose.
const WIDEST_CELLS: f32 = 11.0;

impl Page {
    /// Takes the lines in reading order and the rules, measured in points after the page was turned clockwise by `turn`.
    pub fn recognised(bounds: Rect, turn: i16, lines: Vec<Vec<Run>>, rules: &[Rect]) -> Self {
        let numbered = |(order, line): (usize, Vec<Run>)| {
            line.into_iter().map(move |run| Run { order, ..run })
        };
        let runs: Vec<Run> = lines.into_iter().enumerate().flat_map(numbered).collect();
        let mut layer =
            Layer { bounds, runs, rules: Rules::new(rules.iter().copied()), ..Layer::default() };
        take_tables(&mut layer, &mut []);
        for frame in layer.rules.frames() {
            layer.take_aligned_tables(frame, f32::INFINITY);
        }
        layer.take_aligned_tables(bounds, WIDEST_CELLS);
        let layers = if layer.is_empty() { vec![] } else { vec![layer] };
        Self { view: View::new(bounds, -turn), layers, recognised: true, ..Self::default() }
    }

    /// The places on a recognised page that hold tables, each with whether it was read as one.
    pub fn tables(&self) -> Vec<(Rect, bool)> {
        let Some(layer) = self.layers.first() else { return Vec::new() };
        let read = layer.insets.iter().map(|(place, _)| *place);
        let is_unread = |frame: &Rect| {
            read.clone().map(|table| table.intersection(*frame).area()).sum::<f32>()
                < 0.5 * frame.area()
        };
        let unread = layer.rules.frames().into_iter().filter(is_unread);
        unread.map(|frame| (frame, false)).chain(read.clone().map(|table| (table, true))).collect()
    }
}

impl Layer {
    fn take_aligned_tables(&mut self, region: Rect, widest_cells: f32) {
        let inside = self.runs.iter().filter(|run| region.contains(run.rect.centre()));
        // The order of OCR's lines says nothing of a table's cells.
        let unordered = inside.map(|run| Run { order: 0, ..run.clone() }).collect();
        for part in find_tables(lines::gather(unordered), &self.rules) {
            let Part::Table(table) = &part else { continue };
            let place = table.bounds();
            let is_inside = |run: &Run| place.contains(run.rect.centre());
            let widths = self
                .runs
                .iter()
                .filter(|run| is_inside(run))
                .map(|run| run.rect.width() / run.size);
            if quantile(widths, 0.6).is_some_and(|ems| ems < widest_cells) {
                self.runs.retain(|run| !is_inside(run));
                self.insets.push((place, vec![part]));
            }
        }
    }

    /// Keeps OCR's order, with each table before the first line under it.
    pub(super) fn in_recognised_order(mut self) -> Vec<Part> {
        self.insets.sort_by(|a, b| a.0.top.total_cmp(&b.0.top));
        let (mut parts, mut lines) = (Vec::new(), Vec::new());
        for runs in self.runs.chunk_by(|a, b| a.order == b.order) {
            let line = Line::new(runs.to_vec());
            let is_above = |(place, _): &mut (Rect, _)| {
                place.top < line.rect.top && place.gaps_to(line.rect).0 == 0.0
            };
            for (_, table) in self.insets.extract_if(.., is_above) {
                parts.extend(find_tables(std::mem::take(&mut lines), &self.rules));
                parts.extend(table);
            }
            lines.push(line);
        }
        parts.extend(find_tables(lines, &self.rules));
        parts.extend(self.insets.into_iter().flat_map(|(_, table)| table));
        parts
    }
}
