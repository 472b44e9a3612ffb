//! Skills: what the prompt holds of them, what can be read, and changes on disk.

use std::fs;

use serde_json::json;

use super::script::{Script, assert_fails};
use crate::support::{eventually, text};

#[tokio::test]
async fn skills_are_listed_loaded_confined_and_reloaded() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, content: &str| {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    };
    write(
        "greet/SKILL.md",
        "\u{feff}---\r\nmetadata:\r\n  name: other\r\nname: greet\r\ndescription: >\r\n  Welcome\r\n  a guest.\r\n---\r\nBow twice.",
    );
    write("greet/scripts/bow.sh", "echo bow");
    write("greet/.env", "hush");
    write("outside.txt", "hush");
    write("broken/SKILL.md", "---\nname: broken\ndescription: Use when: ever\n---\n");
    let outside = folder.path().join("outside.txt");
    std::os::unix::fs::symlink(&outside, folder.path().join("greet/link.txt")).unwrap();
    let script = Script::start().await;
    let settings =
        format!("[tools]\nskills = [{:?}, '{}/skills']", folder.path(), env!("CARGO_MANIFEST_DIR"));
    let server = script.server(&settings).await;
    let base = server.base("english");
    base.patch(json!({ "prompt": { "tools": "Use tools in {{base}}.", "skills": "Skills:" } }))
        .await;

    let load = |name: &str| ("load_skill", json!({ "name": name }));
    let file = |path: &str| ("read_skill_file", json!({ "name": "greet", "path": path }));
    let calls = [
        load("greet"),
        file("scripts/bow.sh"),
        file("../outside.txt"),
        file(outside.to_str().unwrap()),
        file("link.txt"),
        file(".env"),
        load("broken"),
    ];
    let results = script.outcomes(&base, &calls).await;
    assert_eq!(
        results[..2],
        [
            Ok("Bow twice.\n\nFiles for read_skill_file: scripts/bow.sh".into()),
            Ok("echo bow".into())
        ]
    );
    results[2..6].iter().for_each(|result| assert_fails(result, "has no file"));
    assert_fails(&results[6], "no skill");
    let instructions = text(&script.last_request()["messages"][0]["content"]).to_owned();
    assert!(
        instructions.contains(
            "Use tools in english.\n\nSkills:\n- greet: Welcome a guest.\n- check-expense-claim: "
        ) && instructions.contains("\n- compare-documents: ")
            && !instructions.contains("Bow"),
        "{instructions}"
    );
    let problems = async || server.get("/readyz").await.body["problems"].take();
    assert!(
        text(&problems().await[0]).contains("`broken` is skipped: its front matter is not YAML")
    );

    write("broken/SKILL.md", "---\nname: broken\ndescription: 'Use when: ever'\n---\nMended.");
    eventually("the skill is read again", async || problems().await == json!([])).await;
    assert_eq!(script.outcomes(&base, &[load("broken")]).await, [Ok("Mended.".into())]);
}
