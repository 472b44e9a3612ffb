//! The boxes of a citation.

use axum::response::IntoResponse;

use super::*;
use crate::support::Double;
use crate::support::stored::{catalog, rows};

const QUESTION: &str = "When is the filter replaced?";
/// The second sentence takes the second and third line.
const CARE: [&str; 4] = [
    "The pump stands in the cellar, behind the door to the left of the stairs.",
    "The filter is replaced every six months, or sooner if the water looks very",
    "cloudy or the pressure at the outlet falls below two bar for a whole day.",
    "Visitors are asked to sign the book at the front desk before they go down.",
];

fn manual(page_entries: &str) -> Vec<u8> {
    let pages = [lines_at(600, &["This book tells of the house."]), lines_at(600, &CARE)];
    files::drawn_pdf(&pages, page_entries, None)
}

/// The share of the page's dark pixels that lie in the boxes.
fn ink_within(page: &DynamicImage, boxes: &Value) -> f64 {
    let (width, height) = (f64::from(page.width()), f64::from(page.height()));
    let ink = page.pixels().filter(|(.., pixel)| pixel.0[0] < 128);
    let ink: Vec<_> = ink.map(|(x, y, _)| (f64::from(x) / width, f64::from(y) / height)).collect();
    let rects: Vec<_> = list(boxes).iter().map(rect).collect();
    let is_within = |(x, y): &&(f64, f64)| {
        rects.iter().any(|rect| (rect[0]..rect[2]).contains(x) && (rect[1]..rect[3]).contains(y))
    };
    ink.iter().filter(is_within).count() as f64 / ink.len() as f64
}

#[tokio::test]
async fn they_cover_the_quoted_lines_of_the_pages_image_however_it_is_turned_or_cropped() {
    let server = Server::start().await;
    let base = server.english().await;
    for entries in ["", "/Rotate 90", "/CropBox [50 400 500 700] /Rotate 270"] {
        base.upload("manual.pdf", manual(entries)).await;
        let citation = base.ask(QUESTION).await["citations"][0].take();
        assert_eq!(citation["quote"], CARE[1..3].join(" "));
        let boxes = &citation["boxes"];
        assert_eq!(list(boxes).iter().map(|one| &one["page"]).collect::<Vec<_>>(), [2, 2]);
        let path = format!("{}/pages/2?width=700", base.document_path("manual.pdf"));
        let share = ink_within(&image_at(&server, &path).await, boxes);
        assert!((0.44..0.56).contains(&share), "{entries}: {share} in {boxes}");
    }
}

#[tokio::test]
async fn a_models_citations_have_them_in_a_stream_and_in_the_stored_turn() {
    let chat = Double::start(|_| {
        let delta = json!({ "content": "The filter is replaced every six months [1]." });
        let piece = json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] });
        let events = format!("data: {piece}\n\ndata: [DONE]\n\n");
        ([("content-type", "text/event-stream")], events).into_response()
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    base.upload("manual.pdf", manual("")).await;
    let (_, answer) =
        base.ask_streamed(json!({ "question": QUESTION, "conversation_id": "c" })).await;
    assert_eq!(answer["mode"], "generated");
    let tops = list(&answer["citations"][0]["boxes"]).iter().map(|one| rect(one)[1] * 792.0);
    let baselines: Vec<_> = tops.map(|top| ((top - 192.0) / 14.0).ceil()).collect();
    assert_eq!(baselines, [1.0, 2.0], "{answer}");
    assert_eq!(base.turns("c").await[0]["citations"], answer["citations"]);
}

#[tokio::test]
async fn text_without_pages_has_none() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[("care", &CARE.join(" "))]).await;
    assert_eq!(base.ask(QUESTION).await["citations"][0]["boxes"], json!([]));
}

#[tokio::test]
async fn of_a_long_document_only_the_part_with_the_quoted_page_is_read() {
    let embedder = crate::support::word_counter().await;
    let server = Server::with(&crate::support::profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let words = ["oak", "elm", "ash", "fir", "yew", "pine", "lime"];
    let filler = |page: usize| {
        let line = |n: usize| format!("{} {page} {n} and ", words[(page + n) % 7]).repeat(4);
        let lines: Vec<_> = (0..45).map(line).collect();
        lines_at(700, &lines.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let pages: Vec<_> = (0..60).map(filler).chain([lines_at(600, &CARE)]).collect();
    base.upload("long.pdf", files::drawn_pdf(&pages, "", None)).await;
    assert!(rows(&server, "block_parts WHERE last_page < 61").await > 0);
    let spoil = sqlx::query("UPDATE block_parts SET blocks = '?' WHERE last_page < 61");
    spoil.execute(&mut catalog(&server).await).await.unwrap();
    let answer = base.ask("Is the filter replaced every six months?").await;
    assert_eq!(answer["citations"][0]["boxes"][0]["page"], 61, "{answer}");
}
