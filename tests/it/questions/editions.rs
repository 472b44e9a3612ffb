//! Dates and editions: what is in force, what changed, and who may know of it.

use reqwest::Method;
use serde_json::{Value, json};

use super::{add_files, assert_refused, assert_says};
use crate::support::{Base, Server, each, list, text};

const OLD: &str = "Expense policy 2021.md";
const NEW: &str = "Expense policy 2023.md";
const MILEAGE: &str = "What is the mileage rate?";

fn policy(effective: &str, [rate, hotel]: [u32; 2], more: &str) -> String {
    format!(
        "# Expense policy\n\nEffective from {effective}.\n\n## Scope\n\nThis policy applies to all employees and contractors who travel on \
        behalf of the company, at home or abroad.\n\n## Cars\n\nThe mileage rate is {rate} cents a kilometre. Parking is paid against \
        a receipt.\n\n## Hotels\n\n| City | Limit |\n|---|---|\n| Oslo | {hotel} |\n| Porto | 90 |\n\n## Claims\n\nClaims are sent to \
        the finance team with the original receipts attached. {more}\n"
    )
}

async fn with_editions(server: &Server) -> Base<'_> {
    let base = server.base("default");
    // The later edition comes first, since the time of an upload says nothing.
    let (new, old) = (
        policy("1 July 2023", [42, 180], "Alcohol is never repaid."),
        policy("1 January 2021", [30, 150], "Cash advances need a signature."),
    );
    add_files(&base, &[(NEW, &new), (OLD, &old)]).await;
    base
}

async fn ask_as_of(base: &Base<'_>, day: &str) -> Value {
    base.post("ask", json!({ "question": MILEAGE, "as_of": day })).await.expect(200)
}

#[tokio::test]
async fn the_edition_in_force_answers_unless_another_is_asked_for() {
    let server = Server::start().await;
    let base = with_editions(&server).await;
    let old = base.document(OLD).await;
    assert_eq!(
        [&old["date"], &old["superseded_by"], &old["editions"]],
        [&json!("2021-01-01"), &json!(NEW), &json!([NEW])]
    );
    let reply = base.ask(MILEAGE).await;
    assert_says(&reply, &["42 cents", "2021-01-01, differs"], &["30 cents"]);
    assert!(
        reply["citations"][0]["date"] == "2023-07-01"
            && !each(&reply["sources"], "document_id").contains(&OLD)
    );
    assert_says(
        &base.ask("Who does the expense policy apply to?").await,
        &["contractors"],
        &["differs"],
    );
    assert_says(
        &base.ask("What was the mileage rate in the 2021 policy?").await,
        &["30 cents", "not in force"],
        &["42"],
    );
    assert_says(&base.ask("What was the mileage rate in 2022?").await, &["30 cents"], &["42"]);
    assert_says(&ask_as_of(&base, "2023-06-30").await, &["30 cents"], &["not in force"]);
    assert_says(&ask_as_of(&base, "2023-07-01").await, &["42 cents"], &[]);
    assert_refused(&base.ask("What was the mileage rate in 2019?").await, &["2019; there is 2021"]);

    let hits = base.search(json!({ "query": "mileage rate", "top_k": 2 })).await;
    for hit in list(&hits) {
        let is_old = hit["document_id"] == OLD;
        assert_eq!(
            (&hit["in_force"], &hit["superseded_by"]),
            (&json!(!is_old), &json!(is_old.then_some(NEW)))
        );
    }
    base.delete(NEW).await;
    assert_says(&base.ask(MILEAGE).await, &["30 cents"], &["force"]);
}

#[tokio::test]
async fn the_changes_between_two_editions_are_worked_out_and_cited_in_both() {
    let server = Server::start().await;
    let base = with_editions(&server).await;
    for question in [
        "What changed between the 2021 and 2023 expense policies?",
        "What has changed in the expense policy?",
    ] {
        let reply = base.ask(question).await;
        let changes = [
            "30 cents",
            "42 cents",
            "Limit: 150",
            "Limit: 180",
            "added: Alcohol",
            "dropped: Cash advances",
        ];
        assert_says(&reply, &changes, &["Porto", "Parking", "contractors"]);
        assert_eq!(each(&reply["sources"], "document_id"), [OLD, NEW]);
    }
}

#[tokio::test]
async fn a_person_corrects_what_was_noticed() {
    let server = Server::start().await;
    let base = with_editions(&server).await;
    assert_eq!(
        base.edit(NEW, json!({ "valid_from": "2099年1月1日" })).await["valid_from"],
        "2099-01-01"
    );
    assert_says(&base.ask(MILEAGE).await, &["30 cents"], &[]);
    base.edit(NEW, json!({ "valid_from": null, "stands_alone": true })).await;
    assert_eq!(base.document(OLD).await["editions"], json!([]));

    base.add_texts(&[("memo", "The mileage rate is 55 cents a kilometre.")]).await;
    base.edit(OLD, json!({ "valid_until": "2023-06" })).await;
    base.edit("memo", json!({ "supersedes": NEW })).await;
    let reply = base.ask(MILEAGE).await;
    assert_says(&reply, &["55 cents"], &[]);
    assert_eq!(each(&reply["sources"], "document_id"), ["memo"]);

    for (edit, status) in [
        (json!({ "supersedes": "memo" }), 400),
        (json!({ "supersedes": "nothing" }), 404),
        (json!({ "date": "soon" }), 400),
        (json!({ "valid_from": "2024", "valid_until": "2023" }), 400),
    ] {
        server.send(Method::PATCH, &base.document_path(NEW), edit).await.expect(status);
    }

    base.edit("memo", json!({ "enabled": false })).await;
    assert_says(&base.ask(MILEAGE).await, &["42 cents"], &[]);
    assert!(!base.found(json!({ "query": "55 cents" })).await.contains(&"memo".into()));
    base.edit("memo", json!({ "enabled": true })).await;
    assert_eq!(base.found(json!({ "query": "55 cents" })).await[0], "memo");
}

#[tokio::test]
async fn sibling_manuals_and_the_reports_of_two_years_are_no_editions() {
    let server = Server::start().await;
    let base = server.base("default");
    let names = [
        "Annual report 2021.md",
        "Annual report 2022.md",
        "H2 manual 2021.md",
        "H6 manual 2022.md",
        "guide_v1.md",
        "guide_v2.md",
    ];
    for (rate, name) in (1..).zip(names) {
        base.upload(name, policy("today", [rate, 100], "")).await;
    }
    for name in names {
        assert_eq!(
            base.document(name).await["superseded_by"],
            json!((name == "guide_v1.md").then_some("guide_v2.md")),
            "{name}"
        );
    }
}

#[tokio::test]
async fn among_dated_notes_the_latest_leads() {
    let server = Server::start().await;
    let base = server.base("default");
    let note = |date: &str, decisions: &str| {
        format!("# Site meeting\n\nDate: {date}\n\n## Decisions\n\n{decisions}\n")
    };
    let notes = [
        (
            "site-meeting-2025-05-06.md",
            note(
                "6 May 2025",
                "- The opening of the depot is moved to 1 October.\n- The fence will be green.",
            ),
        ),
        (
            "site-meeting-2025-03-04.md",
            note("4 March 2025", "- The depot opens on 1 August.\n- The roof gets solar panels."),
        ),
    ];
    add_files(&base, &notes.each_ref().map(|(name, text)| (*name, text.as_str()))).await;
    assert_says(
        &base.ask("When does the depot open?").await,
        &["2025-05-06: ", "1 October"],
        &["August"],
    );
    assert_says(
        &base.ask("Does the roof get solar panels?").await,
        &["2025-03-04: ", "solar"],
        &[],
    );
    assert_says(
        &base.ask("What was decided at the meeting on 4 March?").await,
        &["August", "solar"],
        &["October"],
    );
    let earlier = base
        .post("ask", json!({ "question": "When does the depot open?", "as_of": "2025-04" }))
        .await
        .expect(200);
    assert_says(&earlier, &["August"], &["October"]);
}

#[tokio::test]
async fn an_edition_that_a_key_may_not_see_leaves_no_trace() {
    let administrator = "the-administrators-key-of-some-length";
    let mut server = Server::with_key("", administrator).await;
    let base = with_editions(&server).await;
    base.edit(OLD, json!({ "metadata": { "open": true } })).await;
    base.add(json!([{ "id": "draft", "text": "A secret draft." }])).await;
    base.edit(OLD, json!({ "supersedes": "draft" })).await;
    let key = json!({ "name": "open", "level": "write", "filter": { "key": "open", "type": "eq", "value": true } });
    let made = server.send(Method::POST, "/api/v1/keys", key).await.expect(201);
    server.send_key(text(&made["key"]));

    let base = server.base("default");
    let reply = base.ask(MILEAGE).await;
    assert_says(&reply, &["30 cents"], &["force"]);
    let seen = [
        reply,
        base.document(OLD).await,
        base.search(json!({ "query": "mileage" })).await,
        base.ask("What has changed in the expense policy?").await,
        base.ask("What documents do you have?").await,
    ];
    for reply in seen {
        assert!(
            ["policy 2023", "2023-07", "42 cents", "draft"]
                .iter()
                .all(|trace| !reply.to_string().contains(trace)),
            "{reply}"
        );
    }
    server
        .send(Method::PATCH, &base.document_path(OLD), json!({ "supersedes": NEW }))
        .await
        .expect(404);
}
