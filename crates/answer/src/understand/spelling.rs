//! Mends slips of the keyboard in English words, by the words of the base.

use lorebase_catalog::{Base, Filter};
use lorebase_common::error::Result;
use lorebase_document::patterns;
use lorebase_search::Searcher;

const SHORTEST_WORD: usize = 4;
const MOST_WORDS: usize = 24;
/// How chat writes the small words, which are too short to tell by their letters.
const SHORTHAND: [(&str, &str); 12] = [
    ("wen", "when"),
    ("wat", "what"),
    ("wut", "what"),
    ("whats", "what is"),
    ("wher", "where"),
    ("wheres", "where is"),
    ("ther", "there"),
    ("hw", "how"),
    ("u", "you"),
    ("ur", "your"),
    ("abt", "about"),
    ("teh", "the"),
];

patterns! {
    /// With what makes it a part of a code, a path or an address.
    WORD = r#""[^"]*"|[0-9A-Za-z\u{c0}-\u{24f}]+(?:[-_./@][0-9A-Za-z]+)*"#;
}

/// A word is mended only if the base lacks it, and the embedder's tokenizer knows the other word better.
/// So a real word that the documents do not use stays as it is.
pub async fn mended(
    question: &str,
    searcher: &Searcher,
    base: &Base,
    filter: Option<&Filter>,
) -> Result<String> {
    let is_plain = |word: &regex::Match| {
        let may_be_capital = usize::from(word.start() == 0);
        word.len() >= SHORTEST_WORD
            && word.as_str().bytes().enumerate().all(|(at, byte)| {
                byte.is_ascii_lowercase() || at < may_be_capital && byte.is_ascii_uppercase()
            })
    };
    let words = WORD.find_iter(question).filter(is_plain).map(|word| word.as_str().to_lowercase());
    let mut words: Vec<_> = words.take(MOST_WORDS).collect();
    let mut mends = Vec::new();
    if !words.is_empty() && base.generation.model.is_some() {
        let model = searcher
            .models
            .embedder(&searcher.settings.profile(&base.generation.profile)?.embedding)
            .await?;
        let whole = model.count_tokens("the");
        words.retain(|word| model.count_tokens(word) > whole);
        for (word, near) in words.iter().zip(searcher.spellings(base, words.clone(), filter).await?)
        {
            let is_commoner = |other: &String| {
                model.count_tokens(other) < model.count_tokens(word)
                    || other.len() >= word.len()
                        && model.count_tokens(other) == model.count_tokens(word)
                        && word.len() > 5
            };
            mends.extend(near.into_iter().find(is_commoner).map(|other| (word, other)));
        }
    }
    let mend = |found: &regex::Captures| {
        let word = &found[0];
        let short = SHORTHAND.iter().find(|(short, _)| *short == word).map(|(_, long)| *long);
        let mended = mends
            .iter()
            .find(|(slip, _)| slip.eq_ignore_ascii_case(word))
            .map(|(_, other)| other.as_str());
        short.or(mended).unwrap_or(word).to_owned()
    };
    Ok(WORD.replace_all(question, mend).into_owned())
}
