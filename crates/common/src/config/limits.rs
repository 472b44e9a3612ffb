//! The largest input and the most load that are accepted.

use serde::Deserialize;

const MEGABYTE: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub file_mb: u64,
    pub request_mb: u64,
    pub query_chars: usize,
    pub top_k: usize,
    pub filter_depth: usize,
    pub queued_documents: u32,
    pub concurrent_requests: u16,
    pub concurrent_questions: u16,
    pub concurrent_uploads: u16,
    /// The longest wait for the CPU that a question is let in for.
    pub wait_seconds: u32,
    /// How long a connection may take to send its next request's headers.
    pub idle_seconds: u32,
    /// How many bases have their indexes open.
    pub open_bases: usize,
    /// How long a search may take, its waits included.
    pub search_seconds: u32,
    /// How long a parser may go without finishing a page.
    pub parse_seconds: u64,
    pub parse_memory_mb: u64,
    pub pages: u32,
    pub unpacked_mb: u64,
    pub members: u32,
    pub nesting: u32,
    pub megapixels: u32,
    /// How many figures of one file are kept, and how much of them.
    pub figures: u32,
    pub figures_mb: u64,
}

impl Default for Limits {
    fn default() -> Self {
        let readers = lorebase_document::Limits::default();
        Self {
            file_mb: 200,
            request_mb: 1_000,
            query_chars: 8_000,
            top_k: 100,
            filter_depth: 16,
            queued_documents: 100_000,
            concurrent_requests: 1_024,
            concurrent_questions: 256,
            concurrent_uploads: 256,
            wait_seconds: 30,
            idle_seconds: 30,
            open_bases: 64,
            search_seconds: 300,
            parse_seconds: 120,
            parse_memory_mb: 2_000,
            pages: readers.pages,
            unpacked_mb: readers.unpacked_mb,
            members: readers.members,
            nesting: readers.nesting,
            megapixels: readers.megapixels,
            figures: 1_000,
            figures_mb: 100,
        }
    }
}

impl Limits {
    pub fn file_bytes(&self) -> u64 {
        self.file_mb.saturating_mul(MEGABYTE)
    }

    /// Always room for one file of the largest size, with the parts around it.
    pub fn request_bytes(&self) -> u64 {
        self.request_mb.max(self.file_mb.saturating_add(1)).saturating_mul(MEGABYTE)
    }

    pub fn figures_bytes(&self) -> u64 {
        self.figures_mb.saturating_mul(MEGABYTE)
    }

    pub fn parse_memory_bytes(&self) -> u64 {
        self.parse_memory_mb.saturating_mul(MEGABYTE)
    }

    pub(super) fn for_readers(&self) -> lorebase_document::Limits {
        let Self { pages, unpacked_mb, members, nesting, megapixels, .. } = *self;
        lorebase_document::Limits { pages, unpacked_mb, members, nesting, megapixels }
    }
}
