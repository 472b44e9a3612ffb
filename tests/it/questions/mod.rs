//! Questions as people put them, and answers that are whole and current.

mod editions;
mod everyday;
mod structure;
mod tables;
mod with_a_model;

use serde_json::{Value, json};

use crate::support::{Base, list, text};

const FAQ: &str = "Can I park at the depot?\nYes, behind gate 4, with a green badge.\n\n\
    When is the workshop open?\nFrom 07:30 to 16:00 on weekdays.\n\n\
    Who mends my bicycle?\nThe apprentices do, for the price of the parts.\n";

/// Twelve steps, which take several chunks.
fn procedure() -> String {
    let tasks = [
        "Close the inlet valve",
        "Switch off the burner",
        "Wait for the boiler to cool",
        "Attach the drain hose",
        "Empty the tank",
        "Remove the inspection cover",
        "Scrape the heating rods",
        "Pour in the descaler",
        "Rinse three times",
        "Fit a new gasket",
        "Refill the tank",
        "Sign the logbook",
    ];
    let step = |(number, task)| {
        format!(
            "{number}. {task}. Have a colleague watch while you do this, and tell the shift leader if anything looks unusual.\n"
        )
    };
    let steps: String = (1..).zip(tasks).map(step).collect();
    format!(
        "# Boiler descaling\n\nIt is due every 90 days.\n\n## Procedure\n\n{steps}\n## Contacts\n\nThe duty engineer is on extension 4410.\n"
    )
}

async fn add_files(base: &Base<'_>, files: &[(&str, &str)]) {
    for (name, text) in files {
        assert_eq!(base.upload(name, *text).await["status"], "ready");
    }
}

async fn follow_up(base: &Base<'_>, [earlier, answer, question]: [&str; 3]) -> Value {
    let history =
        json!([{ "role": "user", "content": earlier }, { "role": "assistant", "content": answer }]);
    base.post("ask", json!({ "question": question, "history": history })).await.expect(200)
}

/// The answer has all of `holds` and none of `lacks`, and each quote stands in its source.
#[track_caller]
fn assert_says(reply: &Value, holds: &[&str], lacks: &[&str]) {
    let (asked, answer) = (&reply["searched"], text(&reply["answer"]));
    assert!(
        reply["refused"] == false && holds.iter().all(|part| answer.contains(part)),
        "{asked}: {answer}"
    );
    assert!(!lacks.iter().any(|part| answer.contains(part)), "{asked}: {answer}");
    assert!(!list(&reply["citations"]).is_empty(), "{asked}: {answer}");
    for citation in list(&reply["citations"]) {
        let source =
            list(&reply["sources"]).iter().find(|source| source["n"] == citation["n"]).unwrap();
        assert!(text(&source["text"]).contains(text(&citation["quote"])), "{reply}");
    }
}

#[track_caller]
fn assert_refused(reply: &Value, holds: &[&str]) {
    let answer = text(&reply["answer"]);
    assert!(
        reply["refused"] == true && holds.iter().all(|part| answer.contains(part)),
        "{}: {answer}",
        reply["searched"]
    );
    assert_eq!((&reply["citations"], &reply["sources"]), (&json!([]), &json!([])));
}
