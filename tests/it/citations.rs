//! What counts as verified, in a model's answer and in any text.

use axum::Json;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::{Base, Double, Server, each, files, list, text};

const HANDBOOK: &str = "The pump has a warranty of three years. The filter should be replaced every six months.\n\n\
    Staff get 25 days of paid leave a year. Refunds are paid within 14 days by the Lyon office. Exchanges take 30 days.\n\n\
    The speed limit is 8 km/h indoors and 15 km/h in the yard. Opened software cannot be returned.";
const RULES: &str = "出差住宿每晚最多报销500元。报销单应在返回后两周内提交。乘坐飞机须经部门经理批准。合同由法务部统一保管。会议室内禁止用餐。";
const PRICES: &str = "Part,Stock,Price\nValve,141,36\nGasket,52,7\n";
const QUESTION: &str = "How long do refunds take?";

async fn with_documents(server: &Server) -> Base<'_> {
    let base = server.base("default");
    base.add_texts(&[("handbook", HANDBOOK), ("rules", RULES)]).await;
    base.upload("prices.csv", PRICES).await;
    base
}

/// Those of the claims that are not judged as `expected`.
async fn misjudged(base: &Base<'_>, claims: &[&str], expected: bool) -> Vec<Value> {
    let reply = base.post("verify", json!({ "text": claims.join("\n\n") })).await.expect(200);
    assert_eq!(
        (each(&reply["sentences"], "text"), &reply["degraded"]),
        (claims.to_vec(), &json!([]))
    );
    list(&reply["sentences"]).iter().filter(|one| one["supported"] != expected).cloned().collect()
}

#[tokio::test]
async fn other_words_spellings_and_languages_are_supported_and_changed_or_added_facts_are_not() {
    let server = Server::start().await;
    let base = with_documents(&server).await;
    let supported = [
        "Staff get twenty-five days of paid leave a year.",
        "The pump is guaranteed for 36 months.",
        "Refunds take up to two weeks, while exchanges take 30 days.",
        "In the yard, the speed limit is 15 km/h.",
        "The price of the gasket is 7.",
        "出差住宿每晚最多报销五百元。",
        "坐飞机需要部门经理同意。",
        "水泵的保修期为三年。",
        "Flying must be approved by the department manager.",
    ];
    assert_eq!(misjudged(&base, &supported, true).await, [] as [Value; 0]);
    let unsupported = [
        "The pump has a warranty of one year.",
        "Staff get thirty days of paid leave a year.",
        "The filter should be replaced every six years.",
        "The filter should be replaced every year.",
        "Refunds are paid within 30 days by the Lyon office.",
        "Refunds are paid within 14 days by the Paris office.",
        "The speed limit is 15 km/h indoors.",
        "Opened software can be returned.",
        "The filter should be replaced every six months by a certified technician.",
        "The price of the gasket is 36.",
        "The price of the valve is 141.",
        "报销单应在返回后一周内提交。",
        "出差住宿每晚最多报销一万元。",
        "出差住宿每晚最多报销500万元。",
        "合同由财务部统一保管。",
        "会议室内可以用餐。",
        "乘坐飞机须经部门经理批准，且只能购买经济舱。",
        "水泵的保修期为两年。",
    ];
    assert_eq!(misjudged(&base, &unsupported, false).await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_text_is_told_where_it_is_supported_among_the_documents_that_count() {
    let server = Server::start().await;
    let base = server.english().await;
    let pages = ["Keep the door shut.".into(), "The boiler must be descaled every 90 days.".into()];
    base.upload("manual.pdf", files::pdf(&pages)).await;
    let claims =
        "# Care\nDescale the boiler every ninety days. Descale the boiler every 60 days. Owls hum.";
    let reply = base.post("verify", json!({ "text": claims })).await.expect(200);
    let [right, wrong, stray] = list(&reply["sentences"]) else { panic!("{reply}") };
    let (cited, conflicting) = (&right["citations"][0], &wrong["citations"][0]);
    assert!(
        right["supported"] == true && cited["page"] == 2 && cited["quote"] == pages[1],
        "{reply}"
    );
    assert!(
        wrong["conflict"] == "amount"
            && conflicting["verified"] == false
            && conflicting["quote"] == pages[1],
        "{reply}"
    );
    assert!(stray["supported"] == false && stray["citations"] == json!([]), "{reply}");
    assert_eq!(each(&reply["sources"], "document_id"), ["manual.pdf"]);

    let filter = json!({ "key": "document_id", "type": "ne", "value": "manual.pdf" });
    let reply = base.post("verify", json!({ "text": claims, "filter": filter })).await.expect(200);
    assert!(!reply.to_string().contains("manual.pdf"), "{reply}");
    base.post("verify", json!({ "text": " " })).await.expect_problem(400, "empty_query");
    let long = json!({ "text": "It is so. ".repeat(101) });
    base.post("verify", long).await.expect_problem(400, "limit_exceeded");
}

#[tokio::test]
async fn code_headings_and_a_tables_header_are_left_alone() {
    let said = "## Running it\nThe script reads the path from sys.argv[1] [1].\n\n```python\npath = sys.argv[1]\n```\n\n\
        | Kind | Days |\n|---|---|\n| Refunds | 14 [1] |";
    let chat = Double::chat(said).await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    let notes = "The script reads the path from sys.argv[1].\n\n```\npath = sys.argv[1]\n```\n\nKind | Days\nRefunds | 14";
    base.add_texts(&[("script", notes)]).await;
    let reply = base.ask("Where does the script read the path from?").await;
    assert_eq!(reply["answer"], said.replace("```\n\n", "```\n [1]\n\n"));
    assert_eq!(reply["unsupported"], json!([]));
    assert!(chat.calls()[0].body.to_string().contains("path = sys.argv[1]"));
}

#[tokio::test]
async fn a_model_that_says_it_does_not_know_has_refused() {
    let (chat, words) = Double::told().await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    for (said, is_refusal) in [
        ("I'm sorry, I don't know. Please ask the shop.", true),
        ("The passages do not mention this [1].", true),
        ("抱歉，资料中没有提到这一点。", true),
        ("Refunds are paid within 14 days [1]. The passages do not say by whom.", false),
    ] {
        *words.lock().await = said.into();
        let reply = server.base("english").ask(QUESTION).await;
        assert_eq!(
            [&reply["refused"], &reply["degraded"], &reply["unsupported"]],
            [&json!(is_refusal), &json!([]), &json!([])],
            "{said}"
        );
    }
}

#[tokio::test]
async fn a_stored_turn_keeps_its_warnings() {
    let chat = Double::start(|call| {
        let reason = if call.number == 0 { "length" } else { "content_filter" };
        let message = json!({ "content": "Refunds are paid within 14 days [1]." });
        Json(json!({ "choices": [{ "message": message, "finish_reason": reason }] }))
            .into_response()
    })
    .await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    for warning in ["truncated", "filtered"] {
        let request = json!({ "question": QUESTION, "conversation_id": warning });
        let (answer, turns) =
            (base.post("ask", request).await.expect(200), base.turns(warning).await);
        assert!(turns[0][warning] == true && turns[0]["model"] == "default", "{turns}");
        for field in ["truncated", "filtered", "mode", "degraded"] {
            assert_eq!(turns[0][field], answer[field]);
        }
    }
}

#[tokio::test]
async fn without_its_inference_model_the_check_goes_on_and_says_so() {
    let server = Server::with("[profiles.english]\ninference_model = './missing'", &[]).await;
    let base = server.english().await;
    base.add_texts(&[("handbook", HANDBOOK)]).await;
    let claims = "The Lyon office pays refunds within 14 days. Staff get a company car.";
    let reply = base.post("verify", json!({ "text": claims })).await.expect(200);
    let verdicts: Vec<_> = list(&reply["sentences"]).iter().map(|one| &one["supported"]).collect();
    assert_eq!(verdicts, [true, false]);
    assert!(text(&reply["degraded_reasons"]["cite"]).contains("missing"), "{reply}");
}

#[tokio::test]
async fn a_bare_value_is_not_verified_by_a_passage_that_it_does_not_cite() {
    let (chat, words) = Double::told().await;
    let server = Server::with_chat(&format!("{}/v1", chat.url), "").await;
    let base = server.base("english");
    base.add_texts(&[("archive", "Receipts are kept for 365 days.")]).await;
    for (said, is_verified) in [("14 days [1]", true), ("365 days [1]", false)] {
        *words.lock().await = said.into();
        let reply = base.post("ask", json!({ "question": QUESTION, "top_k": 2 })).await.expect(200);
        assert!(
            reply["answer"] == said && reply["citations"][0]["verified"] == is_verified,
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_small_models_habits_are_not_taken_for_claims() {
    let said = "[1] policy\nPage 1 of the policy says: refunds are paid within 14 days [1].\n2.";
    let server = Server::with_chat(&format!("{}/v1", Double::chat(said).await.url), "").await;
    let reply = server.base("english").ask(QUESTION).await;
    assert_eq!(reply["answer"], said["[1] policy\n".len()..]);
    assert_eq!(reply["unsupported"], json!([]));
}
