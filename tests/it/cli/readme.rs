//! The quick start, as each README gives it.

use std::process::Command;

use serde_json::Value;

use super::run;
use crate::support::{Server, each, list};

const ADDRESS: &str = "http://127.0.0.1:8080";

#[tokio::test]
async fn the_quick_start_of_each_readme_ends_in_cited_answers() {
    let (server, checkout) = (Server::start().await, env!("CARGO_MANIFEST_DIR"));
    for name in ["README.md", "README.zh.md"] {
        let readme = std::fs::read_to_string(format!("{checkout}/{name}")).unwrap();
        let mut blocks =
            readme.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let block = blocks.find(|block| block.contains(&format!("BASE={ADDRESS}"))).unwrap();
        let mut shell = Command::new("bash");
        shell.current_dir(checkout).env("no_proxy", "127.0.0.1");
        let script = block.replace(ADDRESS, &server.url);
        let out = run(shell, &["-euo", "pipefail", "-c", &script], "").await.expect(0).out;
        let replies = serde_json::Deserializer::from_str(&out).into_iter::<Value>();
        let replies: Vec<_> = replies.map(Result::unwrap).collect();
        let [uploaded, answers @ ..] = &replies[..] else { panic!("{name}: {out}") };
        assert!(each(&uploaded["documents"], "status").iter().all(|status| *status == "ready"));
        assert!(!answers.is_empty() && answers.len() == block.matches("/ask").count(), "{out}");
        for answer in answers {
            let citation = list(&answer["citations"]).first();
            let is_cited = citation.is_some_and(|it| it["verified"] == true && it["page"].is_u64());
            assert!(is_cited, "{name}: {answer}");
        }
    }
}
