//! Text on its way to a chat model, and back.

use lorebase_tools::Reach;
use serde::de::DeserializeOwned;

use crate::sentences;
use crate::source::Source;

/// What a chat template adds around a message.
pub const MESSAGE_TOKENS: usize = 8;
const LABEL_CHARS: usize = 200;

/// With tools, it also gives the name by which they know its document.
pub fn passage(source @ Source { n, base, hit, .. }: &Source, reach: Option<&Reach>) -> String {
    let mut label = label(source);
    if let Some((reach, base)) = reach.zip(base.as_ref()) {
        label += &format!(" (document: {})", reach.label(base, &hit.document_id));
    }
    format!("[{n}] {}\n{}\n\n", as_data(&label), as_data(&hit.text))
}

/// Its document's names, date and edition, and its headings.
pub fn label(Source { context, hit, .. }: &Source) -> String {
    let lines: Vec<_> = context.lines().collect();
    let is_unnamed =
        lines.len() <= hit.heading.iter().filter(|heading| **heading != hit.title).count();
    let labels = is_unnamed.then_some(hit.title.as_str()).into_iter().chain(lines);
    let label: String = labels.collect::<Vec<_>>().join(" / ").chars().take(LABEL_CHARS).collect();
    if hit.currency.in_force { label } else { label + " (not in force)" }
}

/// Keeps a document from forging a source number, a tag or a chat template's special token.
pub fn as_data(text: &str) -> String {
    without_tags(&sentences::disarm_marks(text))
}

pub fn without_tags(text: &str) -> String {
    let opens_tag = |at: usize| {
        let after = &text[at + 1..];
        after.starts_with(|next: char| next.is_alphabetic() || "|｜".contains(next))
            || after.trim_start().starts_with('/')
    };
    text.char_indices()
        .map(|(at, letter)| if letter == '<' && opens_tag(at) { '‹' } else { letter })
        .collect()
}

/// At most `bytes` of the text, with a sign if there was more.
pub fn clipped(text: &str, bytes: usize) -> String {
    const SIGN: &str = "… (cut short)";
    match text.len() > bytes {
        true => {
            format!("{}{SIGN}", &text[..text.floor_char_boundary(bytes.saturating_sub(SIGN.len()))])
        }
        false => text.into(),
    }
}

/// A server that cannot force JSON may wrap it in a fence or a sentence.
pub fn json_in<T: DeserializeOwned>(reply: &str) -> Option<T> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}
