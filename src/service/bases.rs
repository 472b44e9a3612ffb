//! Creating, reading, changing and deleting bases.

use std::path::{Component, Path};

use lorebase_answer::check_templates;
use lorebase_catalog::{
    Action, AnswerSettings, Base, BaseSettings, Chunking, Counts, GenerationState, Grants,
    Holdings, Templates, Vocabulary,
};
use lorebase_common::config::DEFAULT_CHAT;
use lorebase_common::error::{Code, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Level, Session};

const DEFAULT_BASE: &str = "default";
const MAX_NAME_CHARS: usize = 64;
const MAX_PHRASES: usize = 10_000;
const MAX_PHRASE_CHARS: usize = 100;
/// Of tools, of folders and of hosts.
const MAX_GRANTS: usize = 1_000;

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBase {
    /// Up to 64 letters, digits, `-`, `_` and `.`, starting with a letter or digit.
    pub name: String,
    /// `granite`, `multilingual`, `english`, or one from the settings. By default the setting `default_profile`.
    pub profile: Option<String>,
    pub chunk_tokens: Option<usize>,
    pub chunk_overlap: Option<usize>,
    pub synonyms: Option<Vec<Vec<String>>>,
    pub dictionary: Option<Vec<String>>,
    pub chat_model: Option<String>,
    pub strict: Option<bool>,
    pub tools: Option<bool>,
    pub allowed_tools: Option<Vec<String>>,
    pub allowed_folders: Option<Vec<String>>,
    pub allowed_hosts: Option<Vec<String>>,
    pub prompt: Option<Templates>,
    pub question_log_days: Option<u32>,
}

/// What is left out stays as it is.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BaseEdit {
    /// The most tokens in a chunk, from 32 to 8,192; never more than the embedding model reads.
    chunk_tokens: Option<usize>,
    /// How many tokens neighbouring chunks may share, up to half of `chunk_tokens`.
    chunk_overlap: Option<usize>,
    /// Groups of words or phrases that mean the same.
    synonyms: Option<Vec<Vec<String>>>,
    /// Words that count as a whole, such as product names.
    dictionary: Option<Vec<String>>,
    /// The name of a chat model; `default` by default.
    chat_model: Option<String>,
    /// Whether answers leave out sentences that no source supports.
    strict: Option<bool>,
    /// Whether answers may use tools, unless a request says otherwise.
    tools: Option<bool>,
    /// Names of tools, and patterns that end in `*`, which admit only read-only tools. By default the built-in tools.
    /// Only an administrator of every base may change it, and the next two.
    allowed_tools: Option<Vec<String>>,
    /// The folders under `sources.roots` that the base's own administrators may follow.
    allowed_folders: Option<Vec<String>>,
    /// The entries of `sources.allowed_hosts` that they may follow.
    allowed_hosts: Option<Vec<String>>,
    /// Replaces all of the base's own parts of the prompt.
    prompt: Option<Templates>,
    /// How long its questions are logged, up to the setting of this name. 0 switches the log off, and empties it.
    question_log_days: Option<u32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Base)]
pub struct BaseView {
    pub name: String,
    /// The caller's own.
    level: Level,
    /// Whether any of its documents has ever named its readers.
    has_readers: bool,
    /// How long its administrators can read the questions that are asked; 0 if none are logged.
    question_log_days: u32,
    /// Where a rollback leads. Null if there is nowhere, and below `admin`.
    previous: Option<Previous>,
    pub profile: String,
    pub chunks: i64,
    pub documents: Counts,
    /// How many of its unfinished documents already answer, by keywords alone.
    keywords_only: i64,
    chunk_tokens: usize,
    chunk_overlap: usize,
    synonyms: Vec<Vec<String>>,
    dictionary: Vec<String>,
    chat_model: String,
    strict: bool,
    tools: bool,
    allowed_tools: Vec<String>,
    /// Null, as is `allowed_hosts`, below `admin`.
    allowed_folders: Option<Vec<String>>,
    allowed_hosts: Option<Vec<String>>,
    prompt: Templates,
    #[schema(format = DateTime)]
    pub created_at: String,
}

#[derive(Serialize, ToSchema)]
struct Previous {
    profile: String,
    chunk_tokens: usize,
}

#[derive(Serialize, ToSchema)]
pub struct BaseList {
    pub bases: Vec<BaseView>,
}

impl Session {
    pub async fn create_base(&self, new: NewBase) -> Result<BaseView> {
        self.administer()?;
        let name = new.name.clone();
        self.deed(Action::CreateBase).on(&name).by(self.make_base(new)).await?;
        self.base(&name).await
    }

    async fn make_base(&self, new: NewBase) -> Result<()> {
        let NewBase {
            name,
            profile,
            chunk_tokens,
            chunk_overlap,
            synonyms,
            dictionary,
            chat_model,
            strict,
            tools,
            allowed_tools,
            allowed_folders,
            allowed_hosts,
            prompt,
            question_log_days,
        } = new;
        check_name(&name)?;
        let profile = profile.as_deref().unwrap_or(&self.0.settings.default_profile);
        let chunking =
            Chunking { tokens: self.0.settings.profile(profile)?.chunk_tokens, overlap: 0 };
        let edit = BaseEdit {
            chunk_tokens,
            chunk_overlap,
            synonyms,
            dictionary,
            chat_model,
            strict,
            tools,
            allowed_tools,
            allowed_folders,
            allowed_hosts,
            prompt,
            question_log_days,
        };
        let (vocabulary, answering, grants) = Default::default();
        let settings =
            self.edited(BaseSettings { chunking, vocabulary, answering, grants }, edit)?;
        self.0.catalog.create_base(&name, profile, settings).await
    }

    /// Only in a new catalog, so that a deleted `default` stays deleted.
    pub(super) async fn create_default_base(&self) -> Result<()> {
        if self.0.catalog.has_never_had_a_base().await? {
            self.make_base(NewBase { name: DEFAULT_BASE.into(), ..NewBase::default() }).await?;
        }
        Ok(())
    }

    pub async fn bases(&self) -> Result<BaseList> {
        let mut bases = Vec::new();
        for base in
            self.0.catalog.bases().await?.into_iter().filter(|base| self.reaches(&base.name))
        {
            bases.push(self.view(base).await?);
        }
        Ok(BaseList { bases })
    }

    pub async fn base(&self, name: &str) -> Result<BaseView> {
        self.view(self.open(name, Level::Read).await?).await
    }

    pub async fn edit_base(&self, name: &str, edit: BaseEdit) -> Result<BaseView> {
        let base = self.open(name, Level::Admin).await?;
        let log_days = edit.question_log_days;
        let fields = serde_json::json!(edit).as_object().cloned().into_iter().flatten();
        let deed = self.deed(Action::EditBase).in_base(&base);
        let deed = fields.filter(|(_, value)| !value.is_null()).fold(
            deed,
            |deed, (name, value)| match name.as_str() {
                "synonyms" | "dictionary" | "prompt" => deed.with(&name, "changed"),
                _ => deed.with(&name, value),
            },
        );
        deed.by(self.0.catalog.update_base(base.id, |before| self.edited(before, edit))).await?;
        if let Some(days) = log_days {
            self.0.catalog.expire_asked(base.id, days).await?;
        }
        self.0.worker.queue_for_chunking(Some(base.id)).await?;
        self.base(name).await
    }

    pub async fn delete_base(&self, name: &str) -> Result<()> {
        let base = self.open(name, Level::Admin).await?;
        self.deed(Action::DeleteBase)
            .in_base(&base)
            .by(self.0.catalog.delete_base(base.id))
            .await?;
        // Answers in other bases may quote its documents until those have gone.
        self.0.catalog.remove_all(Some(base.id)).await?;
        self.0.worker.notify_queue_changed();
        self.0.searcher.indexes.remove_orphans().await
    }

    fn edited(&self, before: BaseSettings, edit: BaseEdit) -> Result<BaseSettings> {
        let answering = self.answering(&edit, before.answering)?;
        let grants = self.grants(&edit, before.grants)?;
        let (chunking, vocabulary) = edit.apply(before.chunking, before.vocabulary)?;
        Ok(BaseSettings { chunking, vocabulary, answering, grants })
    }

    fn grants(&self, edit: &BaseEdit, before: Grants) -> Result<Grants> {
        let grants = Grants {
            folders: edit.allowed_folders.clone().unwrap_or_else(|| before.folders.clone()),
            hosts: edit.allowed_hosts.clone().unwrap_or_else(|| before.hosts.clone()),
        };
        if grants != before {
            self.administer()?;
            check_grants(&grants)?;
        }
        Ok(grants)
    }

    fn answering(&self, edit: &BaseEdit, before: AnswerSettings) -> Result<AnswerSettings> {
        let picked = edit.chat_model.as_deref().filter(|name| *name != DEFAULT_CHAT);
        picked.map(|name| self.0.searcher.models.chats.get(name)).transpose()?;
        edit.prompt.as_ref().map(check_templates).transpose()?;
        let new_tools =
            edit.allowed_tools.clone().filter(|new| *new != lorebase_tools::allowed_tools(&before));
        if let Some(patterns) = &new_tools {
            // Tools act with the service's own keys, so no tenant may widen its list.
            self.administer()?;
            check_allowed_tools(patterns)?;
        }
        let most = self.0.settings.question_log_days;
        if edit.question_log_days.is_some_and(|days| days > most) {
            return Err(Code::LimitExceeded.because(format!(
                "`question_log_days` may be at most {most}, as the setting of that name says"
            )));
        }
        Ok(AnswerSettings {
            question_log_days: edit.question_log_days.or(before.question_log_days),
            chat_model: if edit.chat_model.is_some() {
                picked.map(String::from)
            } else {
                before.chat_model
            },
            strict: edit.strict.unwrap_or(before.strict),
            tools: edit.tools.unwrap_or(before.tools),
            allowed_tools: new_tools.or(before.allowed_tools),
            prompt: edit.prompt.clone().unwrap_or(before.prompt),
        })
    }

    async fn view(&self, base: Base) -> Result<BaseView> {
        let Holdings { chunks, documents, keywords_only } =
            self.0.catalog.holdings_within(&base, self.scope(&base)).await?;
        let (level, question_log_days) = (
            self.clearance().level_in(base.id).unwrap_or(Level::Read),
            self.question_log_days(&base),
        );
        let previous = match level {
            Level::Admin => self.0.catalog.generation(base.id, GenerationState::Previous).await?,
            Level::Read | Level::Write => None,
        };
        let grants = (level == Level::Admin).then_some(base.grants);
        let (allowed_folders, allowed_hosts) =
            grants.map(|grants| (grants.folders, grants.hosts)).unzip();
        let allowed_tools = lorebase_tools::allowed_tools(&base.answering);
        Ok(BaseView {
            name: base.name,
            level,
            has_readers: base.has_readers,
            question_log_days,
            previous: previous
                .map(|old| Previous { profile: old.profile, chunk_tokens: old.chunking.tokens }),
            profile: base.generation.profile,
            chunks,
            documents,
            keywords_only,
            chunk_tokens: base.generation.chunking.tokens,
            chunk_overlap: base.generation.chunking.overlap,
            synonyms: base.vocabulary.synonyms,
            dictionary: base.vocabulary.dictionary,
            chat_model: base.answering.chat_model.unwrap_or_else(|| DEFAULT_CHAT.into()),
            strict: base.answering.strict,
            tools: base.answering.tools,
            allowed_tools,
            allowed_folders,
            allowed_hosts,
            prompt: base.answering.prompt,
            created_at: base.created_at,
        })
    }
}

impl BaseEdit {
    fn apply(self, chunking: Chunking, vocabulary: Vocabulary) -> Result<(Chunking, Vocabulary)> {
        let tokens = self.chunk_tokens.unwrap_or(chunking.tokens);
        let overlap = self.chunk_overlap.unwrap_or(chunking.overlap);
        let chunking = Chunking::new(tokens, overlap)?;
        let synonyms = self.synonyms.unwrap_or(vocabulary.synonyms);
        let dictionary = self.dictionary.unwrap_or(vocabulary.dictionary);
        let phrases = || synonyms.iter().flatten().chain(&dictionary);
        if phrases().count() > MAX_PHRASES {
            let detail =
                format!("a base may have at most {MAX_PHRASES} synonyms and dictionary words");
            return Err(Code::LimitExceeded.because(detail));
        }
        if phrases().any(|phrase| {
            !phrase.contains(char::is_alphanumeric) || phrase.chars().count() > MAX_PHRASE_CHARS
        }) {
            let detail = format!(
                "a synonym or dictionary word needs a letter or digit, and at most {MAX_PHRASE_CHARS} characters"
            );
            return Err(Code::InvalidRequest.because(detail));
        }
        Ok((chunking, Vocabulary { synonyms, dictionary }))
    }
}

/// A name need not exist yet, since its server may be down.
fn check_allowed_tools(patterns: &[String]) -> Result<()> {
    if patterns.len() <= MAX_GRANTS && patterns.iter().all(|one| lorebase_tools::is_pattern(one)) {
        return Ok(());
    }
    Err(Code::InvalidRequest.because(format!(
        "`allowed_tools` holds up to {MAX_GRANTS} names as GET /api/v1/tools lists them, or their beginnings followed by `*`"
    )))
}

/// A folder need not exist yet, since it may be unmounted.
fn check_grants(Grants { folders, hosts }: &Grants) -> Result<()> {
    let is_plain = |path: &Path| {
        path.is_absolute() && !path.components().any(|part| part == Component::ParentDir)
    };
    if folders.len().max(hosts.len()) <= MAX_GRANTS && folders.iter().map(Path::new).all(is_plain) {
        return Ok(());
    }
    Err(Code::InvalidRequest.because(format!(
        "`allowed_folders` holds up to {MAX_GRANTS} absolute paths without `..`, and `allowed_hosts` as many hosts"
    )))
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= MAX_NAME_CHARS
    {
        return Ok(());
    }
    Err(Code::InvalidRequest.because(format!(
        "a name has 1 to {MAX_NAME_CHARS} letters, digits, `-`, `_` and `.`, and starts with a letter or digit"
    )))
}
