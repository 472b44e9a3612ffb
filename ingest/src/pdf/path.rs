//! Picks the straight lines, which may be a table's rules, out of the shapes on a page.

use pdf_oxide::content::{Matrix, Operator};

use super::drawing::Drawing;
use super::geometry::{Rect, apply};

/// Many programs draw a rule as a filled rectangle. In points.
const THICKEST_RULE: f32 = 3.0;

pub(super) fn is_thin(rect: Rect) -> bool {
    rect.width().min(rect.height()) <= THICKEST_RULE
}

/// A shape that is being built and is not yet painted.
#[derive(Default)]
pub(super) struct Path {
    start: (f32, f32),
    current: (f32, f32),
    /// The bounds of each unbroken part.
    parts: Vec<Rect>,
    level_edges: Vec<Rect>,
    curves: usize,
}

impl Path {
    pub fn follow(&mut self, operator: &Operator, to_page: &Matrix, drawing: &mut Drawing) {
        match *operator {
            Operator::MoveTo { x, y } => self.move_to(apply(to_page, (x, y))),
            Operator::LineTo { x, y } => self.line_to(apply(to_page, (x, y))),
            Operator::CurveTo { x3, y3, .. }
            | Operator::CurveToV { x3, y3, .. }
            | Operator::CurveToY { x3, y3, .. } => {
                self.curves += 1;
                self.reach(apply(to_page, (x3, y3)));
            }
            Operator::Rectangle { x, y, width, height } => {
                self.move_to(apply(to_page, (x, y)));
                for corner in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.line_to(apply(to_page, corner));
                }
            }
            Operator::ClosePath => self.line_to(self.start),
            Operator::Stroke | Operator::FillStroke | Operator::FillStrokeEvenOdd => {
                self.stroke(drawing)
            }
            Operator::CloseAndStroke
            | Operator::CloseFillStroke
            | Operator::CloseFillStrokeEvenOdd => {
                self.line_to(self.start);
                self.stroke(drawing);
            }
            Operator::Fill | Operator::FillEvenOdd => {
                drawing.rules.extend(self.parts.iter().filter(|part| is_thin(**part)));
                drawing.curves += self.curves;
                self.clear();
            }
            Operator::EndPath => self.clear(),
            _ => {}
        }
    }

    fn move_to(&mut self, point: (f32, f32)) {
        (self.start, self.current) = (point, point);
        self.parts.push(Rect::between(point, point));
    }

    fn line_to(&mut self, point: (f32, f32)) {
        let edge = Rect::between(self.current, point);
        if edge.width().min(edge.height()) < 1.0 {
            self.level_edges.push(edge);
        }
        self.reach(point);
    }

    fn reach(&mut self, point: (f32, f32)) {
        self.current = point;
        if let Some(part) = self.parts.last_mut() {
            *part = part.union(Rect::between(point, point));
        }
    }

    fn stroke(&mut self, drawing: &mut Drawing) {
        drawing.rules.append(&mut self.level_edges);
        self.clear();
    }

    fn clear(&mut self) {
        self.parts.clear();
        self.level_edges.clear();
        self.curves = 0;
    }
}
