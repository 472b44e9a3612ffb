//! Models that turn pictures and recordings into text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use lorebase_ingest::{ImageTask, Utterance};
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::json;

use super::remote::Endpoint;
use super::{Chat, Message, Role};
use crate::config::Settings;
use crate::cpu::Urgency;
use crate::error::Result;

pub struct Vision(Chat);

impl Vision {
    /// Without an address of its own, the vision model is on the chat model's server.
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let (url, model, key) = match &settings.vision_url {
            Some(url) => (url, settings.vision_model.as_ref(), &settings.vision_api_key),
            None => {
                let model = settings.vision_model.as_ref().or(settings.chat_model.as_ref());
                (settings.chat_url.as_ref()?, model, &settings.chat_api_key)
            }
        };
        Some(Self(Chat::at(
            "the vision model",
            url,
            model.cloned(),
            key.clone(),
            settings.model_timeout_s,
        )))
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
        let content = json!([{ "type": "text", "text": instruction }, { "type": "image_url", "image_url": { "url": url } }]);
        Ok(self.0.complete(&[Message { role: Role::User, content }], Urgency::Background).await?.0)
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
        Some(Self {
            endpoint: Endpoint::new(
                "the transcription model",
                url,
                "/audio/transcriptions",
                key,
                settings.model_timeout_s,
            ),
            model: settings.transcription_model.clone().unwrap_or_else(|| "whisper-1".into()),
        })
    }

    pub async fn transcribe(&self, audio: Bytes, extension: &str) -> Result<Vec<Utterance>> {
        let form = || {
            let file = Part::stream_with_length(audio.clone(), audio.len() as u64)
                .file_name(format!("audio.{extension}"));
            Form::new()
                .text("model", self.model.clone())
                .text("response_format", "verbose_json")
                .part("file", file)
        };
        let reply: Transcription =
            self.endpoint.post(|request| request.multipart(form()), Urgency::Background).await?;
        let whole = || vec![Utterance { text: reply.text, start: None, end: None }];
        Ok(reply.segments.filter(|segments| !segments.is_empty()).unwrap_or_else(whole))
    }
}
