//! The named chat models. A request keeps the ones it began with, so a change breaks no stream.

use std::collections::BTreeMap;
use std::sync::Arc;

use lorebase_catalog::StoredChatModel;
use lorebase_common::config::{ChatSpec, DEFAULT_CHAT, Settings};
use lorebase_common::error::{Code, Result};
use parking_lot::RwLock;

use super::Chat;

pub struct Chats {
    from_settings: BTreeMap<String, ChatSpec>,
    timeout_s: u64,
    current: RwLock<BTreeMap<String, Arc<Chat>>>,
    problems: RwLock<Vec<String>>,
}

impl Chats {
    pub(crate) fn new(settings: &Settings) -> Self {
        let chats = Self {
            from_settings: settings.chat_models.clone(),
            timeout_s: settings.model_timeout_s,
            current: RwLock::default(),
            problems: RwLock::default(),
        };
        chats.set_stored(Vec::new());
        chats
    }

    /// Models from the catalog take the place of those in the settings with the same name.
    pub fn set_stored(&self, stored: Vec<StoredChatModel>) {
        *self.problems.write() = stored.iter().filter_map(StoredChatModel::problem).collect();
        let stored = stored.into_iter().map(|StoredChatModel { name, spec, .. }| {
            let spec = spec.with_secrets_of(self.from_settings.get(&name));
            (name, spec)
        });
        let specs = self.from_settings.clone().into_iter().chain(stored);
        let chats = specs.filter_map(|(name, spec)| {
            Some((name.clone(), Arc::new(Chat::new(&name, spec, self.timeout_s).ok()?)))
        });
        *self.current.write() = chats.collect();
    }

    /// The stored models whose secrets cannot be decrypted.
    pub(crate) fn problems(&self) -> Vec<String> {
        self.problems.read().clone()
    }

    pub fn all(&self) -> Vec<Arc<Chat>> {
        self.current.read().values().cloned().collect()
    }

    pub fn get(&self, name: &str) -> Result<Arc<Chat>> {
        let missing = || {
            Code::ChatModelNotFound.because(format!(
                "there is no chat model `{name}`; GET /api/v1/chat-models lists them"
            ))
        };
        self.current.read().get(name).cloned().ok_or_else(missing)
    }

    /// The named model, or else the one called `default` or the only one, followed by its fallbacks.
    pub fn chain(&self, name: Option<&str>) -> Result<Vec<Arc<Chat>>> {
        let only = || <[_; 1]>::try_from(self.all()).ok().map(|[only]| only);
        let mut next = match name {
            Some(name) => Some(self.get(name)?),
            None => self.get(DEFAULT_CHAT).ok().or_else(only),
        };
        let mut chain: Vec<Arc<Chat>> = Vec::new();
        while let Some(chat) =
            next.filter(|chat| chain.iter().all(|earlier| earlier.name != chat.name))
        {
            next = chat.spec.fallback.as_deref().and_then(|name| self.get(name).ok());
            chain.push(chat);
        }
        Ok(chain)
    }
}
