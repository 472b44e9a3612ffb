//! Documents and chunks as JSON Lines.

use super::*;
use crate::support::files;

#[tokio::test]
async fn an_export_holds_each_document_with_its_text_and_each_chunk_with_its_place() {
    let embedder = word_counter().await;
    let server = serve(&embedder).await;
    let base = create(&server, "notes").await;
    let export = async |query: &str| {
        json_lines(&download(&server, &format!("{}/export{query}", base.path)).await)
    };
    assert_eq!(export("").await, [] as [Value; 0]);

    let posted = "# 菜单\n\nSoup \"of the day\".\u{2028}";
    base.add(json!([{ "id": "menu", "text": posted, "metadata": { "team": "kitchen" } }])).await;
    base.upload("two.pdf", files::pdf(&["The first page.".into(), "The second page.".into()]))
        .await;
    base.upload("prices.csv", "item,price\nsoup,4\n").await;
    base.upload("unreadable.bin", [0, 159, 146, 150, 0, 1, 2]).await;
    // More than a page.
    base.add(
        (0..110)
            .map(|n| json!({ "id": format!("room-{n}"), "text": format!("Room {n}.") }))
            .collect(),
    )
    .await;

    let mut documents = export("?what=documents").await;
    let texts: Vec<_> = documents
        .iter_mut()
        .map(|line| line.as_object_mut().unwrap().remove("text").unwrap())
        .collect();
    assert_eq!(
        texts[..4],
        [
            json!(posted),
            json!("The first page.\nThe second page."),
            json!("item\tprice\nsoup\t4"),
            Value::Null
        ]
    );
    let listed = server.get(&format!("{}/documents?limit=1000", base.path)).await.expect(200);
    assert_eq!(documents, list(&listed["documents"]));

    let chunks = export("?what=chunks").await;
    assert_eq!(server.get(&base.path).await.expect(200)["chunks"], chunks.len());
    for query in ["day", "second page", "price"] {
        let mut hit = base.search(json!({ "query": query, "mode": "keyword" })).await[0].take();
        hit.as_object_mut().unwrap().retain(|field, _| {
            !["score", "also_in", "date", "edition", "in_force", "superseded_by", "curated"]
                .contains(&field.as_str())
        });
        assert!(chunks.contains(&hit), "{hit}");
    }
    server
        .get(&format!("{}/export?what=vectors", base.path))
        .await
        .expect_problem(400, "invalid_request");
    server.get("/api/v1/bases/missing/export").await.expect_problem(404, "base_not_found");
}
