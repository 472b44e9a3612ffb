//! A request for an answer, and its checks.

use lorebase_catalog::{Base, Clearance, Correspondent, Filter};
use lorebase_common::config::{self, LEAST_PROMPT_TOKENS, Limits};
use lorebase_common::error::{Code, Result};
use lorebase_document::Date;
use lorebase_models::{Chat, Message, Role, Sampling};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::gather::attachment::Attachment;
use crate::sentences;

const DEFAULT_SOURCES: usize = 5;
const MAX_IMAGES: usize = 8;
const MAX_HISTORY: usize = 1_000;
const MAX_MESSAGE_BYTES: usize = 100_000;

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AskRequest {
    pub question: String,
    /// Earlier turns, oldest first.
    pub history: Option<Vec<Said>>,
    /// A stored conversation to go on with. A new id starts one.
    pub conversation_id: Option<String>,
    /// Reply with server-sent events: `sources`, `tool`, `progress`, `text`, and last `answer`.
    pub stream: Option<bool>,
    /// As in a search.
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Value>,
    /// Only documents whose ids start with this, such as `hr/`.
    pub folder: Option<String>,
    /// Answer from what was in force on this day, as `2025-06-30`; by default today.
    #[schema(value_type = Option<String>)]
    pub as_of: Option<Date>,
    /// Further bases to search.
    pub bases: Option<Vec<String>>,
    /// The most passages to draw on. By default 5, and up to 10 for a chat model that has room.
    #[schema(minimum = 1)]
    pub top_k: Option<usize>,
    /// The name of a chat model; by default the base's.
    pub model: Option<String>,
    #[schema(minimum = 0, maximum = 2)]
    pub temperature: Option<f64>,
    #[schema(minimum = 0, maximum = 1)]
    pub top_p: Option<f64>,
    #[schema(minimum = 1)]
    pub max_tokens: Option<usize>,
    /// Whether `max_tokens` is only a ceiling, as clients send it that know nothing of the model.
    #[serde(skip)]
    pub clamps_max_tokens: bool,
    /// Leave out sentences that no source supports; by default as the base says.
    pub strict: Option<bool>,
    /// Let the chat model call tools; by default as the base says.
    pub tools: Option<bool>,
    /// Return the exact prompt, and the signs by which the question was answered or refused.
    pub debug: Option<bool>,
    /// Pictures for a chat model that can see, as `data:image/…;base64,…`.
    pub images: Option<Vec<String>>,
    pub document: Option<Attachment>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Said {
    /// `user` or `assistant`.
    pub role: Role,
    pub content: String,
}

/// Where a question is asked, and by whom.
pub struct Asker {
    pub base: Base,
    /// Further bases to search.
    pub others: Vec<Base>,
    /// Whose conversations it may go on with.
    pub owner: String,
    pub clearance: Clearance,
    /// The question's id in the log, if it is logged.
    pub asked_id: Option<String>,
    /// An administrator reads what a model server said of a failure.
    pub is_administrator: bool,
}

impl AskRequest {
    /// Whether it leaves all else to the base. A new field must be named here.
    pub fn is_plain(&self) -> bool {
        matches!(
            self,
            Self {
                question: _,
                conversation_id: _,
                stream: _,
                clamps_max_tokens: _,
                history: None,
                filter: None,
                folder: None,
                as_of: None,
                bases: None,
                top_k: None,
                model: None,
                temperature: None,
                top_p: None,
                max_tokens: None,
                strict: None,
                tools: None,
                debug: None,
                images: None,
                document: None,
            }
        )
    }
}

impl Asker {
    pub(crate) fn bases(&self) -> impl Iterator<Item = &Base> {
        [&self.base].into_iter().chain(&self.others)
    }

    /// What the caller may see. One who administers only some of the bases is a reader in all of them.
    pub(crate) fn scope(&self) -> Option<Filter> {
        self.bases().find_map(|base| self.clearance.scope_in(base.id)).cloned()
    }

    /// The request's filter, and that.
    pub(crate) fn filter(&self, question: &Question) -> Option<Filter> {
        Filter::all_of([self.scope(), question.filter.clone()])
    }

    pub(crate) fn correspondent(&self) -> Correspondent {
        Correspondent { base_id: self.base.id, owner: self.owner.clone() }
    }
}

pub struct Question {
    pub text: String,
    pub history: Vec<Message>,
    pub conversation_id: Option<String>,
    pub filter: Option<Filter>,
    pub as_of: Option<Date>,
    pub top_k: usize,
    /// Whether the request set it.
    pub has_top_k: bool,
    pub sampling: Sampling,
    pub strict: bool,
    pub tools: bool,
    /// Whether the request itself said no to them.
    pub forbids_tools: bool,
    pub debug: bool,
    pub images: Vec<String>,
    pub attachment: Option<Attachment>,
}

impl Question {
    pub fn new(
        request: AskRequest,
        base: &Base,
        limits: &Limits,
        chat: Option<&Chat>,
    ) -> Result<Self> {
        let invalid = |detail: &str| Err(Code::InvalidRequest.because(detail));
        lorebase_search::check_text(&request.question, limits)?;
        lorebase_search::check_top_k(request.top_k, limits)?;
        request.conversation_id.as_deref().map(lorebase_catalog::check_id).transpose()?;
        let (history, images) =
            (request.history.unwrap_or_default(), request.images.unwrap_or_default());
        if !history.is_empty() && request.conversation_id.is_some() {
            return invalid("give either `history` or `conversation_id`, not both");
        }
        if history.iter().any(|said| matches!(said.role, Role::System | Role::Tool)) {
            return invalid(
                "a `role` in `history` is `user` or `assistant`; instructions belong in the base's `prompt`",
            );
        }
        if history.len() > MAX_HISTORY
            || history.iter().any(|said| said.content.len() > MAX_MESSAGE_BYTES)
            || images.len() > MAX_IMAGES
        {
            let most = format!(
                "{MAX_HISTORY} messages of {MAX_MESSAGE_BYTES} bytes, and {MAX_IMAGES} images"
            );
            return Err(Code::LimitExceeded.because(format!("a question may carry at most {most}")));
        }
        let is_inline = |url: &String| {
            url.split_once(',').is_some_and(|(head, _)| {
                head.starts_with("data:image/") && head.ends_with(";base64")
            })
        };
        if !images.iter().all(is_inline) {
            return invalid(
                "each of `images` must be `data:image/…;base64,…`; no address is fetched",
            );
        }
        if !images.is_empty() && chat.is_none() {
            return invalid(
                "`images` need a chat model that can see; set `chat_url`, or send the picture as `document`",
            );
        }
        let AskRequest { temperature, top_p, mut max_tokens, .. } = request;
        if let Some(chat) = chat.filter(|_| request.clamps_max_tokens) {
            max_tokens = max_tokens.map(|asked| asked.min(chat.generous_max_tokens()));
        }
        config::check_sampling(temperature, top_p, max_tokens)
            .map_err(|fault| Code::InvalidRequest.because(fault))?;
        let most = chat.map_or(usize::MAX, |chat| chat.context_tokens() - LEAST_PROMPT_TOKENS);
        if max_tokens.is_some_and(|max_tokens| max_tokens > most) {
            return Err(Code::LimitExceeded
                .because(format!("`max_tokens` may be at most {most} in this model's context")));
        }
        Ok(Self {
            text: request.question,
            history: history.into_iter().map(|said| remembered(said.role, &said.content)).collect(),
            conversation_id: request.conversation_id,
            filter: request
                .filter
                .map(|filter| Filter::parse(&filter, limits.filter_depth))
                .transpose()?,
            as_of: request.as_of,
            has_top_k: request.top_k.is_some(),
            forbids_tools: request.tools == Some(false),
            top_k: request.top_k.unwrap_or(DEFAULT_SOURCES.min(limits.top_k)),
            sampling: Sampling { temperature, top_p, max_tokens, ..Sampling::default() },
            strict: request.strict.unwrap_or(base.answering.strict),
            tools: request.tools.unwrap_or(base.answering.tools),
            debug: request.debug.unwrap_or(false),
            images,
            attachment: request.document,
        })
    }
}

/// An earlier answer loses its reasoning, and its marks, whose numbers now mean other passages.
pub fn remembered(role: Role, content: &str) -> Message {
    match role {
        Role::Assistant => Message::new(
            role,
            sentences::strip_marks(&lorebase_models::without_reasoning(content)).0,
        ),
        Role::User | Role::System | Role::Tool => Message::new(role, content),
    }
}
