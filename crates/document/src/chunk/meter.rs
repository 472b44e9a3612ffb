//! Measures text in the embedding model's tokens.

/// WordPiece counts a word of any length as one unknown token, so length has a price of its own.
const MOST_BYTES_PER_TOKEN: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Meter<'a> {
    count: &'a dyn Fn(&str) -> usize,
    max_tokens: usize,
    /// What the tokenizer adds to every text, such as `[CLS]` and `[SEP]`.
    special_tokens: usize,
}

impl<'a> Meter<'a> {
    pub fn new(count: &'a dyn Fn(&str) -> usize, max_tokens: usize) -> Self {
        Self { count, max_tokens, special_tokens: count("") }
    }

    /// The tokens that a chunk has for context and text.
    pub fn capacity(&self) -> usize {
        self.max_tokens.saturating_sub(self.special_tokens)
    }

    /// About what `text` adds to a chunk. Text that cannot fit for its length alone is not
    /// tokenized.
    pub fn cost(&self, text: &str) -> usize {
        let for_length = text.len().div_ceil(MOST_BYTES_PER_TOKEN);
        if text.is_empty() || for_length > self.max_tokens {
            return for_length;
        }
        (self.count)(text).saturating_sub(self.special_tokens).max(for_length)
    }

    /// The tokens in white space, which most tokenizers do not count.
    pub fn gap(&self, space: &str) -> usize {
        (self.count)(space).saturating_sub(self.special_tokens)
    }

    /// The exact test, since tokens need not add up where texts are joined.
    pub fn fits(&self, embedded_text: &str) -> bool {
        (self.count)(embedded_text) <= self.max_tokens
    }

    /// The start of `text` that costs at most `tokens`, in whole words where it has any.
    pub fn clip<'t>(&self, mut text: &'t str, tokens: usize) -> &'t str {
        loop {
            let cost = self.cost(text);
            if cost <= tokens {
                return text;
            }
            let start = &text[..text.floor_char_boundary(text.len() * tokens / cost)];
            let word_end = start.rfind(' ').filter(|end| *end > start.len() / 2);
            text = start[..word_end.unwrap_or(start.len())].trim_end();
        }
    }
}
