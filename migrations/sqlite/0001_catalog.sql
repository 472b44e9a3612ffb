-- Ids are AUTOINCREMENT so that none is ever used twice. Times are milliseconds since 1970, in UTC.

-- One row, written with the first base.
CREATE TABLE installation (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    uuid TEXT NOT NULL, -- names this catalog
    deleted_versions INTEGER NOT NULL DEFAULT 0 -- since the file was last rewritten
);

-- The running processes. What one of them holds is free once its row is gone.
CREATE TABLE workers (
    id TEXT NOT NULL PRIMARY KEY,
    replica TEXT NOT NULL, -- names its data folder
    expires_at INTEGER NOT NULL
);

CREATE TABLE leases (
    name TEXT NOT NULL PRIMARY KEY,
    worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE
);

CREATE TABLE bases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    vocabulary TEXT NOT NULL, -- JSON: synonyms and dictionary words
    last_change INTEGER NOT NULL DEFAULT 0, -- the counter of the change log
    promised_change INTEGER NOT NULL DEFAULT 0, -- a search waits until its indexes have applied this entry
    created_at INTEGER NOT NULL
);

CREATE TABLE generations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    uuid TEXT NOT NULL UNIQUE, -- names its indexes
    state TEXT NOT NULL CHECK (state IN ('building', 'live', 'previous', 'retired')),
    profile TEXT NOT NULL,
    chunk_tokens INTEGER NOT NULL,
    chunk_overlap INTEGER NOT NULL,
    fingerprint TEXT, -- of the embedding model, fixed by the first vector
    dimension INTEGER,
    vector_salt TEXT NOT NULL, -- shared by a base's generations, so that they share vectors
    passage_salt TEXT NOT NULL,
    reads_again INTEGER NOT NULL DEFAULT 0, -- whether its re-index parses the files anew
    created_at INTEGER NOT NULL
);
CREATE UNIQUE INDEX generations_by_base ON generations (base_id, state) WHERE state <> 'retired';

CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    name TEXT NOT NULL, -- the id that callers know
    archive_id INTEGER REFERENCES documents ON DELETE CASCADE,
    version INTEGER NOT NULL, -- the number of the newest upload, which status and error describe
    status TEXT NOT NULL CHECK (status IN ('queued', 'processing', 'ready', 'failed')),
    error_code TEXT,
    error_message TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (base_id, name)
);
CREATE INDEX documents_by_base ON documents (base_id, id);
CREATE INDEX documents_by_status ON documents (base_id, status, id);
CREATE INDEX documents_by_archive ON documents (archive_id) WHERE archive_id IS NOT NULL;

-- A document keeps at most two uploads: the newest, and the one that answers until that is ready.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    number INTEGER NOT NULL,
    file_name TEXT, -- null for text posted as JSON
    size INTEGER NOT NULL,
    hash BLOB NOT NULL,
    title TEXT,
    metadata TEXT NOT NULL, -- JSON
    extracted INTEGER NOT NULL DEFAULT 0,
    own_title TEXT, -- what the file says of itself; the caller's values come first
    own_metadata TEXT NOT NULL DEFAULT '{}',
    warnings TEXT NOT NULL DEFAULT '[]',
    UNIQUE (document_id, number)
);

CREATE TRIGGER deleted_versions_are_counted AFTER DELETE ON versions
BEGIN
    UPDATE installation SET deleted_versions = deleted_versions + 1;
END;

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version_id INTEGER UNIQUE REFERENCES versions ON DELETE CASCADE, -- null while it is being staged
    worker TEXT, -- who is staging it
    created_at INTEGER NOT NULL
);

CREATE TABLE file_parts (
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (file_id, number)
);

CREATE TABLE block_parts (
    version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    blocks TEXT NOT NULL, -- a JSON list
    PRIMARY KEY (version_id, number)
);

-- One version's chunks in one generation. Staged ones are in the indexes; only live ones answer.
CREATE TABLE renditions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    generation_id INTEGER NOT NULL REFERENCES generations ON DELETE CASCADE,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('writing', 'staged', 'live')),
    edition INTEGER NOT NULL, -- equal in two generations for chunks of the same text and title
    chunks INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX renditions_by_document ON renditions (document_id, generation_id, state);
CREATE INDEX renditions_by_generation ON renditions (generation_id, state, chunks);
CREATE INDEX renditions_by_version ON renditions (version_id);

CREATE TABLE vectors (
    key BLOB NOT NULL PRIMARY KEY, -- a hash of the salt, the model's fingerprint and the embedded text
    vector BLOB NOT NULL -- little-endian f32
);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rendition_id INTEGER NOT NULL REFERENCES renditions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    passage_key BLOB NOT NULL, -- a hash of the salt and the text, equal for copies of a passage
    vector_key BLOB NOT NULL,
    heading TEXT NOT NULL, -- JSON
    span TEXT NOT NULL, -- JSON: pages, rows or times
    text TEXT NOT NULL,
    UNIQUE (rendition_id, number)
);
CREATE INDEX chunks_by_passage ON chunks (passage_key);
CREATE INDEX chunks_by_vector ON chunks (vector_key);

CREATE TRIGGER vectors_go_with_their_last_chunk AFTER DELETE ON chunks
WHEN NOT EXISTS (SELECT 1 FROM chunks WHERE vector_key = old.vector_key)
BEGIN
    DELETE FROM vectors WHERE key = old.vector_key;
END;

-- Only a document's latest entry is kept, also after its deletion, so a replay from 0 is a rebuild.
CREATE TABLE changes (
    document_id INTEGER PRIMARY KEY,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    number INTEGER NOT NULL,
    UNIQUE (base_id, number)
);

-- Whatever outdates a job deletes its row, and a job without its row commits nothing.
CREATE TABLE ingest_jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version_id INTEGER NOT NULL UNIQUE REFERENCES versions ON DELETE CASCADE,
    lane TEXT NOT NULL CHECK (lane IN ('light', 'heavy')),
    worker TEXT, -- null while it waits
    attempt INTEGER NOT NULL DEFAULT 0, -- only the latest may write
    reserved_for TEXT, -- the worker that has the file's password
    progress TEXT -- JSON
);
CREATE INDEX ingest_jobs_by_lane ON ingest_jobs (worker, lane, id);

-- Re-indexes and syncs, with their history. The API calls them jobs.
CREATE TABLE operations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    request TEXT NOT NULL, -- JSON
    progress TEXT, -- JSON
    result TEXT, -- JSON
    error_code TEXT,
    error_message TEXT,
    worker TEXT,
    attempt INTEGER NOT NULL DEFAULT 0,
    holds_queue INTEGER NOT NULL DEFAULT 0, -- while it runs, the base's ingest jobs wait
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER
);
CREATE INDEX operations_by_base ON operations (base_id, kind, id);
CREATE UNIQUE INDEX operations_under_way ON operations (base_id, kind) WHERE status IN ('queued', 'running');

CREATE TABLE labelled_questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    name TEXT NOT NULL,
    question TEXT NOT NULL,
    relevant TEXT NOT NULL, -- JSON: document ids and their grades
    UNIQUE (base_id, name)
);
