//! Models that turn pictures and recordings into text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use lorebase_common::config::{Cloud, Preset, Settings};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Result};
use lorebase_document::{ImageTask, Utterance};
use reqwest::Url;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;

use super::remote::Endpoint;
use super::{Chat, Message, Role, Sampling};

pub struct Vision(Chat);

impl Vision {
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        Chat::new("vision", settings.vision()?, settings.model_timeout_s).ok().map(Self)
    }

    pub async fn read(&self, png: Bytes, task: ImageTask) -> Result<String> {
        let instruction = match task {
            ImageTask::Transcribe => {
                "Write out all of the text in this image as Markdown, in reading order and in its own language. \
                 Keep headings and tables. Add nothing. If there is no text, reply with nothing."
            }
            ImageTask::Describe => {
                "Describe this figure in a few sentences for someone who cannot see it. \
                 Give its labels and numbers, and write in the language of its labels."
            }
        };
        let encode = move || format!("data:image/png;base64,{}", STANDARD.encode(png));
        let url = tokio::task::spawn_blocking(encode).await?;
        let (messages, sampling) = (
            [Message { images: vec![url], ..Message::new(Role::User, instruction) }],
            Sampling::default(),
        );
        let reply = self.0.start(&messages, &sampling, false, Urgency::Background).await?;
        if reply.was_cut() {
            return Err(Code::ModelUnavailable
                .because("the vision model ran out of output before the end of a page"));
        }
        Ok(reply.text())
    }
}

pub struct Transcriber {
    endpoint: Endpoint,
    model: String,
}

#[derive(Deserialize)]
struct Transcription {
    text: String,
    segments: Option<Vec<Utterance>>,
}

impl Transcriber {
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let (url, key) =
            (settings.transcription_url.as_deref()?, settings.transcription_api_key.clone());
        // OpenAI is retiring `whisper-1`, which local servers take as a name for whatever they run.
        let cloud = Url::parse(url).ok().as_ref().and_then(Cloud::at);
        let is_openai = cloud.is_some_and(|cloud| cloud.preset == Preset::Openai);
        let usual_model = if is_openai { "gpt-transcribe" } else { "whisper-1" };
        Some(Self {
            endpoint: Endpoint::new(
                "the transcription model",
                url,
                "/audio/transcriptions",
                key,
                settings.model_timeout_s,
            ),
            model: settings.transcription_model.as_deref().unwrap_or(usual_model).into(),
        })
    }

    pub async fn transcribe(&self, audio: Bytes, extension: &str) -> Result<Vec<Utterance>> {
        let ask_for = async |format: &'static str| {
            let form = || {
                let file = Part::stream_with_length(audio.clone(), audio.len() as u64)
                    .file_name(format!("audio.{extension}"));
                let form = Form::new().text("model", self.model.clone());
                form.text("response_format", format).part("file", file)
            };
            self.endpoint.fetch(|request| request.multipart(form()), Urgency::Background).await
        };
        // Only `verbose_json` has times, and only Whisper has that.
        let reply = match ask_for("verbose_json").await {
            Err(failure) if failure.body.contains("response_format") => ask_for("json").await,
            reply => reply,
        };
        let reply: Transcription = self.endpoint.parse(&reply.map_err(|failure| failure.error)?)?;
        let whole = || vec![Utterance { text: reply.text, start: None, end: None }];
        Ok(reply.segments.filter(|segments| !segments.is_empty()).unwrap_or_else(whole))
    }
}
