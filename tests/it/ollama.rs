//! A real Ollama with a real small model, by its own protocol and by OpenAI's.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Running, Server, eventually, list, provided, text};

const MODEL_FILE: &str = r#"FROM ./model
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
"#;

#[tokio::test]
#[ignore = "needs Ollama and a chat model"]
async fn ollama_answers_with_a_citation_natively_and_through_v1() {
    let home = tempfile::tempdir().unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let ollama = |arguments: &[&str]| {
        let mut command = Command::new(provided("TEST_OLLAMA"));
        command
            .args(arguments)
            .current_dir(home.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.env("HOME", home.path()).env("OLLAMA_HOST", &address).env("OLLAMA_NO_CLOUD", "1");
        command
    };
    let mut serving = Running(ollama(&["serve"]).spawn().unwrap());
    eventually("Ollama starts", async || ollama(&["list"]).status().unwrap().success()).await;
    // Ollama follows no link out of the model's folder, and the hub's cache is made of links.
    assert!(
        Command::new("cp")
            .args(["-RL", &provided("TEST_CHAT_FOLDER")])
            .arg(home.path().join("model"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::write(home.path().join("Modelfile"), MODEL_FILE).unwrap();
    assert!(ollama(&["create", "small"]).status().unwrap().success());

    for (path, preset) in [("", "preset = 'ollama'"), ("/v1", "")] {
        let server = Server::with_chat(
            &format!("http://{address}{path}"),
            &format!("temperature = 0\nmax_tokens = 60\n{preset}"),
        )
        .await;
        let base = server.base("english");
        let whole = base.ask("Within how many days are refunds paid?").await;
        let history = json!([{ "role": "user", "content": "Tell me about refunds." }, { "role": "assistant", "content": "Gladly." }]);
        let (streamed, last) = base
            .ask_streamed(
                json!({ "question": "Within how many days are they paid?", "history": history }),
            )
            .await;
        assert!(
            streamed.contains("14") && text(&last["searched"]).to_lowercase().contains("refund"),
            "{last}"
        );
        for answer in [whole, last] {
            assert!(
                answer["mode"] == "generated"
                    && answer["degraded"] == json!([])
                    && text(&answer["answer"]).contains("14"),
                "{answer}"
            );
            assert!(
                list(&answer["citations"]).iter().any(|citation| citation["verified"] == true),
                "{answer}"
            );
            assert!(answer["usage"]["prompt_tokens"].as_u64() > Some(50), "{answer}");
        }
        // Its template knows no tools, so Ollama refuses them, and the calls are asked for in JSON.
        base.patch(json!({ "tools": true, "allowed_tools": ["calc_math"] })).await;
        let answer = base.ask("What is 128 * 56?").await;
        assert_eq!(answer["tool_calls"][0]["name"], "calc_math", "{answer}");
    }
    // Unlike a kill, this lets it stop its model runner.
    Server::signal(serving.0.id(), "TERM");
    serving.0.wait().unwrap();
}
