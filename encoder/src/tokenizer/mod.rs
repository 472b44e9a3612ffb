//! From text to token ids.
//!
//! The `tokenizers` crate defines the result, but it tracks the offsets of every byte and its
//! Unigram model takes hundreds of megabytes. So the usual pipelines run here, and it is left the
//! unusual characters and the other pipelines.

mod bert_words;
mod file;
mod library;
mod pipeline;
mod sentencepiece_words;
mod template;
#[cfg(test)]
mod tests;
mod trie;
mod unigram;
mod vocabulary;
mod wordpiece;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use file::{Overrides, TokenizerFile};
use pipeline::Pipeline;
use template::Templates;
pub use template::Token;
use tokenizers::Result as Fallible;

use crate::Error;

/// The tokenizers in use.
static LIVE: Mutex<Vec<Weak<Tokenizer>>> = Mutex::new(Vec::new());

/// A model's tokenizer. It neither pads nor truncates, and reads the likes of `[SEP]` as text.
pub struct Tokenizer {
    source: Source,
    pipeline: Pipeline,
    templates: Templates,
}

/// What makes two tokenizers the same.
#[derive(PartialEq)]
struct Source {
    file: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
    overrides: Overrides,
}

impl Tokenizer {
    /// Loads the `tokenizer.json` in `folder`, or returns the live instance of that file.
    pub fn load(folder: &Path) -> Result<Arc<Self>, Error> {
        let file = folder.join("tokenizer.json");
        let metadata = file.metadata().map_err(|cause| Error::new(&file, cause))?;
        let resolved = folder.canonicalize().map_err(|cause| Error::new(folder, cause))?;
        let source = Source {
            file: resolved.join("tokenizer.json"),
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            overrides: Overrides::load(folder)?,
        };
        // Held while loading, so that a second caller waits for the first one's instance.
        let mut live = LIVE.lock().unwrap_or_else(PoisonError::into_inner);
        live.retain(|tokenizer| tokenizer.strong_count() > 0);
        if let Some(same) = live.iter().filter_map(Weak::upgrade).find(|live| live.source == source)
        {
            return Ok(same);
        }
        let tokenizer = Arc::new(guarded(&file, || Self::read(source))?);
        live.push(Arc::downgrade(&tokenizer));
        Ok(tokenizer)
    }

    fn read(source: Source) -> Fallible<Self> {
        let json = std::fs::read(&source.file)?;
        let file = TokenizerFile::parse(&json, &source.overrides)?;
        let templates = Templates::new(&file.post_processor)?;
        Ok(Self { source, templates, pipeline: Pipeline::new(file, &json)? })
    }

    /// The tokens in `text`, special tokens not counted.
    pub fn count(&self, text: &str) -> usize {
        // Only a damaged file fails, and embedding the text then reports it.
        self.ids(text).map_or(text.len(), |ids| ids.len())
    }

    pub(crate) fn special_tokens_in_single(&self) -> usize {
        self.templates.single.special_tokens()
    }

    pub(crate) fn special_tokens_in_pair(&self) -> usize {
        self.templates.pair.special_tokens()
    }

    /// A model's input, with at most `room` tokens of text.
    pub(crate) fn single(&self, text: &str, room: usize) -> Result<Vec<Token>, Error> {
        let mut ids = self.ids(text)?;
        ids.truncate(room);
        Ok(self.templates.single.fill(&ids, &[]))
    }

    /// A model's input, with at most `room` tokens of the two texts. The longer is cut first.
    pub(crate) fn pair(&self, first: &str, second: &str, room: usize) -> Result<Vec<Token>, Error> {
        let (mut first, mut second) = (self.ids(first)?, self.ids(second)?);
        let (shorter, longer) = if first.len() > second.len() {
            (&mut second, &mut first)
        } else {
            (&mut first, &mut second)
        };
        shorter.truncate(room / 2);
        longer.truncate(room - shorter.len());
        Ok(self.templates.pair.fill(&first, &second))
    }

    fn ids(&self, text: &str) -> Result<Vec<u32>, Error> {
        let lower = self.source.overrides.lowercase_first;
        let text = if lower { Cow::Owned(text.to_lowercase()) } else { Cow::Borrowed(text) };
        guarded(&self.source.file, || self.pipeline.ids(&text))
    }
}

/// The `tokenizers` crate trusts its file in places, and panics if that is damaged.
fn guarded<T>(file: &Path, work: impl FnOnce() -> Fallible<T>) -> Result<T, Error> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    outcome
        .unwrap_or_else(|_| Err("the file is damaged".into()))
        .map_err(|cause| Error::new(file, cause))
}
