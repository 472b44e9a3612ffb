//! Scans that a Docling or MinerU server reads. The doubles refuse what docling-serve 1.31 and MinerU 3.4 refuse.

use std::collections::HashMap;

use axum::extract::Multipart;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};

use super::*;
use crate::support::{each, run};

const KEY: &str = "docling-key";
const CAPTION: &str = "Figure 1: The lift";

type Outcome = Result<Json<Value>, StatusCode>;

/// The form's fields, with the values of each joined by spaces, and whether its file is a picture.
async fn form_of(mut parts: Multipart) -> Result<(HashMap<String, String>, bool), StatusCode> {
    let (mut fields, mut is_picture) = (HashMap::<String, String>::new(), None);
    while let Some(part) = parts.next_field().await.unwrap() {
        match (part.name().unwrap().to_owned(), part.file_name()) {
            (name, Some(_)) if name == "files" => {
                is_picture = Some(image::load_from_memory(&part.bytes().await.unwrap()).is_ok());
            }
            (name, _) => {
                let values = fields.entry(name).or_default();
                *values = format!("{values} {}", part.text().await.unwrap()).trim().into();
            }
        }
    }
    Ok((fields, is_picture.ok_or(StatusCode::UNPROCESSABLE_ENTITY)?))
}

async fn docling(headers: HeaderMap, parts: Multipart) -> Outcome {
    let (form, is_picture) = form_of(parts).await?;
    if headers.get("x-api-key").is_none_or(|key| key != KEY) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let field = |name: &str, default: &'static str| form.get(name).map_or(default, String::as_str);
    let is_valid = ["md", "json", "html", "text"].contains(&field("to_formats", "md"))
        && ["placeholder", "embedded"].contains(&field("image_export_mode", "placeholder"))
        && field("include_images", "true").parse::<bool>().is_ok()
        && field("target_type", "inbody") == "inbody";
    if !is_valid {
        return Err(StatusCode::UNPROCESSABLE_ENTITY);
    }
    // Its OCR fails on a language that it does not know.
    let succeeds = is_picture && ["en", "ch_sim en"].contains(&field("ocr_lang", "en"));
    let document = (succeeds && field("to_formats", "md") == "json").then(docling_document);
    let status = if succeeds { "success" } else { "failure" };
    Ok(Json(json!({ "status": status, "errors": [], "document": { "json_content": document } })))
}

/// A page of 500 by 1,000.
fn docling_document() -> Value {
    let to = |targets: &[&str]| {
        json!(Vec::from_iter(targets.iter().map(|one| json!({ "$ref": format!("#/{one}") }))))
    };
    let at = |top: u32, bottom: u32| {
        let bbox = json!({ "l": 50, "t": 1000 - top, "r": 450, "b": 1000 - bottom, "coord_origin": "BOTTOMLEFT" });
        json!([{ "page_no": 1, "bbox": bbox, "charspan": [0, 0] }])
    };
    let texts = [
        ("page_header", "Form HB-7, page 1", "", 20),
        ("section_header", "Notice", "", 60),
        ("text", "The lift is closed on Friday.", "", 100),
        ("list_item", "Take the stairs (2~3 minutes).", "1. ", 140),
        ("caption", CAPTION, "", 810),
    ];
    let texts = texts.iter().enumerate().map(|(index, (label, words, marker, top))| {
        json!({ "self_ref": format!("#/texts/{index}"), "label": label, "level": 1, "children": [],
            "text": words, "orig": format!("{marker}{words}"), "prov": at(*top, top + 20) })
    });
    let cells = [
        (0, 0, 1, "Part"),
        (0, 1, 1, "Price"),
        (1, 0, 1, "Cable"),
        (1, 1, 2, "480"),
        (2, 0, 1, "Door"),
    ];
    let cells = cells.map(|(row, column, rows, words): (u32, u32, u32, &str)| {
        let (left, top) = (50 + 200 * column, 200 + 50 * row);
        json!({ "text": words, "bbox": { "l": left, "t": top, "r": left + 200, "b": top + 50, "coord_origin": "TOPLEFT" },
            "start_row_offset_idx": row, "end_row_offset_idx": row + rows,
            "start_col_offset_idx": column, "end_col_offset_idx": column + 1 })
    });
    json!({
        "body": { "self_ref": "#/body", "children": to(&["texts/0", "texts/1", "texts/2", "groups/0", "tables/0", "pictures/0"]) },
        "groups": [{ "self_ref": "#/groups/0", "label": "list", "children": to(&["texts/3"]) }],
        "texts": texts.collect::<Vec<_>>(),
        "tables": [{ "self_ref": "#/tables/0", "label": "table", "prov": at(200, 350), "data": { "table_cells": cells } }],
        "pictures": [{ "self_ref": "#/pictures/0", "label": "picture", "prov": at(500, 800),
            "children": to(&["texts/4"]), "captions": to(&["texts/4"]) }],
        "pages": { "1": { "page_no": 1, "size": { "width": 500, "height": 1000 } } },
    })
}

async fn mineru(parts: Multipart) -> Outcome {
    let (form, is_picture) = form_of(parts).await?;
    if !is_picture
        || form.get("backend").is_some_and(|name| name != "pipeline" && name != "hybrid-engine")
    {
        return Err(StatusCode::BAD_REQUEST);
    }
    let at = |top: u32, bottom: u32| json!([100, top, 900, bottom]);
    let table = "<table><tr><td>Part</td><td>Price</td></tr><tr><td>Cable</td><td rowspan=2>480</td></tr><tr><td>Door</td></tr></table>";
    let list = json!([
        { "type": "header", "text": "Form HB-7, page 1", "bbox": at(20, 40) },
        { "type": "text", "text": "Notice", "text_level": 1, "bbox": at(60, 80) },
        { "type": "text", "text": "The lift is closed on Friday.", "bbox": at(100, 120) },
        { "type": "list", "list_items": ["1. Take the stairs (2\\~3 minutes)."], "bbox": at(140, 160) },
        { "type": "table", "table_body": table, "table_caption": [], "table_footnote": [], "bbox": at(200, 350) },
        { "type": "image", "img_path": "images/a.jpg", "image_caption": [CAPTION], "image_footnote": [], "bbox": at(500, 800) },
        { "type": "page_number", "text": "1", "bbox": at(950, 970) },
    ]);
    let mut parsed = json!({});
    if form.get("return_content_list").is_some_and(|wanted| wanted == "true") {
        parsed["content_list"] = json!(list.to_string());
    }
    Ok(Json(json!({ "status": "completed", "version": "3.4.4", "results": { "page": parsed } })))
}

/// A service whose `ocr` is the double of this kind.
async fn serve(kind: &str, more_settings: &str) -> Server {
    let router =
        Router::new().route("/v1/convert/file", post(docling)).route("/file_parse", post(mineru));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    Server::with(&format!("ocr = '{kind}'\nocr_url = '{url}'\n{more_settings}"), &[]).await
}

/// Returns the rectangle of a table's last row.
async fn reads_a_scan(server: &Server) -> [f64; 4] {
    let base = server.english().await;
    let scan = "q 612 0 0 792 0 0 cm /Im Do Q".to_owned();
    let pages = [lines_at(600, &["This book tells of the house."]), scan];
    let document = base.upload("scan.pdf", files::drawn_pdf(&pages, "", Some(90))).await;
    assert_eq!((text(&document["status"]), &document["warnings"]), ("ready", &json!([])));
    let chunks = base.chunks("scan.pdf").await;
    let notice = list(&chunks).last().unwrap();
    assert_eq!((&notice["page"], &notice["heading"]), (&json!(2), &json!(["Notice"])));
    assert_eq!(
        text(&notice["text"]),
        "The lift is closed on Friday.\n1. Take the stairs (2~3 minutes).\n\n\
        Part | Price\nCable | 480\nDoor | 480\n\nFigure 1: The lift"
    );
    assert!(each(&chunks, "text").contains(&"Form HB-7, page 1"), "{chunks}");

    assert_eq!(notice["figures"][0]["caption"], CAPTION);
    let id = text(&notice["figures"][0]["id"]);
    let figure =
        image_at(server, &format!("{}/figures/{id}", base.document_path("scan.pdf"))).await;
    let shape = f64::from(figure.width()) / f64::from(figure.height());
    assert!((shape - (0.8 * 612.0) / (0.3 * 792.0)).abs() < 0.02, "{shape}");
    let closed = base.ask("When is the lift closed?").await["citations"][0]["boxes"].take();
    assert_eq!(closed, json!([{ "page": 2, "rect": [0.1, 0.1, 0.9, 0.12] }]));
    let door = base.ask("What is the price of a door?").await;
    rect(list(&door["citations"][0]["boxes"]).last().unwrap())
}

#[tokio::test]
async fn docling_reads_a_scan_with_its_boxes_table_and_figure() {
    let settings = format!("ocr_api_key = '{KEY}'\nocr_options.ocr_lang = ['ch_sim', 'en']");
    assert_eq!(reads_a_scan(&serve("docling", &settings).await).await, [0.1, 0.3, 0.5, 0.35]);
}

#[tokio::test]
async fn mineru_reads_a_scan_with_its_boxes_table_and_figure() {
    assert_eq!(reads_a_scan(&serve("mineru", "").await).await, [0.1, 0.2, 0.9, 0.35]);
}

#[tokio::test]
async fn a_server_that_refuses_or_fails_is_named_in_the_documents_error() {
    let unknown_language = format!("ocr_api_key = '{KEY}'\nocr_options.ocr_lang = 'xx'");
    for (kind, settings, words) in [
        ("docling", "", "the Docling server answered 401 Unauthorized; check its key"),
        ("docling", &unknown_language, "the Docling server did not read a page"),
        ("mineru", "ocr_options.backend = 'other'", "the MinerU server answered 400"),
    ] {
        let server = serve(kind, settings).await;
        let error = server.english().await.upload("scan.png", files::png()).await["error"].take();
        assert_eq!(error["code"], "model_unavailable");
        assert!(text(&error["message"]).contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_server_needs_its_address() {
    let mut command = crate::support::lorebase();
    command.env("LOREBASE_OCR", "mineru");
    assert!(run(command, &["extract", "any.png"]).await.unwrap_err().contains("`ocr_url`"));
}
