//! Pages as images.

use super::*;

/// Each page is filled with a lighter grey than the one before.
fn greys(pages: u32) -> Vec<u8> {
    let page = |number| format!("0.{number} g 0 0 612 500 re f 0 g {}", lines_at(600, &["Grey."]));
    files::drawn_pdf(&(1..=pages).map(page).collect::<Vec<_>>(), "", None)
}

#[tokio::test]
async fn a_pdf_or_a_picture_is_drawn_at_the_width_asked_for() {
    let server = Server::with("ocr = 'off'", &[]).await;
    let base = server.english().await;
    base.upload("greys.pdf", greys(4)).await;
    let pages = format!("{}/pages", base.document_path("greys.pdf"));
    let second = image_at(&server, &format!("{pages}/2")).await;
    assert_eq!((second.width() / 10, shade(&second)), (139, 51));
    let fourth = image_at(&server, &format!("{pages}/4?width=306")).await;
    assert_eq!((fourth.dimensions(), shade(&fourth)), ((306, 396), 102));

    // It has failed for want of OCR, and can still be looked at.
    base.upload("scan.png", files::png()).await;
    let scan = format!("{}/pages/1", base.document_path("scan.png"));
    assert_eq!(image_at(&server, &scan).await.dimensions(), (600, 400));
    assert_eq!(image_at(&server, &format!("{scan}?width=300")).await.dimensions(), (300, 200));
}

#[tokio::test]
async fn a_cached_page_holds_until_its_document_is_replaced_or_deleted() {
    let server = Server::start().await;
    let base = server.english().await;
    base.upload("greys.pdf", greys(1)).await;
    let path = format!("{}/pages/1", base.document_path("greys.pdf"));
    let headers = server.get(&path).await.headers;
    assert_eq!(headers["cache-control"], "private, no-cache");
    let again = async |query: &str| {
        let request = server.request(Method::GET, &format!("{path}{query}"));
        Reply::to(request.header("if-none-match", &headers["etag"])).await.status
    };
    assert_eq!((again("").await, again("?width=200").await), (304, 200));
    base.upload("greys.pdf", greys(2)).await;
    assert_eq!((again("").await, again("?version=1").await), (200, 404));
    base.delete("greys.pdf").await;
    assert_eq!(again("").await, 404);
}

#[tokio::test]
async fn a_page_that_cannot_be_drawn_says_why() {
    let server = Server::with("ocr = 'off'\nlimits.megapixels = 0", &[]).await;
    let base = server.english().await;
    let locked = include_bytes!("../../files/locked.pdf");
    base.upload("greys.pdf", greys(2)).await;
    base.upload("locked.pdf", locked).await;
    base.upload("broken.pdf", "%PDF-1.4\n").await;
    base.upload("scan.png", files::png()).await;
    base.upload("notes.md", "Otters hold hands.").await;
    base.add_texts(&[("posted", "Otters hold hands.")]).await;
    for (page, status, code, words) in [
        ("greys.pdf/pages/3", 404, "page_not_found", "1 to 2"),
        ("greys.pdf/pages/0", 404, "page_not_found", "1 to 2"),
        ("greys.pdf/pages/1?width=9000", 400, "invalid_request", "width"),
        ("greys.pdf/pages/first", 400, "invalid_request", "number"),
        ("locked.pdf/pages/1", 422, "unreadable_document", "encrypted"),
        ("broken.pdf/pages/1", 422, "unreadable_document", "damaged"),
        ("scan.png/pages/1", 422, "unreadable_document", "limits.megapixels"),
        ("notes.md/pages/1", 422, "no_pages", "PDF"),
        ("posted/pages/1", 422, "no_pages", "PDF"),
        ("missing/pages/1", 404, "document_not_found", "missing"),
    ] {
        let reply = server.get(&format!("{}/documents/{page}", base.path)).await;
        let detail = reply.expect_problem(status, code);
        assert!(detail.contains(words), "{page}: {detail}");
    }
}
