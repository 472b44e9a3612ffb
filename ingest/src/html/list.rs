//! The numbers of an ordered list.

use dom_query::NodeRef;

use super::walk::is_invisible;
use crate::office::numerals::Numeral;
use crate::table::letters;

pub(super) struct Numbers {
    next: i64,
    step: i64,
    /// The list's `type`, or its `list-style-type`.
    kind: String,
}

impl Numbers {
    pub fn of(list: NodeRef) -> Self {
        let is_reversed = list.has_attr("reversed");
        let items =
            || list.children_it(false).filter(|item| item.has_name("li") && !is_invisible(item));
        let first = || if is_reversed { items().count() as i64 } else { 1 };
        Self {
            next: number(list, "start").unwrap_or_else(first),
            step: if is_reversed { -1 } else { 1 },
            kind: list.attr("type").unwrap_or_default().to_string(),
        }
    }

    /// What stands before the next item, with the space after it.
    pub fn marker(&mut self, item: NodeRef) -> String {
        let number = number(item, "value").unwrap_or(self.next);
        self.next = number + self.step;
        written(number, item.attr("type").as_deref().unwrap_or(&self.kind))
    }
}

fn number(node: NodeRef, attribute: &str) -> Option<i64> {
    node.attr(attribute)?.trim().parse::<i32>().ok().map(i64::from)
}

fn written(number: i64, kind: &str) -> String {
    let Ok(count @ 1..) = u32::try_from(number) else { return format!("{number}. ") };
    let numeral = match kind {
        "a" | "lower-alpha" | "lower-latin" => {
            return format!("{}. ", letters(count - 1).to_lowercase());
        }
        "A" | "upper-alpha" | "upper-latin" => return format!("{}. ", letters(count - 1)),
        "cjk-ideographic" | "simp-chinese-informal" | "trad-chinese-informal" => {
            return Numeral::Chinese.write(count) + "、";
        }
        "cjk-heavenly-stem" => return Numeral::named("ideographTraditional").write(count) + "、",
        "i" | "lower-roman" => Numeral::LowerRoman,
        "I" | "upper-roman" => Numeral::UpperRoman,
        "decimal-leading-zero" => Numeral::Padded(2),
        _ => Numeral::Decimal,
    };
    numeral.write(count) + ". "
}
