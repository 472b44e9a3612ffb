//! The ids of rows. They are never reused.

macro_rules! row_ids {
    ($($name:ident),*) => {$(
        /// The default comes before every row.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, sqlx::Type)]
        #[sqlx(transparent, no_pg_array)]
        pub struct $name(pub i64);
    )*};
}

row_ids!(
    BaseId,
    ChunkId,
    ConversationId,
    DocumentId,
    GenerationId,
    JobId,
    LooseFileId,
    OperationId,
    RenditionId,
    SourceId,
    UserId,
    VersionId
);
