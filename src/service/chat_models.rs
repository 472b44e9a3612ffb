//! Adding, switching and testing chat models while serving.

use std::time::{Duration, Instant};

use lorebase_catalog::Action;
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
const LISTING_PATIENCE_S: u64 = 15;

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

#[derive(Serialize, ToSchema)]
pub struct OfferedModels {
    models: Vec<String>,
    /// Why there are none, if the server failed.
    detail: Option<String>,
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
        let deed = self.deed(Action::PutChatModel).on(name).with("model", &chat.spec.model);
        deed.by(self.0.catalog.save_chat_model(name, chat.spec)).await?;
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
        let delete = async {
            let is_deleted = self.0.catalog.delete_chat_model(name).await?;
            is_deleted.then_some(()).ok_or_else(|| {
                Code::InUse.because("this model comes from the settings; remove it there")
            })
        };
        self.deed(Action::DeleteChatModel).on(name).by(delete).await?;
        self.load_chat_models().await
    }

    /// Asks this model for a word, and never its fallback.
    pub async fn test_chat_model(&self, name: &str) -> Result<ChatTest> {
        self.administer()?;
        // Another replica may have stored it a moment ago.
        self.load_chat_models().await?;
        let (chat, _admitted) = (self.0.searcher.models.chats.get(name)?, self.admit()?);
        let question = [Message::new(Role::User, "Reply with the word OK.")];
        let (sampling, started) = (Sampling::default(), Instant::now());
        let call =
            async { chat.start(&question, &sampling, false, Urgency::Question).await?.answer() };
        let (ok, detail) = match tokio::time::timeout(TEST_PATIENCE, call).await {
            Ok(Ok(_)) => (true, format!("the model `{name}` answered")),
            Ok(Err(failure)) => (false, Error::from(failure).for_administrator()),
            Err(_) => (
                false,
                format!("the model `{name}` did not answer in time; it may still be loading"),
            ),
        };
        Ok(ChatTest { ok, detail, ms: started.elapsed().as_millis() as u64 })
    }

    /// Asks the server of `spec`, which is not stored. Its secrets are completed as in a `PUT` under this name.
    pub async fn offered_models(&self, name: &str, spec: ChatSpec) -> Result<OfferedModels> {
        self.administer()?;
        let stored = self.0.searcher.models.chats.get(name).ok();
        let spec = spec.with_secrets_of(stored.as_ref().map(|chat| &chat.spec));
        let unchosen = Some(String::new());
        let spec = ChatSpec { model: unchosen, timeout_s: Some(LISTING_PATIENCE_S), ..spec };
        let (chat, _admitted) = (Chat::new(name, spec, LISTING_PATIENCE_S)?, self.admit()?);
        Ok(match chat.offered().await {
            Ok(models) => OfferedModels { models, detail: None },
            Err(error) => {
                OfferedModels { models: Vec::new(), detail: Some(error.for_administrator()) }
            }
        })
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
            settings: self.is_administrator().then_some(settings),
        }
    }
}
