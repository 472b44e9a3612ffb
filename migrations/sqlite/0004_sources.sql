CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    name TEXT NOT NULL,
    spec TEXT NOT NULL, -- JSON: a folder or web addresses
    metadata_edition INTEGER NOT NULL DEFAULT 0, -- rises when the spec's metadata changes
    UNIQUE (base_id, name)
);

-- The files and pages that a sync has taken in.
CREATE TABLE synced_files (
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    name TEXT NOT NULL, -- its document's id, as callers know it
    document_id INTEGER REFERENCES documents ON DELETE SET NULL, -- null once a caller has deleted or replaced it
    stamp TEXT NOT NULL, -- a file's size and times, or a page's validators
    metadata_edition INTEGER NOT NULL,
    job TEXT NOT NULL, -- the UUID of the sync that stored its bytes
    PRIMARY KEY (source_id, name)
);
CREATE INDEX synced_files_by_document ON synced_files (document_id);

CREATE TABLE schedules (
    base_id INTEGER PRIMARY KEY REFERENCES bases ON DELETE CASCADE,
    cron TEXT NOT NULL,
    time_zone TEXT NOT NULL,
    reindex TEXT, -- JSON
    next_run INTEGER NOT NULL
);
