-- Files sent to /v1/files, which name no base. Attaching one moves its bytes into a document with the same name.
CREATE TABLE loose_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE, -- the id that callers know
    owner TEXT NOT NULL, -- the id of the key that sent it
    state TEXT NOT NULL CHECK (state IN ('receiving', 'loose', 'attached')),
    file_name TEXT NOT NULL,
    purpose TEXT NOT NULL,
    size INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX loose_files_by_owner ON loose_files (owner, state, size);

CREATE TABLE loose_file_parts (
    file_id INTEGER NOT NULL REFERENCES loose_files ON DELETE CASCADE,
    number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (file_id, number)
);

-- What a base was called when it was created as a vector store, whose names are free text.
CREATE TABLE store_labels (
    base_id INTEGER PRIMARY KEY REFERENCES bases ON DELETE CASCADE,
    label TEXT NOT NULL -- JSON: name and metadata
);

-- Files that were attached in one call.
CREATE TABLE file_batches (
    name TEXT NOT NULL PRIMARY KEY, -- the id that callers know
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    file_names TEXT NOT NULL, -- a JSON list
    created_at INTEGER NOT NULL
);
