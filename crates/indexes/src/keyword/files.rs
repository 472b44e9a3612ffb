//! The keyword index's files: whether they are whole, what they hold, and ridding them of deleted text.

use lorebase_catalog::{ChunkId, DocumentId};
use lorebase_common::error::{Error, Result};
use tantivy::indexer::{LogMergePolicy, NoMergePolicy};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, SegmentMeta, TERMINATED};

use super::{CHUNK_FIELD, KeywordIndex};
use crate::errors::keyword_failed;
use crate::{Entry, Purge, room};

impl KeywordIndex {
    pub(super) fn verify_files(&self) -> Result<()> {
        self.finish_merges()?;
        // Opened anew, since the open index would serve a deleted file from its mapping.
        match tantivy::Index::open_in_dir(&self.folder)
            .map_err(keyword_failed)?
            .validate_checksum()
            .map_err(keyword_failed)?
            .iter()
            .min()
        {
            Some(file) => Err(Error::internal(format_args!(
                "{} fails its checksum",
                self.folder.join(file).display()
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for segment in self.reader.searcher().segment_readers() {
            let chunk_ids = segment.fast_fields().i64(CHUNK_FIELD).map_err(keyword_failed)?;
            let documents = segment.inverted_index(self.document).map_err(keyword_failed)?;
            let mut terms = documents.terms().stream()?;
            while let Some((term, info)) = terms.next() {
                let term = term.try_into().map_err(Error::internal)?;
                let document_id = DocumentId(tantivy::u64_to_i64(u64::from_be_bytes(term)));
                let mut postings =
                    documents.read_postings_from_terminfo(info, IndexRecordOption::Basic)?;
                while postings.doc() != TERMINATED {
                    let chunk_id = chunk_ids.first(postings.doc()).map(ChunkId);
                    if let Some(chunk_id) = chunk_id.filter(|_| !segment.is_deleted(postings.doc()))
                    {
                        entries.push(Entry { chunk_id, document_id, digest: None });
                    }
                    postings.advance();
                }
            }
        }
        Ok(entries)
    }

    /// A deleted chunk's terms stay in its segment until that is written anew.
    pub(super) fn start_merges(&self) -> Result<Purge<Self>> {
        self.finish_merges()?;
        let segments = self.index.searchable_segment_metas().map_err(keyword_failed)?;
        let littered = || segments.iter().filter(|segment| segment.has_deletes());
        let all: u64 = segments.iter().map(|segment| u64::from(segment.max_doc())).sum();
        let copied: u64 = littered().map(|segment| u64::from(segment.num_docs())).sum();
        let bytes = self.reader.searcher().space_usage()?.total().get_bytes();
        room::require(&self.folder, bytes / all.max(1) * copied)?;

        let ids: Vec<_> = littered().map(SegmentMeta::id).collect();
        let mut writer = self.writer()?;
        // A merge of the writer's own choosing could take the same segments.
        writer.set_merge_policy(Box::new(NoMergePolicy));
        let merges: Vec<_> = ids.iter().map(|id| writer.merge(&[*id])).collect();
        Ok(Box::new(move |this: &Self| {
            let failures: Vec<_> =
                merges.into_iter().filter_map(|merge| merge.wait().err()).collect();
            let writer = this.writer()?;
            writer.set_merge_policy(Box::new(LogMergePolicy::default()));
            this.reader.reload().map_err(keyword_failed)?;
            writer.garbage_collect_files().wait().map_err(keyword_failed)?;
            // A merge also fails if its segment was emptied and dropped meanwhile.
            let remains = this
                .index
                .searchable_segment_ids()
                .map_err(keyword_failed)?
                .iter()
                .any(|id| ids.contains(id));
            match failures.into_iter().next() {
                Some(failure) if remains => Err(keyword_failed(failure)),
                _ => Ok(false),
            }
        }))
    }
}
