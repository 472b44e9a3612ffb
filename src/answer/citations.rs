//! Ties each sentence of a generated answer to the words in a source that support it.

use std::ops::Range;

use serde::Serialize;
use utoipa::ToSchema;

use super::Cited;
use super::sentences::{self, Judge};
use crate::index::analyser;
use crate::search::{Place, Ranked};

/// The reranker reads this many quotes for a sentence: those that share most with it.
const QUOTES_TRIED: usize = 3;
const MOST_SENTENCES_CHECKED: usize = 40;
const SUPPORT_LOGIT: f32 = 0.0;

#[derive(Debug, Serialize, ToSchema)]
pub struct Citation {
    /// The source's number.
    n: usize,
    document_id: String,
    #[serde(flatten)]
    place: Place,
    /// A literal part of that source's text.
    quote: String,
    /// Whether the quote was found to support the sentence that cites it.
    verified: bool,
}

impl Citation {
    pub fn new(source: usize, ranked: &Ranked, quote: &str, verified: bool) -> Self {
        let (document_id, place) =
            (ranked.passage.document_id.clone(), ranked.passage.chunk.span.clone().into());
        Self { n: source + 1, document_id, place, quote: quote.to_owned(), verified }
    }
}

/// A sentence of the answer, and the sources that the model named for it.
struct Claim {
    range: Range<usize>,
    sources: Vec<usize>,
}

/// Drops marks that point nowhere, and adds one to a sentence that has none and that a source supports.
pub async fn cite(reply: &str, ranked: &[Ranked], judge: &Judge<'_>) -> Cited {
    let (plain, claims) = claims(reply, ranked.len());
    let (mut cited, mut copied) = (Cited { text: String::new(), citations: Vec::new() }, 0);
    for Claim { range, sources } in claims.into_iter().take(MOST_SENTENCES_CHECKED) {
        let sentence = &plain[range.clone()];
        let mut citations = Vec::new();
        for source in &sources {
            citations.extend(support(sentence, ranked, *source..source + 1, judge).await);
        }
        if sources.is_empty() {
            citations.extend(
                support(sentence, ranked, 0..ranked.len(), judge)
                    .await
                    .filter(|citation| citation.verified),
            );
        }
        cited.text.push_str(&plain[copied..range.end]);
        copied = range.end;
        cited.text.extend(citations.iter().map(|citation| format!(" [{}]", citation.n)));
        cited.citations.append(&mut citations);
    }
    cited.text.push_str(&plain[copied..]);
    cited
}

/// The reply without its marks, and its sentences. A mark belongs to the last sentence that starts before it.
fn claims(reply: &str, source_count: usize) -> (String, Vec<Claim>) {
    let (mut plain, mut named, mut copied) = (String::new(), Vec::new(), 0);
    for (range, numbers) in sentences::marks(reply) {
        plain.push_str(reply[copied..range.start].trim_end_matches(' '));
        copied = range.end;
        named.extend(
            numbers
                .into_iter()
                .filter(|n| (1..=source_count).contains(n))
                .map(|n| (plain.len(), n - 1)),
        );
    }
    plain.push_str(&reply[copied..]);
    let mut claims: Vec<_> = sentences::split(&plain)
        .into_iter()
        .map(|range| Claim { range, sources: Vec::new() })
        .collect();
    for (at, source) in named {
        let index = claims.iter().rposition(|claim| claim.range.start < at).unwrap_or(0);
        if let Some(claim) = claims.get_mut(index).filter(|claim| !claim.sources.contains(&source))
        {
            claim.sources.push(source);
        }
    }
    (plain, claims)
}

/// The sentence of the given sources that best supports `sentence`.
async fn support(
    sentence: &str,
    ranked: &[Ranked],
    sources: Range<usize>,
    judge: &Judge<'_>,
) -> Option<Citation> {
    let quotes_of = |source: usize| {
        let text = &ranked[source].passage.chunk.text;
        sentences::split(text).into_iter().map(move |range| (source, &text[range]))
    };
    let quotes: Vec<(usize, &str)> = sources.flat_map(quotes_of).collect();
    let shares =
        sentences::shares(sentence, quotes.iter().map(|(_, quote)| (*quote).to_owned()).collect())
            .await;
    let mut quotes: Vec<_> = shares.into_iter().zip(quotes).collect();
    quotes.sort_by(|one, other| other.0.total_cmp(&one.0));
    quotes.truncate(QUOTES_TRIED);
    let texts =
        quotes.iter().map(|(_, (source, quote))| ranked[*source].in_context(quote)).collect();
    let judged = judge.logits(sentence, texts).await.into_iter().zip(quotes);
    let (logit, (_, (source, quote))) = judged.max_by(|one, other| one.0.total_cmp(&other.0))?;
    let whole = ranked[source].in_context(&ranked[source].passage.chunk.text);
    Some(Citation::new(
        source,
        &ranked[source],
        quote,
        logit >= SUPPORT_LOGIT && has_numbers_of(sentence, &whole),
    ))
}

/// A reranker hardly notices a changed number, so numbers are compared literally.
fn has_numbers_of(sentence: &str, source: &str) -> bool {
    let source = analyser::literal(&source.replace(',', ""));
    let sentence = analyser::literal(&sentence.replace(',', ""));
    let mut numbers =
        sentence.split(' ').filter(|unit| unit.starts_with(|first: char| first.is_ascii_digit()));
    numbers.all(|number| source.contains(&format!(" {number} ")))
}
