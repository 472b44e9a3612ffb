//! Checks each sentence of a generated answer against the sources, and mends its marks.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_document::script::one_line;

use super::citations::{Citation, Cited};
use super::claim::Claim;
use super::evidence::Passages;
use super::facts;
use super::grounds::Grounds;
use super::parts::{Kind, Part, parts};
use super::support::{self, Weighing};
use crate::judge::{self, Judge};
use crate::source::Source;
use crate::{model_text, sentences, units};

/// Further sentences count as unsupported.
pub const MOST_SENTENCES_CHECKED: usize = 100;
/// Pieces of one source are quoted together, with what lies between them, up to this length.
const LONGEST_QUOTE_BYTES: usize = 800;

/// Remembers its verdicts, so that a stream can be checked again as it grows.
pub struct Checker<'a> {
    sources: &'a [Source],
    passages: Arc<Passages>,
    grounds: &'a Grounds,
    judge: &'a Judge,
    verdicts: HashMap<(String, Vec<usize>), Verdict>,
}

#[derive(Clone, Default)]
pub struct Verdict {
    pub citations: Vec<Citation>,
    /// Whether it rests on a tool's result, and so needs no citation.
    has_grounds: bool,
    pub weighing: Option<Weighing>,
}

/// A part of the reply, and the sources that the model named for it.
struct Marked {
    part: Part,
    cited: Vec<usize>,
    is_marked_inside: bool,
}

impl Verdict {
    pub fn is_supported(&self) -> bool {
        self.has_grounds || self.citations.iter().any(|citation| citation.verified)
    }
}

impl<'a> Checker<'a> {
    pub async fn new(
        sources: &'a [Source],
        grounds: &'a Grounds,
        judge: &'a Judge,
    ) -> Result<Self> {
        let read = sources.to_vec();
        let passages = cpu::run(Urgency::Question, move || Arc::new(Passages::new(&read))).await?;
        Ok(Self { sources, passages, grounds, judge, verdicts: HashMap::new() })
    }

    /// The reply with a mark after each sentence that has a citation, and if it `is_strict`, without those that have
    /// no support. Unless it `is_whole`, its last sentence is left out, since more of it may come.
    pub async fn check(&mut self, reply: &str, is_strict: bool, is_whole: bool) -> Result<Cited> {
        let (plain, marks) = sentences::strip_marks(reply);
        let mut marked = self.marked(&plain, marks);
        if !is_whole {
            // An opening bracket alone may be the start of a mark for the sentence before it.
            let open = marked
                .iter()
                .rposition(|one| plain[one.part.range.clone()].contains(char::is_alphabetic));
            marked.truncate(open.unwrap_or(0));
        }
        let (mut whole, mut end) = (Cited::default(), 0);
        for (index, Marked { part: Part { range, kind }, cited, is_marked_inside }) in
            marked.into_iter().enumerate()
        {
            let (gap, text) =
                (&plain[std::mem::replace(&mut end, range.end)..range.start], &plain[range]);
            if self.is_label(text) {
                continue;
            }
            let verdict = match &kind {
                _ if index >= MOST_SENTENCES_CHECKED => Verdict::default(),
                Kind::Sentence => self.verdict(text, cited).await?,
                Kind::Row(reading) => self.verdict(reading, cited).await?,
                Kind::Code => self.of_code(text, &cited),
                Kind::Frame | Kind::BareReply | Kind::Disclaimer => Verdict::default(),
            };
            let is_unsupported =
                matches!(kind, Kind::Sentence | Kind::Row(_)) && !verdict.is_supported();
            whole.has_grounds |= verdict.has_grounds;
            whole.disclaims |= kind == Kind::Disclaimer;
            whole.unsupported.extend(is_unsupported.then(|| text.to_owned()));
            whole.weighings.extend(verdict.weighing);
            if is_strict && (is_unsupported || kind == Kind::BareReply) {
                continue;
            }
            // Marks stay on the side of the full stop where the model put them, and inside a row's last cell.
            let words = match kind {
                Kind::Row(_) => text.trim_end_matches(['|', ' ']),
                _ => {
                    text.trim_end_matches(|letter| is_marked_inside && ".!?。！？".contains(letter))
                }
            };
            let after_fence =
                if kind == Kind::Code && !verdict.citations.is_empty() { "\n" } else { "" };
            whole.text.extend([if whole.text.is_empty() { "" } else { gap }, words, after_fence]);
            whole
                .text
                .extend(verdict.citations.iter().map(|citation| format!(" [{}]", citation.n)));
            whole.text.push_str(&text[words.len()..]);
            whole.citations.extend(verdict.citations);
        }
        Ok(whole)
    }

    /// A small model may copy the line that names a passage, or piece one together.
    fn is_label(&self, text: &str) -> bool {
        let said = text.split(" (document: ").next().unwrap_or(text);
        let labels: Vec<_> = self.sources.iter().map(model_text::label).collect();
        let is_of_a_label = |piece: &str| labels.iter().any(|label| label.contains(piece));
        labels.iter().any(|label| said.eq_ignore_ascii_case(label))
            || said.contains(" > ") && said.split(" > ").all(is_of_a_label)
    }

    /// A mark belongs to the last part that starts before it.
    fn marked(&self, plain: &str, marks: Vec<(usize, usize)>) -> Vec<Marked> {
        let unmarked = |part| Marked { part, cited: Vec::new(), is_marked_inside: false };
        let mut marked: Vec<_> = parts(plain).into_iter().map(unmarked).collect();
        for (at, n) in marks.into_iter().filter(|(_, n)| self.source(*n).is_some()) {
            let index = marked.partition_point(|one| one.part.range.start < at).saturating_sub(1);
            if let Some(one) = marked.get_mut(index).filter(|one| !one.cited.contains(&n)) {
                one.cited.push(n);
                one.is_marked_inside |= at < one.part.range.end;
            }
        }
        marked
    }

    /// The sources that support the sentence, whichever it `cited`; or else a tool's result; or else the cited ones, unverified.
    pub async fn verdict(&mut self, sentence: &str, cited: Vec<usize>) -> Result<Verdict> {
        let key = (sentence.to_owned(), cited);
        if let Some(verdict) = self.verdicts.get(&key) {
            return Ok(verdict.clone());
        }
        let (text, cited) = key.clone();
        let claim = cpu::run(Urgency::Question, move || Arc::new(Claim::new(&text))).await?;
        let mut verdict = Verdict::default();
        for source in self.sources.iter().filter(|source| source.is_computed) {
            verdict.citations.extend(self.computed_support(&claim, source).await);
        }
        verdict.citations.truncate(1);
        if verdict.citations.is_empty() {
            let weighing =
                support::weigh(&claim, &cited, &self.passages, &self.grounds.results, self.judge)
                    .await?;
            verdict.has_grounds = !weighing.is_supported
                && self.grounds.support(&claim, self.sources, self.judge).await;
            verdict.citations = match (weighing.is_supported, verdict.has_grounds) {
                (true, _) => self.quotes(&weighing.picked, true),
                (_, true) => Vec::new(),
                _ => self.nearest(claim, cited).await?,
            };
            verdict.weighing = Some(weighing);
        }
        self.verdicts.insert(key, verdict.clone());
        Ok(verdict)
    }

    /// The place in each of the `cited` sources that comes nearest to the claim.
    async fn nearest(&self, claim: Arc<Claim>, cited: Vec<usize>) -> Result<Vec<Citation>> {
        let passages = self.passages.clone();
        let find = move || {
            Vec::from_iter(
                cited
                    .iter()
                    .filter_map(|n| passages.cover(&claim, &[], |own| own == *n).first().copied()),
            )
        };
        Ok(self.quotes(&cpu::run(Urgency::Question, find).await?, false))
    }

    /// One citation for each source that the pieces are from.
    pub fn quotes(&self, picked: &[usize], is_verified: bool) -> Vec<Citation> {
        let mut quotes: Vec<(usize, Range<usize>, &[String])> = Vec::new();
        for piece in picked.iter().map(|at| &self.passages.pieces[*at]) {
            let own = &piece.unit.range;
            let columns =
                if let units::Kind::Row(columns) = &piece.unit.kind { &columns[..] } else { &[] };
            match quotes.iter_mut().find(|(passage, ..)| *passage == piece.passage) {
                None => quotes.push((piece.passage, own.clone(), columns)),
                Some((_, range, columns)) => {
                    let both = range.start.min(own.start)..range.end.max(own.end);
                    if both.len() <= LONGEST_QUOTE_BYTES && columns.is_empty() {
                        *range = both;
                    }
                }
            }
        }
        let cite = |(passage, range, columns): (usize, _, _)| {
            Citation::new(&self.sources[passage], range, is_verified).of_row(columns)
        };
        quotes.into_iter().map(cite).collect()
    }

    /// Code is left as it is. It is cited where a source has each of its lines.
    fn of_code(&self, block: &str, cited: &[usize]) -> Verdict {
        let lines: Vec<_> = block
            .lines()
            .skip(1)
            .map(str::trim)
            .filter(|line| line.contains(char::is_alphanumeric))
            .collect();
        let quote = |source: &Source| {
            let text = &source.hit.text;
            let start = text.find(lines.first()?)?;
            let end = lines
                .last()
                .and_then(|last| Some(start + text[start..].find(last)? + last.len()))?;
            let held = one_line(&text[start..end]);
            lines
                .iter()
                .all(|line| held.contains(&one_line(line)))
                .then(|| Citation::new(source, start..end, true))
        };
        let mut tried = cited.iter().filter_map(|n| self.source(*n)).chain(self.sources);
        Verdict { citations: Vec::from_iter(tried.find_map(quote)), ..Verdict::default() }
    }

    /// The line of a table's result whose figure the sentence gives. A reranker makes little of such lines.
    async fn computed_support(&self, claim: &Arc<Claim>, source: &Source) -> Option<Citation> {
        let (claim, text, lines) = (claim.clone(), source.hit.text.clone(), source.sentences());
        let beside =
            [&*self.grounds.given, &self.grounds.results, &source.in_context(&text)].join("\n");
        let shares = judge::shares(
            &claim.text,
            lines.iter().map(|line| text[line.clone()].into()).collect(),
        )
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

    fn source(&self, n: usize) -> Option<&Source> {
        self.sources.iter().find(|source| source.n == n)
    }
}
