//! Finds a question's sources, in every base that it spans and in its own document.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::try_join_all;
use lorebase_catalog::Base;
use lorebase_common::error::Result;
use lorebase_search::{Hit, Query, Report, SearchRequest, Searcher};

use super::attachment;
use crate::decide;
use crate::judge::Judge;
use crate::request::{Asker, Question};
use crate::source::{Origin, Source};

/// How many chunks on each side a passage may be widened by.
const WIDENING: i64 = 2;

/// Best first, and empty if nothing relevant was found.
pub async fn retrieve(
    searcher: &Searcher,
    asker: &Asker,
    question: &mut Question,
    searched: &str,
    report: &Arc<Report>,
) -> Result<(Vec<Source>, Judge)> {
    let Asker { base, others, scope, .. } = asker;
    let request = SearchRequest {
        query: searched.into(),
        filter: question.filter.clone(),
        top_k: Some(question.top_k),
        scope: scope.clone(),
        ..SearchRequest::default()
    };
    let searches = asker.bases().map(|base| in_base(searcher, base, &request, report));
    let mut found: Vec<(Source, &Base)> =
        try_join_all(searches).await?.into_iter().flatten().collect();
    found.sort_by(|one, other| other.0.hit.score.total_cmp(&one.0.hit.score));
    // The best source's base has the reranker that suits its language.
    let profile = searcher
        .settings
        .profile(&found.first().map_or(base, |(_, base)| base).generation.profile)?;
    let needs_judge = !found.is_empty() || question.attachment.is_some() || question.tools;
    let judge = Judge::new(searcher, profile, needs_judge, report.clone()).await;

    let mut sources: Vec<_> = found.into_iter().map(|(source, _)| source).collect();
    if let Some(document) = question.attachment.take() {
        let own = attachment::sources(document, searcher, profile, searched, &judge).await?;
        // The caller brought it for this question, so its best passage always has a place.
        let mut own = own.into_iter().take(question.top_k);
        let best = own.next();
        sources.extend(own);
        sources.sort_by(|one, other| other.hit.score.total_cmp(&one.hit.score));
        sources.splice(..0, best);
    }
    let mut seen = HashSet::new();
    sources.retain(|source| {
        others.is_empty()
            || seen.insert(lorebase_search::plain_text(&source.hit.heading, &source.hit.text))
    });
    sources.truncate(question.top_k);
    for (n, source) in (1..).zip(&mut sources) {
        source.n = n;
    }
    Ok((sources, judge))
}

async fn in_base<'a>(
    searcher: &Searcher,
    base: &'a Base,
    request: &SearchRequest,
    report: &Report,
) -> Result<Vec<(Source, &'a Base)>> {
    let query = Query::new(request.clone(), &base.vocabulary, &searcher.settings.limits).await?;
    let found = searcher.find(base, &query, report).await?;
    if !decide::is_relevant(
        &request.query,
        &found,
        searcher.settings.profile(&base.generation.profile)?,
    )
    .await
    {
        return Ok(Vec::new());
    }
    let mut sources = Vec::new();
    for ranked in &found.ranked {
        let chunk = &ranked.passage.chunk;
        let neighbours = searcher.catalog.neighbours(chunk.id, WIDENING).await?;
        let origin = Origin {
            document_row: ranked.passage.document_row,
            numbers: chunk.number..chunk.number + 1,
            neighbours,
        };
        sources.push((
            Source::new(
                Some(base.name.clone()),
                Hit::new(ranked, &query),
                ranked.in_context(""),
                Some(origin),
            ),
            base,
        ));
    }
    Ok(sources)
}
