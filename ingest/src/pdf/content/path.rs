//! Follows the instructions that build shapes, and notes rules, painted areas and clipping.

use pdf_oxide::content::Operator;

use super::State;
use crate::pdf::drawing::{Drawing, Surface};
use crate::pdf::geometry::{Rect, apply};

/// Many programs draw a rule as a filled rectangle. In points.
const THICKEST_RULE: f32 = 3.0;

pub(super) fn is_thin(rect: Rect) -> bool {
    rect.width().min(rect.height()) <= THICKEST_RULE
}

/// The part of the page that painting reaches.
#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub bounds: Rect,
    /// Whether it fills its bounds.
    is_box: bool,
}

impl Clip {
    pub fn to(bounds: Rect) -> Self {
        Self { bounds, is_box: true }
    }

    pub fn narrow(&mut self, bounds: Rect, is_box: bool) {
        *self = Self { bounds: self.bounds.intersection(bounds), is_box: self.is_box && is_box };
    }

    pub fn is_open(self) -> bool {
        self.bounds.width().min(self.bounds.height()) > 1.0
    }
}

/// A shape that is being built and is not yet painted.
#[derive(Default)]
pub(super) struct Path {
    start: (f32, f32),
    current: (f32, f32),
    /// The bounds of each unbroken part.
    parts: Vec<Rect>,
    level_edges: Vec<Rect>,
    has_slopes: bool,
    curves: usize,
    clips: bool,
}

impl Path {
    /// `drawing` is `None` on a hidden layer.
    pub fn follow(
        &mut self,
        operator: &Operator,
        state: &mut State,
        drawing: Option<&mut Drawing>,
    ) {
        let point = |x, y| apply(&state.to_page, (x, y));
        match *operator {
            Operator::MoveTo { x, y } => self.move_to(point(x, y)),
            Operator::LineTo { x, y } => self.line_to(point(x, y)),
            Operator::CurveTo { x1, y1, x2, y2, x3, y3 } => {
                self.curve_to(&[point(x1, y1), point(x2, y2), point(x3, y3)])
            }
            Operator::CurveToV { x2: x, y2: y, x3, y3 }
            | Operator::CurveToY { x1: x, y1: y, x3, y3 } => {
                self.curve_to(&[point(x, y), point(x3, y3)])
            }
            Operator::Rectangle { x, y, width, height } => {
                self.move_to(point(x, y));
                for (x, y) in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.line_to(point(x, y));
                }
            }
            Operator::ClosePath => self.line_to(self.start),
            Operator::ClipNonZero | Operator::ClipEvenOdd => self.clips = true,
            Operator::Stroke => self.finish(false, true, state, drawing),
            Operator::Fill | Operator::FillEvenOdd => self.finish(true, false, state, drawing),
            Operator::FillStroke | Operator::FillStrokeEvenOdd => {
                self.finish(true, true, state, drawing)
            }
            Operator::CloseAndStroke
            | Operator::CloseFillStroke
            | Operator::CloseFillStrokeEvenOdd => {
                self.line_to(self.start);
                self.finish(*operator != Operator::CloseAndStroke, true, state, drawing);
            }
            Operator::EndPath => self.finish(false, false, state, drawing),
            Operator::PaintShading { .. } => {
                if let Some(drawing) = drawing {
                    drawing.paint(state.clip.bounds, None, Surface::Shape);
                }
            }
            _ => {}
        }
    }

    fn move_to(&mut self, point: (f32, f32)) {
        (self.start, self.current) = (point, point);
        self.parts.push(Rect::at(point));
    }

    fn line_to(&mut self, point: (f32, f32)) {
        let edge = Rect::between(self.current, point);
        if edge.width().min(edge.height()) < 1.0 {
            self.level_edges.push(edge);
        } else {
            self.has_slopes = true;
        }
        self.reach(point);
    }

    /// A curve stays within the points that shape it.
    fn curve_to(&mut self, points: &[(f32, f32)]) {
        self.curves += 1;
        points.iter().for_each(|point| self.reach(*point));
    }

    fn reach(&mut self, point: (f32, f32)) {
        self.current = point;
        if let Some(part) = self.parts.last_mut() {
            *part = part.union(Rect::at(point));
        }
    }

    fn finish(
        &mut self,
        fills: bool,
        strokes: bool,
        state: &mut State,
        drawing: Option<&mut Drawing>,
    ) {
        if let Some(bounds) = self.parts.iter().copied().reduce(Rect::union) {
            if let Some(drawing) = drawing {
                drawing.clips += usize::from(self.clips);
                if fills {
                    self.fill(bounds, state, drawing);
                }
                if strokes {
                    self.stroke(bounds, state, drawing);
                } else if fills {
                    drawing.rules.extend(self.parts.iter().filter(|part| is_thin(**part)));
                    drawing.curves += self.curves;
                }
            }
            if self.clips {
                state.clip.narrow(bounds, self.parts.len() == 1 && self.is_boxes());
            }
        }
        self.parts.clear();
        self.level_edges.clear();
        (self.curves, self.has_slopes, self.clips) = (0, false, false);
    }

    /// Whether the parts are upright rectangles, none of which may be a hole in another.
    fn is_boxes(&self) -> bool {
        let is_apart = |(index, part): (usize, &Rect)| {
            self.parts[..index].iter().all(|other| other.intersection(*part).area() < 1.0)
        };
        let edges = self.level_edges.iter().filter(|edge| edge.width() + edge.height() > 0.0);
        (self.curves == 0 && !self.has_slopes && self.parts.len() <= 32)
            && (3 * self.parts.len()..=4 * self.parts.len()).contains(&edges.count())
            && self.parts.iter().enumerate().all(is_apart)
    }

    fn fill(&self, bounds: Rect, State { inks, clip, .. }: &State, drawing: &mut Drawing) {
        /// More than a rounded frame has.
        const CURVES_OF_LETTERS: usize = 16;
        if inks.fill.opacity == 0.0 {
            return;
        }
        let colour = inks.shown(inks.fill);
        if self.curves > CURVES_OF_LETTERS {
            return drawing.paint(bounds.intersection(clip.bounds), colour, Surface::Tracery);
        }
        // A pattern may have holes.
        let is_solid = colour.is_some() && inks.fill_is_opaque() && clip.is_box && self.is_boxes();
        for part in &self.parts {
            let surface = if is_solid { Surface::Solid } else { Surface::Shape };
            drawing.paint(part.intersection(clip.bounds), colour, surface);
        }
    }

    fn stroke(&mut self, bounds: Rect, state: &State, drawing: &mut Drawing) {
        let width = (state.inks.line_width * state.to_page.determinant().abs().sqrt()).max(1.0);
        let is_filled = width > THICKEST_RULE || is_thin(bounds);
        drawing.paint(
            bounds.grown(width / 2.0, width / 2.0).intersection(state.clip.bounds),
            state.inks.shown(state.inks.stroke),
            if is_filled { Surface::Shape } else { Surface::Outline },
        );
        // A broad stroke along a line of text marks it and does not strike it out, so the width counts.
        let widened = |edge: &Rect| match edge.width() > width && edge.height() < 1.0 {
            true => edge.grown(0.0, (width - 1.0) / 2.0),
            false => *edge,
        };
        drawing.rules.extend(self.level_edges.iter().map(widened));
    }
}
