//! Checks each sentence of a generated answer against the sources, and mends its marks.

use std::collections::HashMap;
use std::ops::Range;

use lorebase_common::cpu::{self, Urgency};
use lorebase_search::Place;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::facts;
use super::grounds::Grounds;
use crate::judge::{self, Judge};
use crate::sentences;
use crate::source::Source;

/// The reranker reads this many quotes for a sentence: those that share most words with it.
const QUOTES_TRIED: usize = 2;
/// Further sentences count as unsupported.
const MOST_SENTENCES_CHECKED: usize = 100;
/// A quote takes in a neighbouring sentence only if that adds this share of the claim's words.
const NEIGHBOUR_SHARE: f32 = 0.1;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Citation {
    /// The source's number.
    pub n: usize,
    document_id: String,
    /// The upload that it quotes, as in a hit.
    version: Option<i64>,
    /// The document's date and edition, as in a hit.
    #[serde(default)]
    date: Option<String>,
    #[serde(default)]
    edition: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    /// A literal part of that source's text.
    quote: String,
    /// Where the quote is a row of a table, the names of its columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    /// Whether the source was found to support the sentence that cites it.
    verified: bool,
}

/// An answer's text and the citations for its marks.
#[derive(Default)]
pub struct Cited {
    pub text: String,
    pub citations: Vec<Citation>,
    pub unsupported: Vec<String>,
    /// Whether a sentence rests on a tool's result.
    pub has_grounds: bool,
}

/// A sentence of the reply, and the sources that the model named for it.
struct Claim {
    range: Range<usize>,
    named: Vec<usize>,
    is_marked_inside: bool,
}

/// Remembers its verdicts, so that a stream can be checked again as it grows.
pub struct Checker<'a> {
    sources: &'a [Source],
    grounds: &'a Grounds,
    judge: &'a Judge,
    is_strict: bool,
    verdicts: HashMap<(String, Vec<usize>), Verdict>,
}

/// A sentence's citations, or `None` if it rests on a tool's result.
type Verdict = Option<Vec<Citation>>;

impl Citation {
    pub fn new(source: &Source, quote: Range<usize>, verified: bool) -> Self {
        let (document_id, place) = (source.hit.document_id.clone(), source.place_of(quote.start));
        let (version, quote) = (source.hit.version, source.hit.text[quote].to_owned());
        let (date, edition) =
            (source.hit.currency.date.map(String::from), source.hit.currency.edition.clone());
        Self {
            n: source.n,
            document_id,
            version,
            date,
            edition,
            place,
            quote,
            columns: Vec::new(),
            verified,
        }
    }

    pub fn of_row(self, columns: &[String]) -> Self {
        Self { columns: columns.to_vec(), ..self }
    }
}

impl<'a> Checker<'a> {
    pub fn new(
        sources: &'a [Source],
        grounds: &'a Grounds,
        judge: &'a Judge,
        is_strict: bool,
    ) -> Self {
        Self { sources, grounds, judge, is_strict, verdicts: HashMap::new() }
    }

    /// The reply with a mark after each sentence that has a citation. Unless it `is_whole`, its last
    /// sentence is left out, since more of it may come.
    pub async fn check(&mut self, reply: &str, is_whole: bool) -> Cited {
        let (plain, marks) = sentences::strip_marks(reply);
        let claim = |range| Claim { range, named: Vec::new(), is_marked_inside: false };
        let mut claims: Vec<_> = sentences::split(&plain).into_iter().map(claim).collect();
        let is_known = |(_, n): &(usize, usize)| self.sources.iter().any(|source| source.n == *n);
        for (at, n) in marks.into_iter().filter(is_known) {
            // A mark belongs to the last sentence that starts before it.
            let index = claims.partition_point(|claim| claim.range.start < at).saturating_sub(1);
            if let Some(claim) = claims.get_mut(index).filter(|claim| !claim.named.contains(&n)) {
                claim.named.push(n);
                claim.is_marked_inside |= at < claim.range.end;
            }
        }
        if !is_whole {
            // An opening bracket alone may be the start of a mark for the sentence before it.
            let open = claims
                .iter()
                .rposition(|claim| plain[claim.range.clone()].contains(char::is_alphabetic));
            claims.truncate(open.unwrap_or(0));
        }
        let (mut cited, mut end) = (Cited::default(), 0);
        for (index, Claim { range, named, is_marked_inside }) in claims.into_iter().enumerate() {
            let (gap, sentence) =
                (&plain[std::mem::replace(&mut end, range.end)..range.start], &plain[range]);
            let verdict = if index < MOST_SENTENCES_CHECKED {
                self.verdict(sentence, named).await
            } else {
                Some(Vec::new())
            };
            let (has_grounds, citations) = (verdict.is_none(), verdict.unwrap_or_default());
            cited.has_grounds |= has_grounds;
            // A line that only leads into a list claims nothing.
            let is_lead_in =
                sentence.ends_with([':', '：']) && !sentence.contains(char::is_numeric);
            if !has_grounds && !citations.iter().any(|citation| citation.verified) {
                cited.unsupported.extend((!is_lead_in).then(|| sentence.to_owned()));
                if self.is_strict {
                    continue;
                }
            }
            // Marks stay on the side of the full stop where the model put them.
            let words = sentence
                .trim_end_matches(|letter| is_marked_inside && ".!?。！？".contains(letter));
            cited.text.extend([if cited.text.is_empty() { "" } else { gap }, words]);
            cited.text.extend(citations.iter().map(|citation| format!(" [{}]", citation.n)));
            cited.text.push_str(&sentence[words.len()..]);
            cited.citations.extend(citations);
        }
        cited
    }

    /// Those of the named sources that support the sentence; or else another that does; or else a tool's result;
    /// or else the named ones, unverified.
    async fn verdict(&mut self, sentence: &str, named: Vec<usize>) -> Verdict {
        let key = (sentence.to_owned(), named);
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        let (named, others): (Vec<&Source>, Vec<&Source>) =
            self.sources.iter().partition(|source| key.1.contains(&source.n));
        let mut citations = Vec::new();
        for source in &named {
            citations.extend(self.support(sentence, &[source], &named).await);
        }
        if citations.iter().any(|citation| citation.verified) {
            citations.retain(|citation| citation.verified);
        } else if let Some(better) =
            self.support(sentence, &others, &[]).await.filter(|citation| citation.verified)
        {
            citations = vec![better];
        }
        let stands = citations.iter().any(|citation| citation.verified)
            || !self.grounds.support(sentence, self.sources, self.judge).await;
        let verdict = stands.then_some(citations);
        self.verdicts.insert(key, verdict.clone());
        verdict
    }

    /// The words of `sources` that best support `sentence`. Its numbers and names may also come from `beside`.
    async fn support(
        &self,
        sentence: &str,
        sources: &[&Source],
        beside: &[&Source],
    ) -> Option<Citation> {
        for source in sources.iter().filter(|source| source.is_computed) {
            if let Some(citation) = self.computed_support(sentence, source).await {
                return Some(citation);
            }
        }
        let mut quotes: Vec<(f32, &Source, Range<usize>)> = Vec::new();
        for source in sources {
            let singles = source.sentences();
            quotes.extend(
                singles
                    .windows(2)
                    .map(|pair| (-NEIGHBOUR_SHARE, *source, pair[0].start..pair[1].end)),
            );
            quotes.extend(singles.into_iter().map(|range| (0.0, *source, range)));
        }
        let text = |(_, source, range): &(f32, &Source, Range<usize>)| {
            source.in_context(&source.hit.text[range.clone()])
        };
        let shares = judge::shares(sentence, quotes.iter().map(text).collect()).await;
        quotes.iter_mut().zip(shares).for_each(|(quote, share)| quote.0 += share);
        quotes.sort_by(|one, other| other.0.total_cmp(&one.0));
        // Across languages no words are shared, so the reranker has to choose among many.
        let is_translated =
            sources.iter().any(|source| facts::differ_in_language(sentence, &source.hit.text));
        quotes.retain(|(_, source, range)| {
            !is_translated || sentences::split(&source.hit.text[range.clone()]).len() == 1
        });
        quotes.truncate(if is_translated { 12 * QUOTES_TRIED } else { QUOTES_TRIED });
        let logits = self.judge.logits(sentence, quotes.iter().map(text).collect()).await;
        let rank = |(logit, quote): &(f32, (f32, &Source, Range<usize>))| logit + 8.0 * quote.0;
        let (logit, (_, source, quote)) = logits
            .into_iter()
            .zip(quotes)
            .max_by(|one, other| rank(one).total_cmp(&rank(other)))?;

        let evidence = [source].into_iter().chain(beside.iter().copied()).map(|source| {
            format!("{}\n{}\n", source.hit.title, source.in_context(&source.hit.text))
        });
        let (claim, quoted, evidence) = (
            sentence.to_owned(),
            source.hit.text[quote.clone()].to_owned(),
            evidence.collect::<String>() + &self.grounds.results,
        );
        let agrees = cpu::run(Urgency::Question, move || facts::agree(&claim, &quoted, &evidence))
            .await
            .unwrap_or(false);
        Some(Citation::new(source, quote, agrees && logit >= self.judge.support_from))
    }

    /// The line of a table's result whose figure the sentence gives. A reranker makes little of such lines.
    async fn computed_support(&self, sentence: &str, source: &Source) -> Option<Citation> {
        let (claim, text, lines) =
            (sentence.to_owned(), source.hit.text.clone(), source.sentences());
        let beside =
            [&*self.grounds.given, &self.grounds.results, &source.in_context(&text)].join("\n");
        let shares =
            judge::shares(sentence, lines.iter().map(|line| text[line.clone()].into()).collect())
                .await;
        let find = move || {
            let giving = lines
                .into_iter()
                .zip(shares)
                .filter(|(line, _)| facts::reports(&claim, &text[line.clone()], &beside));
            // The notes on the rows come first, and are quoted only if no figure after them is given.
            let is_figure = |line: &Range<usize>| text[..line.start].contains('\n');
            giving
                .max_by(|one, other| {
                    is_figure(&one.0).cmp(&is_figure(&other.0)).then(one.1.total_cmp(&other.1))
                })
                .map(|(line, _)| line)
        };
        Some(Citation::new(source, cpu::run(Urgency::Question, find).await.ok()??, true))
    }
}
