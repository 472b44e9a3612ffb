//! Pictures and recordings, read by models.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Double, Running, Server, each, files, list, provided, text};

#[tokio::test]
async fn a_vision_model_reads_a_picture_sent_as_an_image_message() {
    let vision = Double::chat("# Notice\n\nThe lift is closed on Friday.").await;
    let server = Server::with(
        &format!("ocr = 'vision'\nvision_url = '{}/v1'\nvision_model = 'eyes'", vision.url),
        &[],
    )
    .await;
    let base = server.english().await;
    base.upload("notice.png", files::png()).await;
    let chunks = base.chunks("notice.png").await;
    assert_eq!(
        (each(&chunks, "text"), &chunks[0]["heading"]),
        (vec!["The lift is closed on Friday."], &json!(["Notice"]))
    );
    let body = &vision.calls()[0].body;
    assert!(
        body["model"] == "eyes"
            && text(&body["messages"][0]["content"][1]["image_url"]["url"])
                .starts_with("data:image/png;base64,iVBOR")
    );
}

#[tokio::test]
async fn with_no_model_a_picture_or_recording_names_what_it_needs() {
    let server = Server::with("ocr = 'off'", &[]).await;
    let base = server.english().await;
    assert_eq!(base.upload("scan.png", files::png()).await["error"]["code"], "needs_ocr");
    let error = base
        .upload("call.wav", [&b"RIFF\x24\x08\0\0WAVEfmt "[..], &[0; 2_000]].concat())
        .await["error"]
        .take();
    assert!(
        error["code"] == "needs_transcription"
            && text(&error["message"]).contains("transcription_url"),
        "{error}"
    );
}

#[tokio::test]
#[ignore = "needs espeak-ng, and Python with torch and transformers"]
async fn whisper_transcribes_a_recording_whose_passages_have_their_times() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/servers/whisper.py");
    let mut whisper = Running(
        Command::new(provided("TEST_TORCH_PYTHON"))
            .arg(script)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let url = BufReader::new(whisper.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let server = Server::with(&format!("transcription_url = '{url}'"), &[]).await;
    let recording = server.folder.path().join("speech.wav");
    let speech = "Good morning, everyone. The meeting will start at nine in the morning. Please bring your computer.";
    assert!(
        Command::new("espeak-ng")
            .args(["-v", "en-us", "-s", "130", speech, "-w"])
            .arg(&recording)
            .status()
            .unwrap()
            .success()
    );

    let base = server.english().await;
    assert_eq!(
        base.upload("speech.wav", std::fs::read(recording).unwrap()).await["error"],
        json!(null)
    );
    let hits = base.search(json!({ "query": "morning", "mode": "keyword" })).await;
    let [start, end] =
        ["time_s", "time_end_s"].map(|field| list(&hits)[0][field].as_f64().unwrap());
    assert!(start < 5.0 && (start + 1.0..15.0).contains(&end), "{hits}");
}
