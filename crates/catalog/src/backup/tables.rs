//! What a backup carries. The names of tables and columns are part of the file's format.
//!
//! A test fails when the schema has a table or column that is neither here nor left out on purpose.

use Kind::{Blob, FarDocument, Id, Int, Link, Text, Vector};

pub struct Table {
    pub name: &'static str,
    pub part: Part,
    /// Picks the rows to carry. `$1` is the base, unless the table is the installation's.
    pub rows: &'static str,
    /// New ids are given in this order, which breaks ties in ranking and orders lists.
    pub order: &'static str,
    pub columns: &'static [(&'static str, Kind)],
    /// Columns that a restore fills in by itself.
    pub filled: &'static [(&'static str, Filling)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Written while its base is hidden.
    Base,
    /// Only in a backup of everything. It waits for the last commit, and gives way to a row that is there.
    Installation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The row's own id, which a restore replaces.
    Id,
    /// The id of an earlier row of the named table.
    Link(&'static str),
    /// The id of a document of any base, which may come later or not at all.
    FarDocument,
    Int,
    Text,
    Blob,
    /// A chunk's row of `vectors`. They are written together, since a vector goes with its last chunk.
    Vector,
}

#[derive(Clone, Copy)]
pub enum Filling {
    Sql(&'static str),
    Uuid,
    HiddenName,
}

macro_rules! documents {
    () => {
        "(SELECT id FROM documents WHERE base_id = $1)"
    };
}
macro_rules! versions {
    () => {
        concat!("(SELECT id FROM versions WHERE document_id IN ", documents!(), ")")
    };
}
macro_rules! renditions {
    () => {
        "(SELECT r.id FROM generations g JOIN renditions r ON r.generation_id = g.id
        WHERE g.base_id = $1 AND g.state = 'live' AND r.state = 'live' AND r.lacks_vectors = 0)"
    };
}
macro_rules! turns {
    () => {
        "(SELECT u.id FROM conversations c JOIN turns u ON u.conversation_id = c.id WHERE c.base_id = $1)"
    };
}

const OF_A_BASE: Table = Table {
    name: "",
    part: Part::Base,
    rows: "base_id = $1",
    order: "id",
    columns: &[],
    filled: &[],
};
/// That of the live generation, which comes back as the first.
const OF_A_READING: Table = Table {
    rows: concat!(
        "version_id IN ",
        versions!(),
        " AND reading = (SELECT reading FROM versions WHERE id = version_id)"
    ),
    order: "",
    ..OF_A_BASE
};
const OF_THE_INSTALLATION: Table = Table { part: Part::Installation, rows: "1 = 1", ..OF_A_BASE };

/// Each comes after those that it links to.
#[rustfmt::skip]
pub static TABLES: &[Table] = &[
    Table {
        name: "bases",
        rows: "id = $1",
        columns: &[("id", Id), ("vocabulary", Text), ("answering", Text), ("grants", Text), ("format", Int), ("created_at", Int), ("rechunk_below", Int), ("has_readers", Int)],
        filled: &[("name", Filling::HiddenName)],
        ..OF_A_BASE
    },
    Table {
        name: "generations",
        rows: "base_id = $1 AND state = 'live'",
        columns: &[
            ("id", Id), ("base_id", Link("bases")), ("profile", Text), ("chunk_tokens", Int), ("chunk_overlap", Int),
            ("fingerprint", Text), ("dimension", Int), ("probes", Blob), ("vector_salt", Text), ("passage_salt", Text),
            ("created_at", Int),
        ],
        filled: &[("uuid", Filling::Uuid), ("state", Filling::Sql("'building'"))],
        ..OF_A_BASE
    },
    Table {
        name: "documents",
        columns: &[
            ("id", Id), ("base_id", Link("bases")), ("name", Text), ("archive_id", Link("documents")), ("version", Int),
            ("status", Text), ("error_code", Text), ("error_message", Text), ("created_at", Int), ("updated_at", Int),
            ("is_enabled", Int), ("given_date", Text), ("valid_from", Text), ("valid_until", Text), ("supersedes", Text),
            ("stands_alone", Int), ("readers", Text), ("next_readers", Text),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "document_readers",
        rows: concat!("document_id IN ", documents!()),
        order: "",
        columns: &[("document_id", Link("documents")), ("reader", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "base_members",
        order: "",
        columns: &[("base_id", Link("bases")), ("member", Text), ("level", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "corrections",
        rows: concat!("document_id IN ", documents!()),
        columns: &[
            ("document_id", Link("documents")), ("old_text", Text), ("new_text", Text), ("patches", Text), ("is_lost", Int),
            ("version", Int), ("created_at", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "curated_answers",
        order: "",
        columns: &[
            ("document_id", Link("documents")), ("base_id", Link("bases")), ("phrasings", Text), ("answer", Text),
            ("updated_at", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "curated_grounds",
        rows: concat!("answer_id IN ", documents!()),
        order: "",
        columns: &[("answer_id", Link("documents")), ("number", Int), ("document_id", Link("documents")), ("state", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "asked",
        columns: &[
            ("id", Id), ("base_id", Link("bases")), ("name", Text), ("owner", Text), ("actor", Text), ("way", Text),
            ("question", Text), ("searched", Text), ("outcome", Text), ("answer", Text), ("ms", Int), ("vote", Text),
            ("comment", Text), ("created_at", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "asked_sources",
        rows: "asked_id IN (SELECT id FROM asked WHERE base_id = $1)",
        order: "",
        columns: &[("asked_id", Link("asked")), ("number", Int), ("document_id", Link("documents")), ("is_cited", Int)],
        ..OF_A_BASE
    },
    Table {
        name: "versions",
        rows: concat!("id IN ", versions!()),
        columns: &[
            ("id", Id), ("document_id", Link("documents")), ("number", Int), ("file_name", Text), ("size", Int),
            ("hash", Blob), ("title", Text), ("metadata", Text), ("extracted", Int), ("own_title", Text),
            ("own_metadata", Text), ("warnings", Text),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "files",
        rows: concat!("version_id IN ", versions!()),
        columns: &[("id", Id), ("version_id", Link("versions")), ("created_at", Int)],
        ..OF_A_BASE
    },
    Table {
        name: "file_parts",
        rows: concat!("file_id IN (SELECT id FROM files WHERE version_id IN ", versions!(), ")"),
        order: "",
        columns: &[("file_id", Link("files")), ("number", Int), ("bytes", Blob)],
        ..OF_A_BASE
    },
    Table {
        name: "block_parts",
        columns: &[("version_id", Link("versions")), ("number", Int), ("blocks", Text), ("first_page", Int), ("last_page", Int)],
        ..OF_A_READING
    },
    Table {
        name: "figures",
        columns: &[("version_id", Link("versions")), ("number", Int), ("name", Text), ("caption", Text), ("page", Int), ("bytes", Blob)],
        ..OF_A_READING
    },
    Table {
        name: "renditions",
        rows: concat!("id IN ", renditions!()),
        columns: &[
            ("id", Id), ("generation_id", Link("generations")), ("document_id", Link("documents")),
            ("version_id", Link("versions")), ("chunks", Int), ("is_stale", Int), ("dated", Text), ("family", Text),
            ("sketch", Blob),
        ],
        // Later editions are the ids of jobs, which start at 1.
        filled: &[("state", Filling::Sql("'live'")), ("edition", Filling::Sql("0"))],
        ..OF_A_BASE
    },
    Table {
        name: "chunks",
        // By id, so that only ids are sorted.
        rows: concat!("id IN (SELECT id FROM chunks WHERE rendition_id IN ", renditions!(), ")"),
        columns: &[
            ("rendition_id", Link("renditions")), ("number", Int), ("passage_key", Blob), ("vector_key", Blob),
            ("heading", Text), ("span", Text), ("text", Text), ("vector", Vector),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "ingest_jobs",
        rows: concat!("version_id IN ", versions!()),
        columns: &[("version_id", Link("versions")), ("lane", Text)],
        filled: &[("base_id", Filling::Sql("(SELECT d.base_id FROM versions v JOIN documents d ON d.id = v.document_id WHERE v.id = $1)"))],
        ..OF_A_BASE
    },
    Table {
        name: "labelled_questions",
        columns: &[("base_id", Link("bases")), ("name", Text), ("question", Text), ("relevant", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "conversations",
        columns: &[
            ("id", Id), ("base_id", Link("bases")), ("owner", Text), ("name", Text), ("title", Text), ("created_at", Int),
            ("updated_at", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "turns",
        rows: concat!("id IN ", turns!()),
        columns: &[
            ("id", Id), ("conversation_id", Link("conversations")), ("question", Text), ("answer", Text), ("refused", Int),
            ("unsupported", Text), ("making", Text), ("queries", Text), ("created_at", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "turn_sources",
        rows: concat!("turn_id IN ", turns!()),
        order: "",
        columns: &[
            ("turn_id", Link("turns")), ("number", Int), ("document_id", FarDocument), ("source", Text),
            ("citations", Text), ("is_used", Int), ("is_nearest", Int),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "turn_calls",
        rows: concat!("turn_id IN ", turns!()),
        order: "",
        columns: &[("turn_id", Link("turns")), ("number", Int), ("outline", Text), ("content", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "sources",
        columns: &[
            ("id", Id), ("base_id", Link("bases")), ("name", Text), ("spec", Text), ("metadata_edition", Int),
            ("is_followed", Int), ("needs_grant", Int), ("sealed_credentials", Blob), ("last_listing", Text),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "synced_files",
        rows: "source_id IN (SELECT id FROM sources WHERE base_id = $1)",
        order: "",
        columns: &[
            ("source_id", Link("sources")), ("name", Text), ("document_id", Link("documents")), ("stamp", Text),
            ("metadata_edition", Int), ("job", Text), ("details", Text),
        ],
        ..OF_A_BASE
    },
    Table {
        name: "schedules",
        order: "",
        columns: &[("base_id", Link("bases")), ("cron", Text), ("time_zone", Text), ("reindex", Text), ("next_run", Int)],
        ..OF_A_BASE
    },
    Table {
        name: "store_labels",
        order: "",
        columns: &[("base_id", Link("bases")), ("label", Text)],
        ..OF_A_BASE
    },
    Table {
        name: "loose_files",
        // Their bytes are those of documents by now. The others expire within a day.
        rows: "state = 'attached'",
        columns: &[
            ("name", Text), ("owner", Text), ("state", Text), ("file_name", Text), ("purpose", Text), ("size", Int),
            ("created_at", Int),
        ],
        ..OF_THE_INSTALLATION
    },
    Table {
        name: "chat_models",
        order: "name",
        columns: &[("name", Text), ("spec", Text), ("api_key", Text), ("sealed_key", Blob), ("sealed_query", Blob)],
        ..OF_THE_INSTALLATION
    },
    Table {
        name: "audit_entries",
        columns: &[
            ("uuid", Text), ("created_at", Int), ("actor", Text), ("address", Text), ("action", Text), ("base", Text),
            ("target", Text), ("detail", Text),
        ],
        ..OF_THE_INSTALLATION
    },
    Table {
        name: "users",
        columns: &[
            ("id", Id), ("uuid", Text), ("name", Text), ("state", Text), ("is_admin", Int), ("group_names", Text),
            ("password_hash", Text), ("issuer", Text), ("subject", Text), ("signed_in_at", Int), ("created_at", Int),
        ],
        ..OF_THE_INSTALLATION
    },
    Table {
        name: "api_keys",
        columns: &[
            ("id", Id), ("uuid", Text), ("hash", Blob), ("name", Text), ("level", Text), ("every_base", Int),
            ("filter", Text), ("requests_per_minute", Int), ("created_at", Int), ("user_id", Link("users")), ("origins", Text),
        ],
        ..OF_THE_INSTALLATION
    },
    Table {
        name: "api_key_bases",
        order: "",
        columns: &[("key_id", Link("api_keys")), ("base_id", Link("bases"))],
        ..OF_THE_INSTALLATION
    },
];

impl Table {
    pub fn select(&self) -> String {
        let read = |(name, kind): &(&'static str, Kind)| match (self.name, *name, kind) {
            (_, _, Vector) => "(SELECT v.vector FROM vectors v WHERE v.key = chunks.vector_key)",
            // No worker comes along.
            ("documents", "status", _) => {
                "CASE status WHEN 'processing' THEN 'queued' ELSE status END"
            }
            // The documents get new ids, so all of them are queued.
            ("bases", "rechunk_below", _) => {
                "CASE WHEN rechunk_below IS NOT NULL THEN 9223372036854775807 END"
            }
            (_, name, _) => name,
        };
        let columns: Vec<_> = self.columns.iter().map(read).collect();
        let order = if self.order.is_empty() { "" } else { "ORDER BY" };
        let Self { name, rows, .. } = self;
        format!("SELECT {} FROM {name} WHERE {rows} {order} {}", columns.join(", "), self.order)
    }
}
