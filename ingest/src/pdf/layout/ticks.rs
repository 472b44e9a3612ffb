//! Puts each box of a form directly before its label, on whichever side it is printed.

use super::tables::Rules;
use super::{Run, lines};

/// In ems.
const FARTHEST_LABEL: f32 = 2.5;

pub(super) fn is_tick(character: char) -> bool {
    matches!(character, '☒' | '☐' | '☑')
}

fn is_box(run: &Run) -> bool {
    run.text.len() <= '☒'.len_utf8() && run.text.starts_with(is_tick)
}

pub(super) fn join_to_labels(runs: Vec<Run>, rules: &Rules) -> Vec<Run> {
    if !runs.iter().any(is_box) {
        return runs;
    }
    let are_close = |left: &Run, right: &Run| {
        is_box(left) != is_box(right)
            && right.rect.left - left.rect.right < FARTHEST_LABEL * left.size.max(right.size)
            && !rules.part(left.rect.right + 1.0, right.rect.left - 1.0, left.rect.centre().1)
    };
    let mut joined = Vec::with_capacity(runs.len());
    for mut row in lines::rows(runs, |run| run.rect) {
        let labelled = |has_label: &dyn Fn(&Run, &Run) -> bool| {
            row.windows(2)
                .filter(|pair| are_close(&pair[0], &pair[1]) && has_label(&pair[0], &pair[1]))
                .count()
        };
        let is_label = |run: &Run| !is_box(run) && !run.text.ends_with([':', '：', '?', '？']);
        let labels_lead = labelled(&|left, _| is_label(left)) > labelled(&|left, _| is_box(left));
        row.dedup_by(|right, left| {
            let belongs =
                are_close(left, right) && if labels_lead { is_label(left) } else { is_box(left) };
            if belongs {
                let (tick, label) = if labels_lead { (&*right, &*left) } else { (&*left, &*right) };
                let mut rect = label.rect;
                (rect.left, rect.right) = (left.rect.left, right.rect.right);
                *left =
                    Run { text: format!("{} {}", tick.text, label.text), rect, ..label.clone() };
            }
            belongs
        });
        joined.append(&mut row);
    }
    joined.sort_by_key(|run| run.order);
    joined
}
