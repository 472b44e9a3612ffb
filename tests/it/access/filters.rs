//! A key's filter holds on every route.

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::{Caller, guarded_server, team};
use crate::support::{Reply, Server, each, files, list, text};

const SHARED: &str = "Visitors park on level two.";

/// A base `docs` of two teams, its administrator, and a write key for the team `a`.
async fn two_teams(server: &Server) -> (Caller<'_>, Caller<'_>) {
    let admin = Caller::admin(server);
    admin.create_base("docs").await;
    let documents = json!([
        { "id": "b-copy", "text": SHARED, "metadata": { "team": "b" } },
        { "id": "a-parking", "text": SHARED, "metadata": { "team": "a" } },
        { "id": "b-vault", "text": "The vault opens with the word marzipan.", "metadata": { "team": "b" } },
        { "id": "a-copy", "text": SHARED, "metadata": { "team": "a" } },
        { "id": "untagged", "text": "The vault is in the cellar." },
    ]);
    admin.add("docs", documents).await;
    let member = admin.grant(json!({ "level": "write", "filter": team("a") })).await;
    (admin, member)
}

fn note(id: &str, team: &str) -> Value {
    json!({ "id": id, "text": "Lunch is at noon.", "metadata": { "team": team } })
}

#[tokio::test]
async fn hidden_documents_are_missing_from_lists_counts_hits_and_answers() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let first = member.get("docs/documents?limit=1").await.expect(200);
    assert_eq!(each(&first["documents"], "id"), ["a-parking"]);
    let path = format!("docs/documents?limit=1&cursor={}", text(&first["next_cursor"]));
    let second = member.get(&path).await.expect(200);
    assert_eq!(each(&second["documents"], "id"), ["a-copy"]);
    assert!(second["next_cursor"].is_null());
    assert_eq!(member.listed("docs/documents?title=copy").await, ["a-copy"]);
    let base = member.get("docs").await.expect(200);
    assert_eq!((&base["chunks"], &base["documents"]["ready"]), (&json!(2), &json!(2)));

    let wider = json!({ "type": "or", "filters": [team("a"), team("b")] });
    let request =
        json!({ "query": "vault marzipan cellar visitors", "filter": wider, "explain": true });
    let reply = member.post("docs/search", request).await.expect(200);
    let [hit] = list(&reply["results"]) else { panic!("{reply}") };
    let mut holders = [hit["document_id"].clone(), hit["also_in"][0].clone()];
    holders.sort_by_key(Value::to_string);
    assert_eq!((holders, list(&hit["also_in"]).len()), ([json!("a-copy"), json!("a-parking")], 1));
    // Two hidden documents match better, and take no rank.
    assert!(hit["explain"]["keyword"]["rank"].as_u64().unwrap() <= 2, "{hit}");

    let question = json!({ "question": "Which word opens the vault?" });
    assert!(
        admin.post("docs/ask", question.clone()).await.expect(200).to_string().contains("marzipan")
    );
    assert!(!member.post("docs/ask", question).await.expect(200).to_string().contains("marzipan"));
}

#[tokio::test]
async fn a_hidden_document_gets_the_same_replies_as_a_deleted_one() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let replies = async || {
        let search = json!({ "query": "vault", "expect": "b-vault", "rerank": false });
        let path = "docs/documents/b-vault";
        [
            member.get(path).await.expect(404),
            member.get(&format!("{path}/chunks")).await.expect(404),
            member.get(&format!("{path}/file")).await.expect(404),
            member.patch(path, json!({ "metadata": { "team": "a" } })).await.expect(404),
            member.post(&format!("{path}/retry"), json!({})).await.expect(404),
            member.delete(path).await.expect(404),
            member.post("docs/search", search).await.expect(200)["expected"].take(),
        ]
    };
    let while_hidden = replies().await;
    admin.delete("docs/documents/b-vault").await.expect(204);
    assert_eq!(while_hidden, replies().await);
}

#[tokio::test]
async fn writes_neither_touch_hidden_documents_nor_leave_the_filter() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let before = admin.get("docs/documents").await.expect(200);
    for refused in
        [note("b-vault", "a"), note("a-parking", "b"), note("new", "b"), json!({ "text": "Bare." })]
    {
        member
            .try_add("docs", json!([note("fine", "a"), refused]))
            .await
            .expect_problem(403, "forbidden");
    }
    for metadata in [json!({ "team": "b" }), json!({})] {
        let edit = json!({ "title": "Moved", "metadata": metadata });
        member.patch("docs/documents/a-parking", edit).await.expect_problem(403, "forbidden");
    }
    assert_eq!(
        member.post("docs/delete", json!({ "filter": team("b") })).await.expect(200)["deleted"],
        0
    );
    assert_eq!(admin.get("docs/documents").await.expect(200), before);

    member.add("docs", json!([note("a-parking", "a"), note("new", "a")])).await;
    member
        .patch("docs/documents/new", json!({ "metadata": { "team": "a", "year": 2026 } }))
        .await
        .expect(200);
    let everything = json!({ "filter": { "key": "team", "type": "ne", "value": "none" } });
    assert_eq!(member.post("docs/delete", everything).await.expect(200)["deleted"], 3);
    assert_eq!(admin.listed("docs/documents").await, ["b-copy", "b-vault", "untagged"]);
}

#[tokio::test]
async fn a_failed_replacement_hands_neither_version_to_the_other_team() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let blank =
        |id: &str, team: &str| json!({ "id": id, "text": " ", "metadata": { "team": team } });
    let failed = admin
        .try_add("docs", json!([blank("b-vault", "a"), blank("a-parking", "b")]))
        .await
        .expect(200);
    assert_eq!(each(&failed["documents"], "status"), ["failed", "failed"]);
    for id in ["b-vault", "a-parking"] {
        for route in ["", "/chunks", "/file"] {
            member.get(&format!("docs/documents/{id}{route}")).await.expect(404);
        }
        member
            .patch(&format!("docs/documents/{id}"), json!({ "metadata": { "team": "a" } }))
            .await
            .expect(404);
        member.try_add("docs", json!([note(id, "a")])).await.expect(403);
    }
    assert_eq!(member.listed("docs/documents").await, ["a-copy"]);
    assert_eq!(member.post("docs/retry", json!({})).await.expect(202)["retried"], 0);
    let found = member.post("docs/search", json!({ "query": "marzipan", "mode": "keyword" })).await;
    assert_eq!(found.expect(200)["results"], json!([]));
}

#[tokio::test]
async fn an_archive_is_no_way_to_its_hidden_members() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let upload = || {
        let zip = files::zip(&[("one.txt", b"Lunch is at noon."), ("two.txt", b"Tea is at five.")]);
        let form = Form::new()
            .text("metadata", r#"{"team": "a"}"#)
            .part("file", Part::bytes(zip).file_name("all.zip"));
        Reply::to(
            member.request(Method::POST, "docs/documents?wait=true&replace=true").multipart(form),
        )
    };
    upload().await.expect(200);
    let hidden = "docs/documents/all.zip%2Ftwo.txt";
    admin.patch(hidden, json!({ "metadata": { "team": "b" } })).await.expect(200);

    upload().await.expect_problem(403, "forbidden");
    member
        .patch("docs/documents/all.zip", json!({ "metadata": { "team": "a" } }))
        .await
        .expect(403);
    member.delete("docs/documents/all.zip").await.expect(403);
    member.post("docs/delete", json!({ "filter": team("a") })).await.expect(200);
    assert_eq!(member.listed("docs/documents").await, ["all.zip"]);
    assert_eq!(admin.get(hidden).await.expect(200)["metadata"]["team"], "b");
}

#[tokio::test]
async fn labelled_questions_on_hidden_documents_are_hidden_too() {
    let server = guarded_server().await;
    let (admin, member) = two_teams(&server).await;
    let question = |id: &str, relevant: &[&str]| json!({ "id": id, "question": "Where is the vault?", "relevant": relevant });
    for new in [
        question("hidden", &["b-vault"]),
        question("mixed", &["a-copy", "b-vault"]),
        question("open", &["a-copy", "a-parking"]),
        question("gone", &["deleted"]),
    ] {
        admin.post("docs/questions", new).await.expect(200);
    }
    assert_eq!(each(&member.get("docs/questions").await.expect(200)["questions"], "id"), ["open"]);
    // Hidden documents answer this question better, so they would come first and lower the score.
    let evaluation = member.post("docs/evaluate", json!({})).await.expect(200);
    assert_eq!((&evaluation["questions"], &evaluation["worst"]), (&json!(1), &json!([])));
    member.post("docs/questions", question("hidden", &["a-copy"])).await.expect(403);
    member.delete("docs/questions").await.expect(403);
}

#[tokio::test]
async fn a_keys_filter_reads_only_what_was_given_and_a_missing_key_never_passes() {
    let server = guarded_server().await;
    let admin = Caller::admin(&server);
    admin.create_base("docs").await;
    let upload = async |name: &'static str, front_matter: &str, given: Option<&'static str>| {
        let form = given.into_iter().fold(Form::new(), |form, given| form.text("metadata", given));
        let file =
            Part::text(format!("---\n{front_matter}\n---\nThe vault of {name}.")).file_name(name);
        let request = admin.request(Method::POST, "docs/documents?wait=true&replace=true");
        Reply::to(request.multipart(form.part("file", file))).await.expect(200)
    };
    upload("ops.md", "team: hr", Some(r#"{"team": "ops", "level": 1}"#)).await;
    upload("claims.md", "team: ops\nlevel: 1", None).await;
    upload("untagged.md", "kind: note", None).await;
    upload("hr.md", "kind: note", Some(r#"{"team": "hr"}"#)).await;
    upload("hr.md", "team: ops", None).await;

    for filter in [
        team("ops"),
        json!({ "key": "team", "type": "ne", "value": "hr" }),
        json!({ "key": "team", "type": "nin", "value": ["hr"] }),
        json!({ "type": "or", "filters": [{ "key": "level", "type": "lte", "value": 1 }, team("none")] }),
    ] {
        let reader = admin.grant(json!({ "level": "read", "filter": filter })).await;
        assert_eq!(reader.listed("docs/documents").await, ["ops.md"], "{filter}");
        for mode in ["keyword", "vector"] {
            let search =
                json!({ "query": "vault of claims hr untagged", "mode": mode, "explain": true });
            let hits = reader.post("docs/search", search).await.expect(200)["results"].take();
            assert_eq!(each(&hits, "document_id"), ["ops.md"], "{filter}");
            assert_eq!(
                hits[0]["explain"][mode]["rank"], 1,
                "the index itself leaves the others out"
            );
        }
        // A request's own filter reads all of the metadata.
        let found = admin
            .post("docs/search", json!({ "query": "vault", "filter": filter }))
            .await
            .expect(200);
        assert!(each(&found["results"], "document_id").contains(&"claims.md"), "{filter}");
    }
}
