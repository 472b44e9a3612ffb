//! Measures each way of searching on a base's labelled questions.

use std::collections::BTreeMap;

use lorebase_catalog::{Base, Filter, LabelledQuestion};
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::query::Mode;
use super::{Query, Report, SearchRequest, Searcher};

const DEFAULT_K: usize = 10;
const DEFAULT_QUESTIONS: usize = 300;
const WORST_SHOWN: usize = 10;
/// Name, recall and whether it is reranked. The default comes last.
const WAYS: [(&str, Mode, bool); 4] = [
    ("keyword", Mode::Keyword, false),
    ("vector", Mode::Vector, false),
    ("fused", Mode::Hybrid, false),
    ("default", Mode::Hybrid, true),
];

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluationRequest {
    /// How many documents of each search count; 10 by default.
    #[schema(minimum = 1)]
    top_k: Option<usize>,
    /// The most questions to ask, evenly spaced; 300 by default.
    #[schema(minimum = 1)]
    limit: Option<usize>,
    /// The filter of the caller's key.
    #[serde(skip)]
    pub scope: Option<Filter>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Evaluation {
    pub questions: usize,
    /// How many were not asked, since the base has none of their documents.
    pub left_out: usize,
    pub top_k: usize,
    pub ways: Vec<Way>,
    /// The questions on which the default search did worst.
    pub worst: Vec<Miss>,
}

/// Means over the questions, at `top_k`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Way {
    /// `keyword`, `vector`, `fused` (no rerank) or `default`.
    pub name: String,
    pub ndcg: f64,
    pub recall: f64,
    pub mrr: f64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Miss {
    #[serde(flatten)]
    pub labelled: LabelledQuestion,
    pub ndcg: f64,
    /// The documents that came back.
    pub found: Vec<String>,
}

impl Searcher {
    pub async fn evaluate(&self, base: &Base, request: EvaluationRequest) -> Result<Evaluation> {
        let mut stored =
            self.catalog.questions_within(base, request.scope.as_ref(), 0, i64::MAX).await?;
        // A document that is gone cannot be missed.
        let labelled: Vec<_> =
            stored.iter().flat_map(|(_, one)| one.relevant.keys().cloned()).collect();
        let (present, all) = (self.catalog.ids_in_use(base.id, &labelled).await?, stored.len());
        stored.retain_mut(|(_, question)| {
            question.relevant.retain(|id, _| present.contains(id));
            !question.relevant.is_empty()
        });
        let count = request.limit.unwrap_or(DEFAULT_QUESTIONS).min(stored.len());
        if count == 0 {
            let detail = "no labelled question names a document of this base; POST some to the base's /questions, with `limit` above 0";
            return Err(Code::InvalidRequest.because(detail));
        }
        let top_k = request.top_k.unwrap_or(DEFAULT_K);
        let (mut ways, mut worst) = (Vec::new(), Vec::new());
        for (name, mode, rerank) in WAYS {
            let mut way = Way { name: name.into(), ndcg: 0.0, recall: 0.0, mrr: 0.0 };
            worst.clear();
            for (_, labelled) in (0..count).map(|index| &stored[index * stored.len() / count]) {
                let request = SearchRequest {
                    query: labelled.question.clone(),
                    top_k: Some(top_k),
                    per_document: Some(1),
                    mode: Some(mode),
                    rerank: Some(rerank),
                    scope: request.scope.clone(),
                    ..SearchRequest::default()
                };
                let found = self.documents_found(base, request, top_k).await?;
                let (ndcg, recall, reciprocal_rank) = measure(&found, &labelled.relevant, top_k);
                way.ndcg += ndcg / count as f64;
                way.recall += recall / count as f64;
                way.mrr += reciprocal_rank / count as f64;
                worst.extend((ndcg < 1.0).then(|| Miss {
                    labelled: labelled.clone(),
                    ndcg,
                    found,
                }));
            }
            ways.push(way);
        }
        worst.sort_by(|one, other| one.ndcg.total_cmp(&other.ndcg));
        worst.truncate(WORST_SHOWN);
        Ok(Evaluation { questions: count, left_out: all - stored.len(), top_k, ways, worst })
    }

    async fn documents_found(
        &self,
        base: &Base,
        request: SearchRequest,
        top_k: usize,
    ) -> Result<Vec<String>> {
        let (query, report) =
            (Query::new(request, &base.vocabulary, &self.settings.limits).await?, Report::start());
        let found = self.find(base, &query, &report).await?;
        if let Some((_, reason)) = report.first_failure() {
            return Err(Code::ModelUnavailable
                .because(format!("the figures would mislead, as a stage failed: {reason}")));
        }
        let mut documents = Vec::new();
        for id in found
            .ranked
            .into_iter()
            .flat_map(|ranked| [vec![ranked.passage.document_id], ranked.also_in].concat())
        {
            if documents.len() < top_k && !documents.contains(&id) {
                documents.push(id);
            }
        }
        Ok(documents)
    }
}

/// nDCG, recall and reciprocal rank. `relevant` holds at least one grade, and none is 0.
fn measure(found: &[String], relevant: &BTreeMap<String, u16>, top_k: usize) -> (f64, f64, f64) {
    let discounted = |grades: &[u16]| -> f64 {
        grades
            .iter()
            .take(top_k)
            .zip(2_u32..)
            .map(|(grade, rank)| f64::from(*grade) / f64::from(rank).log2())
            .sum()
    };
    let grades: Vec<u16> = found.iter().map(|id| relevant.get(id).copied().unwrap_or(0)).collect();
    let mut ideal: Vec<u16> = relevant.values().copied().collect();
    ideal.sort_by(|one, other| other.cmp(one));
    let recalled = grades.iter().filter(|grade| **grade > 0).count();
    let first = grades.iter().position(|grade| *grade > 0);
    (
        discounted(&grades) / discounted(&ideal),
        recalled as f64 / relevant.len() as f64,
        first.map_or(0.0, |index| 1.0 / (index + 1) as f64),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_match_a_worked_example() {
        let found = ["x", "a", "y", "b"].map(String::from);
        let relevant =
            [("a", 1), ("b", 2), ("c", 1)].map(|(id, grade)| (id.to_owned(), grade)).into();
        let (ndcg, recall, reciprocal_rank) = measure(&found, &relevant, 10);
        // (1/log2 3 + 2/log2 5) / (2 + 1/log2 3 + 1/2)
        assert!((ndcg - 0.476_626).abs() < 1e-6, "{ndcg}");
        assert_eq!((recall, reciprocal_rank), (2.0 / 3.0, 0.5));
    }
}
