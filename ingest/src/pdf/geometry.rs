//! Rectangles on a page, with `y` growing downwards.

use pdf_oxide::content::Matrix;

/// An upright rectangle.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    /// The rectangle between two opposite corners.
    pub fn between((x0, y0): (f32, f32), (x1, y1): (f32, f32)) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn area(self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub fn centre(self) -> (f32, f32) {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn contains(self, (x, y): (f32, f32)) -> bool {
        self.left <= x && x <= self.right && self.top <= y && y <= self.bottom
    }

    /// The rectangle that is no more than a point.
    pub fn at(point: (f32, f32)) -> Self {
        Self::between(point, point)
    }

    /// How far apart two rectangles are, across and down. Both are 0 where they touch.
    pub fn gaps_to(self, other: Self) -> (f32, f32) {
        let common = self.intersection(other);
        ((-common.width()).max(0.0), (-common.height()).max(0.0))
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The common part. Its width or height is negative where there is none.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// Moves each side outwards.
    pub fn grown(self, x: f32, y: f32) -> Self {
        Self {
            left: self.left - x,
            top: self.top - y,
            right: self.right + x,
            bottom: self.bottom + y,
        }
    }

    /// The bounds of the rectangle's image.
    pub fn transformed(self, matrix: &Matrix) -> Self {
        let diagonal = |from, to| {
            Self::between(apply(matrix, (self.left, from)), apply(matrix, (self.right, to)))
        };
        diagonal(self.top, self.bottom).union(diagonal(self.bottom, self.top))
    }
}

pub(crate) fn apply(matrix: &Matrix, (x, y): (f32, f32)) -> (f32, f32) {
    (x * matrix.a + y * matrix.c + matrix.e, x * matrix.b + y * matrix.d + matrix.f)
}

/// Turns the page so that text which runs `degrees` clockwise from the horizontal runs from left to right.
pub(super) fn levelling(degrees: i16) -> Matrix {
    let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
    Matrix { a: cos, b: -sin, c: sin, d: cos, e: 0.0, f: 0.0 }
}

/// Takes PDF's coordinates, where `y` grows upwards, to ours.
pub(super) const FLIP: Matrix = Matrix { a: 1.0, b: 0.0, c: 0.0, d: -1.0, e: 0.0, f: 0.0 };

/// The value that the given share of `values` lies below.
pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let rank = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
