//! What a crawl and the check for sign-in pages need of a page.
//!
//! It runs in the service, so it only splits the page into tags, and builds no tree.

use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};

/// A page's later bytes are not looked at.
const READ_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Outline {
    pub title: String,
    pub base: Option<String>,
    /// As written, without those that robots are asked not to follow.
    pub links: Vec<String>,
    pub forbids_indexing: bool,
    pub has_password_field: bool,
    /// Of the text that it shows, without white space.
    pub text_bytes: usize,
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    forbids_following: bool,
    within: Within,
}

#[derive(Default)]
enum Within {
    #[default]
    Text,
    Title,
    Code,
}

struct Sink(RefCell<Reader>);

impl Outline {
    pub fn of(html: &str) -> Self {
        let input = BufferQueue::default();
        input.push_back(html[..html.floor_char_boundary(READ_BYTES)].into());
        let tokenizer = Tokenizer::new(Sink(RefCell::default()), Default::default());
        // It stops early only for a sink that asks it to.
        let _ = tokenizer.feed(&input);
        tokenizer.end();
        let Reader { mut outline, forbids_following, .. } = tokenizer.sink.0.into_inner();
        if forbids_following {
            outline.links.clear();
        }
        outline
    }
}

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        let mut reader = self.0.borrow_mut();
        match token {
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => return reader.start(&tag),
            Token::TagToken(_) => reader.within = Within::Text,
            Token::CharacterTokens(text) => match reader.within {
                Within::Text => {
                    reader.outline.text_bytes +=
                        text.split_whitespace().map(str::len).sum::<usize>()
                }
                Within::Title => reader.outline.title.push_str(&text),
                Within::Code => {}
            },
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

impl Reader {
    fn start(&mut self, tag: &Tag) -> TokenSinkResult<()> {
        let value = |name: &str| {
            let attribute = tag.attrs.iter().find(|attribute| &*attribute.name.local == name);
            attribute.map(|attribute| attribute.value.to_string())
        };
        let says = |name: &str, words: &[&str]| {
            let text = value(name).unwrap_or_default().to_lowercase();
            text.split([' ', ',']).any(|word| words.contains(&word))
        };
        let outline = &mut self.outline;
        match &*tag.name {
            "a" | "area" if !says("rel", &["nofollow"]) => outline.links.extend(value("href")),
            "frame" | "iframe" => outline.links.extend(value("src")),
            "base" if outline.base.is_none() => outline.base = value("href"),
            "input" => outline.has_password_field |= says("type", &["password"]),
            "meta" if says("name", &["robots", "lorebase"]) => {
                outline.forbids_indexing |= says("content", &["noindex", "none"]);
                self.forbids_following |= says("content", &["nofollow", "none"]);
            }
            "title" if outline.title.is_empty() && !tag.self_closing => {
                self.within = Within::Title;
                return TokenSinkResult::RawData(RawKind::Rcdata);
            }
            "script" | "style" if !tag.self_closing => {
                self.within = Within::Code;
                return TokenSinkResult::RawData(RawKind::Rawtext);
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
