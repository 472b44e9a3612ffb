//! Answers that follow a list: all of it, one step of it, or its whole section.

use std::ops::Range;

use lorebase_catalog::StoredChunk;
use lorebase_common::error::Result;

use super::choose::Scored;
use super::{Candidate, Chosen, Finding, Form, Gatherer};
use crate::marks::Held;
use crate::source::{Quote, Source};
use crate::understand::Intent;
use crate::units::{Kind, adjoin, lines, number_of};

/// How many chunks on each side of a passage its section is followed.
const SECTION_REACH: i64 = 24;
const PASSAGES_TRIED: usize = 5;
/// A list must lie in a passage that comes within this many logits of the best.
const MARGIN_LOGITS: f32 = 5.0;
const LONGEST_LIST_BYTES: usize = 6_000;
const LONGEST_SECTION_BYTES: usize = 1_500;
const MOST_ITEMS_GATHERED: usize = 12;

/// An item with all that follows it up to the next.
struct Item {
    number: Option<usize>,
    range: Range<usize>,
}

/// A list in a source that holds all of it.
struct List {
    source: Source,
    items: Vec<Item>,
    /// Whether its section goes on beyond what was read.
    may_go_on: bool,
}

impl Gatherer<'_> {
    /// All items of the list that the question asks for, in order.
    pub(super) async fn list(&self, candidates: &[Candidate]) -> Result<Option<Finding>> {
        let sought = &self.understood.sought;
        let scored =
            self.score_units(sought, &candidates[..PASSAGES_TRIED.min(candidates.len())]).await?;
        if scored.first().is_none_or(|best| best.unit.kind == Kind::Entry) {
            return Ok(None);
        }
        if let Some(finding) = self.matching_items(candidates, &scored).await? {
            return Ok(Some(finding));
        }
        let Some((at, List { source, items, may_go_on })) =
            self.nearest_list(candidates, false).await?
        else {
            return Ok(None);
        };
        let start = items[0].range.start;
        let fitting = items
            .iter()
            .take_while(|item| item.range.end - start <= LONGEST_LIST_BYTES)
            .count()
            .max(1);
        let is_cut = may_go_on || fitting < items.len();
        let quote = start..items[fitting - 1].range.end;
        self.around(candidates, at, source, quote, Some(Chosen::new(&scored, is_cut)))
            .await
            .map(Some)
    }

    /// One step, by its number or by the one before it.
    pub(super) async fn step(&self, candidates: &[Candidate]) -> Result<Option<Finding>> {
        let Some((at, List { source, items, may_go_on })) =
            self.nearest_list(candidates, true).await?
        else {
            return Ok(None);
        };
        let item = match &self.understood.intent {
            Intent::Step(None) => items.last().filter(|_| !may_go_on),
            Intent::Step(number) => items.iter().find(|item| item.number == *number),
            Intent::Next(described) => {
                let texts: Vec<_> = items
                    .iter()
                    .map(|item| source.hit.text[item.range.clone()].to_owned())
                    .collect();
                let shares = crate::judge::shares(described, texts.clone()).await;
                let logits = self.judge_of(&candidates[at]).logits(described, texts).await;
                let fits = logits
                    .into_iter()
                    .zip(shares)
                    .map(|(logit, share)| logit + 8.0 * share)
                    .enumerate();
                fits.max_by(|one, other| one.1.total_cmp(&other.1))
                    .filter(|(_, fit)| *fit > 0.0)
                    .and_then(|(at, _)| items.get(at + 1))
            }
            _ => None,
        };
        let Some(quote) = item.map(|item| item.range.clone()) else { return Ok(None) };
        self.around(candidates, at, source, quote, None).await.map(Some)
    }

    /// Quotes the passage's whole section, or as much as an answer can hold. Returns whether it was cut.
    pub(super) async fn quote_section(&self, candidate: &mut Candidate) -> Result<bool> {
        let (section, may_go_on) = self.section_of(candidate).await?;
        let text = &section.hit.text;
        let is_list = lists_in(text).iter().any(|items| items[0].number.is_some());
        let most = if is_list { LONGEST_LIST_BYTES } else { LONGEST_SECTION_BYTES };
        // Of a long section, the passage that was found says more than its start.
        let (mut source, is_cut) = if text.len() <= most {
            (section, may_go_on)
        } else {
            (candidate.source.clone(), true)
        };
        source.quotes = vec![(0..source.hit.text.len()).into()];
        candidate.source = source;
        Ok(is_cut)
    }

    /// Where a question picks items by their words, as all tasks of one person: those of every passage.
    async fn matching_items(
        &self,
        candidates: &[Candidate],
        scored: &[Scored],
    ) -> Result<Option<Finding>> {
        let (best, words) = (&scored[0], &self.understood.sought.words);
        let (context, own) =
            (Held::new(&candidates[best.at].source.context), Held::new(&best.unit.reading));
        let picking: Vec<_> =
            words.iter().filter(|word| own.has_word(word) && !context.has_word(word)).collect();
        if best.unit.kind != Kind::Item(None) || picking.len() < 2 || context.share_of(words) == 0.0
        {
            return Ok(None);
        }
        let mut ordered = candidates.to_vec();
        let section = candidates[best.at].source.section();
        for one in ordered
            .iter_mut()
            .take(MOST_ITEMS_GATHERED)
            .filter(|one| one.source.section() == section)
        {
            let text = &one.source.hit.text;
            let matching = lines(text).into_iter().filter(|line| {
                Held::new(&text[line.clone()]).share_of(picking.iter().copied()) == 1.0
            });
            let lead = one.passage.dating.date.map(|date| format!("{date}: ")).unwrap_or_default();
            one.source.quotes =
                matching.map(|line| Quote { lead: lead.clone(), ..line.into() }).collect();
        }
        ordered.sort_by_key(|one| {
            (
                one.source.quotes.is_empty(),
                one.passage.dating.date.filter(|_| !one.source.quotes.is_empty()),
            )
        });
        Ok(Some(Finding {
            form: Form::Whole,
            ..self.finding_of(ordered, Some(Chosen::new(scored, false))).await?
        }))
    }

    /// The list at the best passage that has one, among those of the best document.
    async fn nearest_list(
        &self,
        candidates: &[Candidate],
        is_numbered: bool,
    ) -> Result<Option<(usize, List)>> {
        let best = &candidates[0];
        let near = candidates.iter().enumerate().take(PASSAGES_TRIED);
        let near: Vec<_> = near
            .filter(|(_, one)| {
                one.source.is_of_document(&best.source)
                    && one.strength >= best.strength - MARGIN_LOGITS
            })
            .collect();
        let mut unnumbered = None;
        for (at, candidate) in near {
            let (source, may_go_on) = self.section_of(candidate).await?;
            let own = source
                .hit
                .text
                .find(candidate.source.hit.text.trim_start())
                .map_or(0..source.hit.text.len(), |start| {
                    start..start + candidate.source.hit.text.len()
                });
            let overlap = |items: &Vec<Item>| {
                items[items.len() - 1]
                    .range
                    .end
                    .min(own.end)
                    .saturating_sub(items[0].range.start.max(own.start))
            };
            let lists = lists_in(&source.hit.text).into_iter().filter(|items| overlap(items) > 0);
            let Some(items) = lists.max_by_key(|items| (items[0].number.is_some(), overlap(items)))
            else {
                continue;
            };
            let may_go_on = may_go_on && items[items.len() - 1].range.end == source.hit.text.len();
            let list = List { source, items, may_go_on };
            if list.items[0].number.is_some() {
                return Ok(Some((at, list)));
            }
            // Lines that only stand together count where the search led straight to them.
            unnumbered = unnumbered.or((at == 0 && !is_numbered).then_some((at, list)));
        }
        Ok(unnumbered)
    }

    /// The passage's section as one source, and whether that may go on. Where each step is a section, it is all of them.
    async fn section_of(&self, candidate: &Candidate) -> Result<(Source, bool)> {
        let own = &candidate.passage.chunk;
        let chunks = self
            .searcher
            .catalog
            .chunks_of(
                candidate.passage.rendition_id,
                own.number - SECTION_REACH..own.number + SECTION_REACH,
            )
            .await?;
        let Some(at) = chunks.iter().position(|chunk| chunk.number == own.number) else {
            return Ok((candidate.source.clone(), false));
        };
        let is_step = |chunk: &StoredChunk| {
            chunk.heading.last().is_some_and(|heading| STEP_HEADING.is_match(heading))
        };
        let parent =
            |chunk: &StoredChunk| chunk.heading.split_last().map(|(_, parent)| parent.to_vec());
        let belongs = |chunk: &&StoredChunk| {
            chunk.heading == own.heading
                || is_step(own) && is_step(chunk) && parent(chunk) == parent(own)
        };
        let (start, end) = (
            at - chunks[..at].iter().rev().take_while(belongs).count(),
            at + chunks[at..].iter().take_while(belongs).count(),
        );
        let mut section = chunks[start..end].to_vec();
        let mut last_heading = None;
        for chunk in section.iter_mut().filter(|_| is_step(own)) {
            let heading = chunk.heading.pop();
            if heading != std::mem::replace(&mut last_heading, heading.clone()) {
                chunk.text = format!("{}\n{}", heading.unwrap_or_default(), chunk.text);
            }
        }
        Ok((
            candidate.source.with_chunks(&section),
            chunks[end - 1].number == own.number + SECTION_REACH - 1,
        ))
    }

    /// The finding whose first source is `source` in place of the candidate `at`.
    async fn around(
        &self,
        candidates: &[Candidate],
        at: usize,
        mut source: Source,
        quote: Range<usize>,
        chosen: Option<Chosen>,
    ) -> Result<Finding> {
        let mut ordered = candidates.to_vec();
        let mut first = ordered.remove(at);
        ordered.retain(|other| !other.source.meets(&source));
        if source.hit.text.len() > LONGEST_LIST_BYTES {
            source = source.narrowed(quote.clone());
            source.quotes = vec![(0..quote.len()).into()];
        } else {
            source.quotes = vec![quote.into()];
        }
        first.source = source;
        ordered.insert(0, first);
        Ok(Finding { form: Form::Whole, ..self.finding_of(ordered, chosen).await? })
    }
}

lorebase_document::patterns! {
    STEP_HEADING = r"(?i)^\s*(?:step\s*[0-9]|步骤\s*[0-9一二三四五六七八九十]|第[0-9一二三四五六七八九十]+步)";
}

/// Lists of two or more items. A numbered one counts up by one, and may have other text between its items.
fn lists_in(text: &str) -> Vec<Vec<Item>> {
    let (all, mut lists) = (lines(text), Vec::<Vec<Item>>::new());
    let mut open: Vec<Vec<Item>> = Vec::new();
    for (at, line) in all.iter().enumerate() {
        let number = number_of(&text[line.clone()]);
        let adjoins = at > 0 && adjoin(text, &all[at - 1], line);
        let goes_on = open.iter().rposition(|items| {
            number.is_some() && items[items.len() - 1].number.map(|last| last + 1) == number
        });
        match goes_on {
            Some(list) => {
                lists.extend(open.drain(list + 1..));
                let items = &mut open[list];
                let last = items.len() - 1;
                items[last].range.end = all[at - 1].end;
                items.push(Item { number, range: line.clone() });
            }
            None if number.is_some() => open.push(vec![Item { number, range: line.clone() }]),
            None => {
                let last_numbered = open
                    .last_mut()
                    .and_then(|items| items.last_mut())
                    .filter(|item| adjoins && item.range.end == all[at - 1].end);
                let item = Item { number, range: line.clone() };
                match (last_numbered, lists.last_mut()) {
                    (Some(numbered), _) => numbered.range.end = line.end,
                    (None, Some(items)) if adjoins && items[0].number.is_none() => items.push(item),
                    _ => lists.push(vec![item]),
                }
            }
        }
    }
    lists.append(&mut open);
    lists.retain(|items| items.len() > 1 && !text[items[0].range.clone()].contains(" | "));
    lists
}
