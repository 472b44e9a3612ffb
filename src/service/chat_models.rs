//! Adding, switching and testing chat models while serving.

use std::time::{Duration, Instant};

use lorebase_common::config::{ChatSpec, Preset};
use lorebase_common::cpu::Urgency;
use lorebase_common::error::{Code, Error, Result};
use lorebase_models::{Chat, Message, Role, Sampling};
use serde::Serialize;
use utoipa::ToSchema;

use super::Session;
use super::bases::check_name;

/// Long enough for a local server to load its model.
const TEST_PATIENCE: Duration = Duration::from_secs(60);
const TEST_TOKENS: usize = 16;

#[derive(Serialize, ToSchema)]
pub struct ChatModel {
    name: String,
    has_api_key: bool,
    /// The preset in use, also where it follows from the address.
    protocol: Preset,
    /// Null for all but an administrator.
    settings: Option<ChatSpec>,
}

#[derive(Serialize, ToSchema)]
pub struct ChatModelList {
    chat_models: Vec<ChatModel>,
}

/// What came of calling a chat model.
#[derive(Serialize, ToSchema)]
pub struct ChatTest {
    pub ok: bool,
    /// If it failed: why, and what to do.
    pub detail: String,
    pub ms: u64,
}

impl Session {
    pub fn chat_models(&self) -> ChatModelList {
        let chats = self.0.searcher.models.chats.all();
        ChatModelList { chat_models: chats.iter().map(|chat| self.describe_chat(chat)).collect() }
    }

    /// Replaces the settings of a model with this name, and does not call it. Its secrets stay as `ChatSpec` says.
    pub async fn put_chat_model(&self, name: &str, spec: ChatSpec) -> Result<ChatModel> {
        self.administer()?;
        check_name(name)?;
        let chat = Chat::new(name, spec, self.0.settings.model_timeout_s)?;
        chat.spec
            .fallback
            .as_deref()
            .map(|fallback| self.0.searcher.models.chats.get(fallback))
            .transpose()?;
        self.0.catalog.save_chat_model(name, chat.spec).await?;
        self.load_chat_models().await?;
        Ok(self.describe_chat(&*self.0.searcher.models.chats.get(name)?))
    }

    /// A model of the same name in the settings comes back into use.
    pub async fn delete_chat_model(&self, name: &str) -> Result<()> {
        self.administer()?;
        self.load_chat_models().await?;
        self.0.searcher.models.chats.get(name)?;
        let bases = self.0.catalog.bases().await?;
        let user = bases.iter().find(|base| base.answering.chat_model.as_deref() == Some(name));
        if let Some(base) = user.filter(|_| !self.0.settings.chat_models.contains_key(name)) {
            return Err(Code::InUse.because(format!(
                "the base `{}` uses this model; give it another `chat_model` first",
                base.name
            )));
        }
        if !self.0.catalog.delete_chat_model(name).await? {
            return Err(Code::InUse.because("this model comes from the settings; remove it there"));
        }
        self.load_chat_models().await
    }

    /// Asks this model for a word, and never its fallback.
    pub async fn test_chat_model(&self, name: &str) -> Result<ChatTest> {
        self.administer()?;
        // Another replica may have stored it a moment ago.
        self.load_chat_models().await?;
        let (chat, _admitted) = (self.0.searcher.models.chats.get(name)?, self.admit()?);
        let question = [Message::new(Role::User, "Reply with the word OK.")];
        let sampling = Sampling { max_tokens: Some(TEST_TOKENS), ..Sampling::default() };
        let (started, call) =
            (Instant::now(), chat.complete(&question, &sampling, Urgency::Question));
        let (ok, detail) = match tokio::time::timeout(TEST_PATIENCE, call).await {
            Ok(Ok(_)) => (true, format!("the model `{name}` answered")),
            Ok(Err(failure)) => (false, Error::from(failure).detail),
            Err(_) => (
                false,
                format!("the model `{name}` did not answer in time; it may still be loading"),
            ),
        };
        Ok(ChatTest { ok, detail, ms: started.elapsed().as_millis() as u64 })
    }

    pub(super) async fn load_chat_models(&self) -> Result<()> {
        let _turn = self.0.loading_chats.lock().await;
        self.0.searcher.models.chats.set_stored(self.0.catalog.chat_models().await?);
        Ok(())
    }

    fn describe_chat(&self, chat: &Chat) -> ChatModel {
        let mut settings = ChatSpec { api_key: None, ..chat.spec.clone() };
        settings.take_query();
        ChatModel {
            name: chat.name.clone(),
            has_api_key: chat.spec.api_key.is_some(),
            protocol: chat.preset,
            settings: self.administer().is_ok().then_some(settings),
        }
    }
}
