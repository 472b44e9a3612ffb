//! Routes for labelled questions and for measuring search by them.

use std::collections::{BTreeMap, HashMap};

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use lorebase_catalog::LabelledQuestion;
use lorebase_common::error::{Code, Error, Result};
use lorebase_search::{Evaluation, EvaluationRequest};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::bases::BasePath;
use super::body::{self, Limit};
use super::extract::{self, JsonBody, Path, Query};
use super::problem::Reply;
use super::{Routes, multipart};
use crate::service::{Marks, NewQuestion, Paging, QuestionPage, Relevant, Session};

const LIMIT: Limit = Limit { bytes: 20_000_000, remedy: "send fewer questions at a time" };

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(add_questions, mark_documents, list_questions, delete_questions))
        .routes(routes!(delete_question))
        .routes(routes!(evaluate))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct QuestionPath {
    /// The base's name.
    base: String,
    /// The question's id.
    id: String,
}

/// The two files of a set in BEIR's layout.
#[derive(Default, ToSchema)]
struct Beir {
    /// JSON Lines with `_id` and `text`.
    #[schema(value_type = String, format = Binary)]
    queries: Vec<u8>,
    /// Lines of a query's id, a document's id and a grade, separated by tabs.
    #[schema(value_type = String, format = Binary)]
    qrels: Vec<u8>,
}

#[derive(Deserialize)]
struct BeirQuery {
    #[serde(rename = "_id")]
    id: String,
    text: String,
}

#[derive(Serialize, ToSchema)]
struct Stored {
    stored: usize,
}

/// Store labelled questions: one a line as JSON Lines, or a BEIR set.
#[utoipa::path(post, path = "/api/v1/bases/{base}/questions", params(BasePath),
    request_body(content((NewQuestion = "application/json"), (String = "application/jsonl"), (Beir = "multipart/form-data"))),
    responses((status = 200, description = "How many were stored", body = Stored)))]
async fn add_questions(
    session: Session,
    Path(path): Path<BasePath>,
    request: Request,
) -> Reply<Json<Stored>> {
    let questions = if extract::media_type(&request) == multipart::MEDIA_TYPE {
        let beir = read_beir(request).await?;
        tokio::task::spawn_blocking(move || beir.questions()).await.map_err(Error::from)??
    } else {
        let bytes = body::whole(request, LIMIT).await?;
        tokio::task::spawn_blocking(move || json_lines(&bytes)).await.map_err(Error::from)??
    };
    Ok(Json(Stored { stored: session.add_questions(&path.base, questions).await? }))
}

/// Mark documents as right for a question, or unmark them, and leave its other labels alone.
#[utoipa::path(patch, path = "/api/v1/bases/{base}/questions", params(BasePath), request_body = Marks,
    responses((status = 200, description = "The question. With no document left, it has been deleted", body = LabelledQuestion)))]
async fn mark_documents(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(marks): JsonBody<Marks>,
) -> Reply<Json<LabelledQuestion>> {
    Ok(Json(session.mark_documents(&path.base, marks).await?))
}

/// List the labelled questions.
#[utoipa::path(get, path = "/api/v1/bases/{base}/questions", params(BasePath, Paging),
    responses((status = 200, description = "A page", body = QuestionPage)))]
async fn list_questions(
    session: Session,
    Path(path): Path<BasePath>,
    Query(paging): Query<Paging>,
) -> Reply<Json<QuestionPage>> {
    Ok(Json(session.questions(&path.base, paging).await?))
}

/// Delete all labelled questions.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/questions", params(BasePath), responses((status = 204, description = "Deleted")))]
async fn delete_questions(session: Session, Path(path): Path<BasePath>) -> Reply<StatusCode> {
    session.delete_questions(&path.base, None).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Delete one labelled question, if it is there.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/questions/{id}", params(QuestionPath),
    responses((status = 204, description = "Deleted")))]
async fn delete_question(session: Session, Path(path): Path<QuestionPath>) -> Reply<StatusCode> {
    session.delete_questions(&path.base, Some(path.id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Measure each way of searching on the labelled questions.
#[utoipa::path(post, path = "/api/v1/bases/{base}/evaluate", params(BasePath), request_body = EvaluationRequest,
    responses((status = 200, description = "nDCG, recall and MRR", body = Evaluation)))]
async fn evaluate(
    session: Session,
    Path(path): Path<BasePath>,
    JsonBody(request): JsonBody<EvaluationRequest>,
) -> Reply<Json<Evaluation>> {
    Ok(Json(session.evaluate(&path.base, request).await?))
}

async fn read_beir(request: Request) -> Result<Beir> {
    let (mut parts, mut beir) = (multipart::open(request, LIMIT).await?, Beir::default());
    while let Some(part) = parts.next_field().await.map_err(multipart::broken)? {
        let file = match part.name().unwrap_or_default() {
            "queries" => &mut beir.queries,
            "qrels" => &mut beir.qrels,
            name => {
                return Err(Code::UnknownField
                    .because(format!("unknown part `{name}`; use queries and qrels")));
            }
        };
        *file = multipart::read(part, LIMIT.bytes as usize).await?;
    }
    Ok(beir)
}

impl Beir {
    /// The queries that have a relevant document.
    fn questions(&self) -> Result<Vec<NewQuestion>> {
        let mut grades: HashMap<&str, BTreeMap<String, u16>> = HashMap::new();
        let qrels = lorebase_document::decode(&self.qrels, None);
        for (index, line) in qrels.lines().filter(|line| !line.trim().is_empty()).enumerate() {
            let cells: Vec<_> = line.split('\t').map(str::trim).collect();
            match (&cells[..], cells.last().and_then(|grade| grade.parse::<i16>().ok())) {
                ([query, document, _], Some(grade @ 1..)) => {
                    grades.entry(query).or_default().insert((*document).into(), grade as u16);
                }
                ([_, _, _], grade) if grade.is_some() || index == 0 => {}
                _ => {
                    let detail = format!(
                        "row {} of `qrels` must be a query's id, a document's id and a whole grade, separated by tabs",
                        index + 1
                    );
                    return Err(Code::InvalidRequest.because(detail));
                }
            }
        }
        let labelled =
            json_lines(&self.queries)?.into_iter().filter_map(|BeirQuery { id, text }| {
                Some(NewQuestion {
                    relevant: Relevant::Grades(grades.remove(id.as_str())?),
                    id: Some(id),
                    question: text,
                })
            });
        Ok(labelled.collect())
    }
}

/// JSON values one after another, each on one line or on several.
fn json_lines<T: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(Code::MalformedJson.because("the questions are not UTF-8; save them as that"));
    }
    serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>().map_err(
        |error| -> Error {
            let code = if error.is_data() { Code::InvalidRequest } else { Code::MalformedJson };
            code.because(format!("cannot read the questions: {error}"))
        },
    )
}
