//! Conversations that cite another base, and files that only look sound.

use super::*;

/// The base `early` cites the base `late`, which comes after it in a backup.
async fn with_a_far_citation(embedder: &Double) -> Server {
    let server = serve(embedder).await;
    let early = create(&server, "early").await;
    create(&server, "late").await.add_texts(&[("canteen", "The canteen opens at seven.")]).await;
    let ask = json!({ "question": "When does the canteen open?", "bases": ["late"], "conversation_id": "c" });
    assert_eq!(early.post("ask", ask).await.expect(200)["sources"][0]["base"], "late");
    server
}

async fn quotes_the_canteen(server: &Server, base: &str) -> bool {
    server.base(base).turns("c").await.to_string().contains("at seven")
}

#[tokio::test]
async fn a_citation_of_another_base_is_restored_and_still_goes_with_its_document() {
    let embedder = word_counter().await;
    let (from, to) = tokio::join!(with_a_far_citation(&embedder), serve(&embedder));
    restore(&to, &back_up(&from, &[]).await, &[]).await.unwrap();
    assert_eq!(to.base("early").turns("c").await, from.base("early").turns("c").await);
    to.base("late").delete("canteen").await;
    assert!(!quotes_the_canteen(&to, "early").await);
}

#[tokio::test]
async fn one_base_keeps_such_a_citation_only_where_its_document_is() {
    let embedder = word_counter().await;
    let (from, to) = tokio::join!(with_a_far_citation(&embedder), serve(&embedder));
    let file = back_up(&from, &["--base", "early"]).await;
    restore(&to, &file, &[]).await.unwrap();
    assert_eq!(to.base("early").turns("c").await[0]["question"], "When does the canteen open?");
    assert!(!quotes_the_canteen(&to, "early").await);

    restore(&from, &file, &["--as", "copy"]).await.unwrap();
    assert!(quotes_the_canteen(&from, "copy").await);
    from.base("late").delete("canteen").await;
    assert!(!quotes_the_canteen(&from, "copy").await);
}

#[tokio::test]
async fn verifying_refuses_what_a_restore_refuses_although_the_hash_is_right() {
    let embedder = word_counter().await;
    let (from, to) = tokio::join!(with_a_far_citation(&embedder), serve(&embedder));
    let sound = String::from_utf8(unpack(&download(&from, "/api/v1/backup").await)).unwrap();
    let first_row = |table: &str| {
        let pairs = sound.lines().zip(sound.lines().skip(1));
        let mut rows = pairs.filter(|(mark, row)| {
            mark.contains(&format!(r#""table":"{table}""#)) && row.starts_with('[')
        });
        format!("{}\n", rows.next().unwrap().1)
    };
    let [document, generation, chunk] = ["documents", "generations", "chunks"].map(first_row);
    let file = to.folder.path().join("changed.backup");
    for (before, after) in [
        (&*document, ""),
        (&generation, ""),
        (&chunk, &chunk.repeat(2)),
        (r#""ready""#, r#""done""#),
        (&chunk, &chunk.replace(r#""The canteen opens at seven.""#, "null")),
    ] {
        assert!(sound.contains(before), "{before}");
        std::fs::write(&file, resealed(&sound.replacen(before, after, 1))).unwrap();
        for flag in ["--verify", "--replace"] {
            let said = restore(&to, &file, &[flag]).await.unwrap_err();
            assert!(said.contains("the backup is damaged"), "{before} {flag}: {said}");
        }
    }
    std::fs::write(&file, resealed(&sound)).unwrap();
    restore(&to, &file, &["--verify"]).await.unwrap();
}
