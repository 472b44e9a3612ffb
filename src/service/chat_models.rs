//! Adding and switching chat models while serving.

use serde::Serialize;
use utoipa::ToSchema;

use super::Session;
use super::bases::check_name;
use crate::config::{ChatSpec, Preset};
use crate::error::{Code, Result};
use crate::models::Chat;

#[derive(Serialize, ToSchema)]
pub struct ChatModel {
    name: String,
    has_api_key: bool,
    /// The preset in use, also where it follows from the address.
    protocol: Preset,
    settings: ChatSpec,
}

#[derive(Serialize, ToSchema)]
pub struct ChatModelList {
    chat_models: Vec<ChatModel>,
}

impl From<&Chat> for ChatModel {
    fn from(chat: &Chat) -> Self {
        // Some services take their key in the query.
        let url = chat.spec.url.as_deref().and_then(|url| url.split('?').next()).map(String::from);
        let settings = ChatSpec { url, api_key: None, ..chat.spec.clone() };
        Self {
            name: chat.name.clone(),
            has_api_key: chat.spec.api_key.is_some(),
            protocol: chat.preset,
            settings,
        }
    }
}

impl Session {
    pub fn chat_models(&self) -> ChatModelList {
        ChatModelList {
            chat_models: self
                .0
                .searcher
                .models
                .chats
                .all()
                .iter()
                .map(|chat| chat.as_ref().into())
                .collect(),
        }
    }

    /// Replaces all settings of a model with this name, its key included, and does not call it.
    pub async fn put_chat_model(&self, name: &str, spec: ChatSpec) -> Result<ChatModel> {
        check_name(name)?;
        let chat = Chat::new(name, spec, self.0.settings.model_timeout_s)?;
        chat.spec
            .fallback
            .as_deref()
            .map(|fallback| self.0.searcher.models.chats.get(fallback))
            .transpose()?;
        self.0.catalog.save_chat_model(name, &chat.spec).await?;
        self.load_chat_models().await?;
        Ok((&chat).into())
    }

    /// A model of the same name in the settings comes back into use.
    pub async fn delete_chat_model(&self, name: &str) -> Result<()> {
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

    pub(super) async fn load_chat_models(&self) -> Result<()> {
        let _turn = self.0.loading_chats.lock().await;
        self.0.searcher.models.chats.set_stored(self.0.catalog.chat_models().await?);
        Ok(())
    }
}
