//! Boxes, pages as images, figures, and the servers that read scans.

mod boxes;
mod figures;
mod layout_servers;
mod pages;

use image::{DynamicImage, GenericImageView};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Base, Reply, Server, files, list, text};

/// Operators that set lines of 11 points one under the other, the first with its baseline at `y`.
fn lines_at(y: u32, lines: &[&str]) -> String {
    let shown: String = lines.iter().map(|line| format!("({line}) Tj T* ")).collect();
    format!("BT /F1 11 Tf 14 TL 72 {y} Td {shown}ET\n")
}

/// What a route serves, which must be the kind of image that it says.
async fn image_at(server: &Server, path: &str) -> DynamicImage {
    let response = server.request(Method::GET, path).send().await.unwrap();
    let (status, headers) = (response.status(), response.headers().clone());
    let bytes = response.bytes().await.unwrap();
    assert_eq!(status, 200, "{}", String::from_utf8_lossy(&bytes));
    assert_eq!(headers["x-content-type-options"], "nosniff");
    assert_eq!(headers["content-type"], image::guess_format(&bytes).unwrap().to_mime_type());
    image::load_from_memory(&bytes).unwrap()
}

fn rect(of: &Value) -> [f64; 4] {
    serde_json::from_value(of["rect"].clone()).unwrap()
}

/// The brightness at the middle of a picture.
fn shade(picture: &DynamicImage) -> u8 {
    picture.get_pixel(picture.width() / 2, picture.height() / 2).0[0]
}
