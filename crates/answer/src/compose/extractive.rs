//! Answers made of quotes, for when there is no chat model.

use crate::check::citations::{Citation, Cited};
use crate::source::{Quote, Source};
use crate::{sentences, units};

/// `None` if nothing is quoted.
pub fn answer(sources: &[Source]) -> Option<Cited> {
    let mut quotes: Vec<_> = sources
        .iter()
        .flat_map(|source| source.quotes.iter().map(move |quote| (source, quote)))
        .collect();
    quotes.sort_by_key(|(source, quote)| (quote.order, source.n));
    let is_prose = |(source, quote): &(&Source, &Quote)| {
        quote.columns.is_empty()
            && !quote.lead.contains('\n')
            && !source.hit.text[quote.range.clone()].contains('\n')
    };
    let runs_on = quotes.iter().all(is_prose)
        && quotes.iter().skip(1).all(|(_, quote)| quote.lead.is_empty());
    let (mut text, mut citations) = (String::new(), Vec::new());
    for (source, Quote { range, columns, lead, .. }) in quotes {
        let quoted = &source.hit.text[range.clone()];
        let shown = units::labelled(quoted, columns).unwrap_or_else(|| quoted.into());
        let starts_section = lead.ends_with('\n');
        text.push_str(match () {
            _ if text.is_empty() => "",
            _ if runs_on => " ",
            _ if starts_section => "\n\n",
            _ => "\n",
        });
        text.push_str(&format!(
            "{} [{}]",
            sentences::disarm_marks(&format!("{lead}{shown}")),
            source.n
        ));
        citations.push(Citation::new(source, range.clone(), true).of_row(columns));
    }
    (!citations.is_empty()).then(|| Cited {
        text: text.trim_start().into(),
        citations,
        ..Cited::default()
    })
}
