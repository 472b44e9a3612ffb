//! What a search finds, and in what order.

use serde_json::{Value, json};

use crate::support::{Server, each, list, text};

#[tokio::test]
async fn an_identifier_ranks_its_own_chunk_first_among_a_thousand_siblings() {
    let server = Server::start().await;
    let base = server.english().await;
    let part =
        |n| json!({ "id": format!("part{n}"), "text": format!("Part PPR-{n} is a pipe fitting.") });
    base.add((8500..9500).map(part).collect()).await;
    base.add_texts(&[
        (
            "setting",
            "The client reads max_retry_count once, at its start, along with many other values.",
        ),
        ("prose", "The max retry and the count of each retry: count every retry up to the max."),
        ("v1.2.3", "Release v1.2.3 mends the export."),
        ("v1.2.30", "Release v1.2.30 mends the export."),
        ("v1.3.2", "Release v1.3.2 mends the export."),
    ])
    .await;
    for (query, expected) in [
        ("PPR-9087", "part9087"),
        ("9087", "part9087"),
        ("ｐｐｒ９０８７", "part9087"),
        ("What kind of fitting is PPR-9087?", "part9087"),
        ("max_retry_count", "setting"),
        ("v1.2.3", "v1.2.3"),
        ("what does 1.2.3 mend", "v1.2.3"),
    ] {
        for rerank in [true, false] {
            assert_eq!(
                base.found(json!({ "query": query, "rerank": rerank })).await[0],
                expected,
                "{query}"
            );
        }
    }
}

#[tokio::test]
async fn a_quoted_phrase_ranks_its_exact_match_first() {
    let server = Server::start().await;
    let base = server.english().await;
    let rival =
        |n| json!({ "text": format!("Water under pressure, and pressured waters, in tank {n}.") });
    base.add((0..150).map(rival).collect()).await;
    let exact = "The long minutes of the garden club mention tulips, fences, dues and, once, pressure water.";
    base.add_texts(&[("exact", exact)]).await;
    assert_ne!(base.found(json!({ "query": "pressure water" })).await[0], "exact");
    for query in ["\"pressure water\"", "“Pressure Water”"] {
        assert_eq!(base.found(json!({ "query": query })).await[0], "exact");
    }
}

#[tokio::test]
async fn chinese_matches_in_any_script_width_or_segmentation() {
    let server = Server::start().await;
    let base = server.base("default");
    base.add_texts(&[
        ("coined", "新款鲲岚泵的噪音很低。"),
        ("mixed", "路由器支持WiFi6和蓝牙。"),
        ("traditional", "軟體授權每年續約一次。"),
        ("simplified", "发票在月底寄出。"),
        ("cat", "办公室里有一只橘猫。"),
    ])
    .await;
    for (query, expected) in [
        ("鲲岚", "coined"),
        ("ＷＩＦＩ６", "mixed"),
        ("授权续约", "traditional"),
        ("發票", "simplified"),
        ("猫", "cat"),
    ] {
        assert_eq!(
            base.found(json!({ "query": query, "mode": "keyword", "rerank": false })).await,
            [expected]
        );
    }
    assert_eq!(base.found(json!({ "query": "When are invoices mailed?" })).await[0], "simplified");
}

#[tokio::test]
async fn a_base_has_its_own_synonyms_and_dictionary() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[
        ("leave", "Annual leave lasts five weeks."),
        ("product", "The Blue River plan is sold by the month to larger firms."),
        ("scenery", "A blue, blue sky, a river."),
    ])
    .await;
    let by_keyword = async |query| {
        base.found(json!({ "query": query, "mode": "keyword", "rerank": false })).await
    };
    assert!(by_keyword("PTO").await.is_empty());
    assert_eq!(by_keyword("blue river").await[0], "scenery");
    base.patch(json!({ "synonyms": [["pto", "annual leave"]], "dictionary": ["Blue River"] }))
        .await;
    assert_eq!(by_keyword("PTO").await, ["leave"]);
    assert_eq!(by_keyword("blue river").await[0], "product");
}

#[tokio::test]
async fn copies_are_one_hit_and_near_copies_are_not() {
    let server = Server::start().await;
    let base = server.english().await;
    let copy = |n| json!({ "id": format!("copy{n}"), "text": "Refunds are paid within 14 days.", "metadata": { "n": n } });
    base.add((0..120).map(copy).collect()).await;
    base.add_texts(&[
        ("spaced", "REFUNDS are  paid within 14 days."),
        ("number", "Refunds are paid within 15 days."),
        ("decimal", "Refunds are paid within 1.4 days."),
        ("negation", "Refunds are not paid within 14 days."),
    ])
    .await;
    let hits = base.search(json!({ "query": "Refunds are paid within 14 days." })).await;
    let mut copies: Vec<_> = list(&hits).iter().map(|hit| list(&hit["also_in"]).len()).collect();
    copies.sort_unstable();
    assert_eq!(copies, [0, 0, 0, 100]);
    let hits = base
        .search(json!({ "query": "refunds", "filter": { "key": "n", "type": "lt", "value": 2 } }))
        .await;
    assert_eq!(list(&hits).len(), 1);
    let mut holders = [text(&hits[0]["document_id"]), text(&hits[0]["also_in"][0])];
    holders.sort_unstable();
    assert_eq!((holders, list(&hits[0]["also_in"]).len()), (["copy0", "copy1"], 1));
}

#[tokio::test]
async fn filters_and_caps_reach_past_a_crowd_of_better_matches() {
    let server = Server::start().await;
    let base =
        server.create(json!({ "name": "b", "profile": "english", "chunk_tokens": 32 })).await;
    let crowd: String =
        (0..130).map(|n| format!("# Pump {n}\n\nThe pump, pump {n}, pumps.\n\n")).collect();
    let metadata = json!({ "due": "2026-03-01T08:00:00+08:00", "tags": ["old", "spare"] });
    let rare = json!({ "id": "rare", "text": "A shed with rakes, seeds and one pump.", "metadata": metadata });
    base.add(json!([{ "id": "crowd", "text": crowd }, rare])).await;
    assert!(base.document("crowd").await["chunks"].as_u64() > Some(100));
    for mode in ["keyword", "vector", "hybrid"] {
        for filter in [
            json!({ "key": "due", "type": "lte", "value": "2026-03-01T00:00:00Z" }),
            json!({ "key": "tags", "type": "in", "value": ["spare"] }),
            json!({ "key": "document_id", "type": "ne", "value": "crowd" }),
        ] {
            assert_eq!(
                base.found(json!({ "query": "pump", "mode": mode, "filter": filter })).await,
                ["rare"]
            );
        }
        assert_eq!(
            base.found(json!({ "query": "pump", "mode": mode, "per_document": 1 })).await,
            ["crowd", "rare"]
        );
    }
}

#[tokio::test]
async fn min_score_applies_to_the_score_that_is_shown() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add(
        (0..30)
            .map(|n| json!({ "text": format!("Train {n} leaves platform {} at noon.", n % 7) }))
            .collect(),
    )
    .await;
    let scores = |hits: Value| {
        list(&hits).iter().map(|hit| hit["score"].as_f64().unwrap()).collect::<Vec<_>>()
    };
    for rerank in [true, false] {
        let request = |min_score: f64| json!({ "query": "When does train 3 leave?", "top_k": 30, "rerank": rerank, "min_score": min_score });
        let all = scores(base.search(request(0.0)).await);
        assert!(
            all.len() == 30
                && all.is_sorted_by(|one, next| one >= next)
                && all[0] <= 1.0
                && all[29] >= 0.0,
            "{all:?}"
        );
        assert_eq!(scores(base.search(request(all[3])).await), all[..4]);
    }
}

#[tokio::test]
async fn the_reranker_reads_all_short_passages_and_of_long_ones_the_best_of_each_recall() {
    let server = Server::start().await;
    for (name, repeats, scored) in [("short", 1, 10..=10), ("long", 20, 4..=7)] {
        let base = server.create(json!({ "name": name, "profile": "english" })).await;
        let note = |n| json!({ "text": format!("Train {n} leaves from the north platform at noon. ").repeat(repeats) });
        base.add((0..10).map(note).collect()).await;
        let hits =
            base.search(json!({ "query": "When do the trains leave?", "explain": true })).await;
        let is_read = |hit: &&Value| hit["explain"]["rerank"].is_number();
        let read: Vec<_> = list(&hits).iter().take_while(is_read).collect();
        assert!(scored.contains(&read.len()) && list(&hits).len() == 10, "{hits}");
        for recall in ["keyword", "vector"] {
            assert!(read.iter().any(|hit| hit["explain"][recall]["rank"] == 1), "{hits}");
        }
    }
}

#[tokio::test]
async fn overlapping_chunks_do_not_repeat_their_text() {
    let server = Server::start().await;
    let base = server
        .create(
            json!({ "name": "b", "profile": "english", "chunk_tokens": 40, "chunk_overlap": 20 }),
        )
        .await;
    let sentences: Vec<_> = (0..12).map(|n| format!("Valve {n} is checked on Monday.")).collect();
    base.add_texts(&[("valves", &sentences.join(" "))]).await;
    let times = |texts: Vec<&str>, sentence: &str| texts.concat().matches(sentence).count();
    let (chunks, hits) = (
        base.chunks("valves").await,
        base.search(json!({ "query": "valve checks", "top_k": 50 })).await,
    );
    assert!(sentences.iter().any(|sentence| times(each(&chunks, "text"), sentence) > 1));
    assert!(sentences.iter().all(|sentence| times(each(&hits, "text"), sentence) == 1), "{hits}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_stays_flat_over_many_searches_in_a_small_base_and_a_large_one() {
    let mut server = Server::start().await;
    let mut heaps = Vec::new();
    server.english().await;
    for copies in [10, 4_000] {
        // One text, so that it is embedded once; 4,000 copies are 4 MB of text and 6 MB of vectors.
        let copy = json!({ "text": "The pump is serviced in spring. ".repeat(30) });
        server.base("english").add(std::iter::repeat_n(copy, copies).collect()).await;
        server.restart().await;
        let heap_kb = || {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
            status
                .split("RssAnon:")
                .nth(1)
                .unwrap()
                .split_whitespace()
                .next()
                .unwrap()
                .parse::<i64>()
                .unwrap()
        };
        let search = async |times| {
            for _ in 0..times {
                assert_eq!(
                    server
                        .base("english")
                        .found(json!({ "query": "pump", "top_k": 1, "rerank": false }))
                        .await
                        .len(),
                    1
                );
            }
        };
        search(100).await;
        let warm = heap_kb();
        search(500).await;
        heaps.push(heap_kb() - warm);
    }
    assert!(heaps.iter().all(|growth_kb| *growth_kb < 8_000), "{heaps:?}");
}

#[tokio::test]
async fn the_chunks_of_a_document_just_deleted_crowd_out_nothing() {
    let server = Server::start().await;
    let base = server.english().await;
    base.add_texts(&[
        ("crowd", &"# A\n\nPump.\n\n# B\n\nPump.\n\n".repeat(1_400)),
        ("rare", "A shed with rakes and one pump."),
    ])
    .await;
    assert!(base.document("crowd").await["chunks"].as_u64() > Some(2_500));
    base.delete("crowd").await;
    assert_eq!(base.found(json!({ "query": "pump" })).await, ["rare"]);
}

#[tokio::test]
async fn documents_behind_thousands_of_better_chunks_are_still_found() {
    let embedder = crate::support::word_counter().await;
    let server = Server::with(&crate::support::profile(&embedder), &[]).await;
    let base = server.create(json!({ "name": "kb", "profile": "own" })).await;
    let sections = |words: &dyn Fn(usize) -> String| {
        (0..2_700).map(|n| format!("# Pump\n\n{}\n\n", words(n))).collect::<String>()
    };
    let others = (0..5).map(|n| {
        let text = format!(
            "A pump stands in hall {n}, among many other machines that nobody has asked about."
        );
        json!({ "id": format!("other-{n}"), "text": text })
    });
    base.add(others.collect()).await;
    let count = async |per_document: Option<usize>, mode: &str| {
        let found = base
            .found(json!({ "query": "pump", "mode": mode, "per_document": per_document }))
            .await;
        (found.iter().filter(|id| *id == "large").count(), found.len())
    };

    base.add_texts(&[("large", &sections(&|n| format!("pump pump {n}")))]).await;
    for mode in ["keyword", "vector", "hybrid"] {
        assert_eq!(
            [count(Some(1), mode).await, count(Some(3), mode).await],
            [(1, 6), (3, 8)],
            "{mode}"
        );
    }
    base.add_texts(&[("large", &sections(&|_| "pump pump".into()))]).await;
    for mode in ["keyword", "vector", "hybrid"] {
        assert_eq!(
            [count(Some(3), mode).await, count(None, mode).await],
            [(1, 6); 2],
            "{mode}, with copies"
        );
    }
}
