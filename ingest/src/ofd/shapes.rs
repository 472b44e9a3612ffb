//! Picks the straight lines, which may be a table's rules, out of an OFD shape.

use pdf_oxide::content::Matrix;
use roxmltree::Node;

use super::parts::child;
use crate::pdf::geometry::{Rect, apply};

/// In points, for a rule that is drawn as a filled rectangle.
const THICKEST_RULE: f32 = 3.0;
const LARGEST_LETTER: f32 = 72.0;
const MOST_COMMANDS_IN_A_BOX: usize = 6;

pub(super) fn rules(object: Node, to_page: &Matrix) -> Vec<Rect> {
    let commands = child(object, "AbbreviatedData").and_then(|data| data.text());
    let mut words = commands.unwrap_or_default().split_whitespace().peekable();
    let (mut start, mut current) = ((0.0, 0.0), (0.0, 0.0));
    let (mut edges, mut parts) = (Vec::new(), Vec::<Rect>::new());
    let mut count = 0;
    while let Some(command) = words.next() {
        count += 1;
        let mut end = (0.0, 0.0);
        while let Some(number) = words.peek().and_then(|word| word.parse::<f32>().ok()) {
            end = (end.1, number);
            words.next();
        }
        // `C` closes the shape, and every other command ends with the point that it reaches.
        let end = if command == "C" { start } else { apply(to_page, end) };
        if matches!(command, "M" | "S") {
            start = end;
            parts.push(Rect::between(end, end));
        } else if let Some(part) = parts.last_mut() {
            *part = part.union(Rect::between(end, end));
            edges.extend(matches!(command, "L" | "C").then(|| Rect::between(current, end)));
        }
        current = end;
    }
    // Some programs make a letter bold by tracing it, and those lines do not strike it out.
    let bounds = parts.iter().copied().reduce(Rect::union).unwrap_or_default();
    if count > MOST_COMMANDS_IN_A_BOX && bounds.width().max(bounds.height()) < LARGEST_LETTER {
        return Vec::new();
    }
    let (mut rules, thickest) = match (object.attribute("Stroke"), object.attribute("Fill")) {
        (Some("false"), Some("true")) => (parts, THICKEST_RULE),
        (Some("false"), _) => return Vec::new(),
        _ => (edges, 1.0),
    };
    rules.retain(|it| {
        it.width().min(it.height()) <= thickest && (it.width() + it.height()).is_finite()
    });
    rules
}
