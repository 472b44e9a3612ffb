//! Choosing among many tools.

use reqwest::Method;
use serde_json::json;

use super::script::Script;
use crate::support::{each, list};

#[tokio::test]
async fn the_model_is_offered_the_pinned_tools_and_the_best_for_the_question() {
    let script = Script::start().await;
    let tools = [
        ("book_room", "Reserve a meeting room."),
        ("convertCurrency", "Exchange rates between currencies."),
        ("get_weather", "The forecast for a city."),
        ("track_parcel", "Where a shipment is now."),
        ("translate", "Put a text into another language."),
    ];
    let declared = tools.map(|(name, description)| {
        format!("{name} = {{ description = '{description}', url = '{}' }}\n", script.double.url)
    });
    let server = script
        .server(&format!(
            "[tools]\ntop_k = 1\npinned = ['calc_math', 'book_*']\n[tools.http]\n{}",
            declared.concat()
        ))
        .await;
    server.base("english").patch(json!({ "allowed_tools": ["*"] })).await;
    for (question, wanted) in
        [("Will it rain in Lyon?", "get_weather"), ("How many yen is a dollar?", "convertCurrency")]
    {
        script.ask(&server.base("english"), question, &[], "NO_ANSWER").await;
        assert_eq!(script.offered(), ["calc_math", "book_room", wanted]);
        let request = json!({ "query": question, "base": "english", "top_k": 3 });
        let choice = server.send(Method::POST, "/api/v1/tools/search", request).await.expect(200);
        assert_eq!(
            (each(&choice["pinned"], "name").len(), each(&choice["tools"], "name")[0]),
            (2, wanted)
        );
        let ranked = list(&choice["tools"]);
        assert!(
            ranked.len() == 3 && ranked.iter().rev().map(|tool| tool["score"].as_f64()).is_sorted(),
            "{choice}"
        );
        assert!(
            ["vector", "keyword", "rerank"].iter().all(|stage| ranked[0][stage].is_number()),
            "{choice}"
        );
    }
}
