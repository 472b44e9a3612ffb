-- Format 2. A principal is `user:NAME`, `group:NAME` or `key:ID`, in lower case.

-- A deleted user's row stays, since documents may still name it as their reader.
CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE, -- marks what belongs to it
    name TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL CHECK (state IN ('active', 'disabled', 'deleted')),
    is_admin INTEGER NOT NULL,
    group_names TEXT NOT NULL, -- a JSON list
    password_hash TEXT, -- Argon2id, as a PHC string
    issuer TEXT,
    subject TEXT,
    signed_in_at INTEGER,
    created_at INTEGER NOT NULL,
    UNIQUE (issuer, subject)
);

CREATE TABLE sessions (
    hash BLOB NOT NULL PRIMARY KEY, -- BLAKE3 of the token, which is 256 random bits
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);

-- Tries at a password since it was last given right.
CREATE TABLE password_tries (
    name_hash BLOB NOT NULL, -- people type passwords where their name belongs
    created_at INTEGER NOT NULL
);
CREATE INDEX password_tries_by_name ON password_tries (name_hash, created_at);

CREATE TABLE base_members (
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    member TEXT NOT NULL,
    level TEXT NOT NULL CHECK (level IN ('read', 'write', 'admin')),
    PRIMARY KEY (base_id, member)
);
CREATE INDEX base_members_by_member ON base_members (member);

ALTER TABLE api_keys ADD COLUMN user_id INTEGER REFERENCES users ON DELETE CASCADE; -- of a personal key
ALTER TABLE api_keys ADD COLUMN origins TEXT; -- of a publishable key: a JSON list

ALTER TABLE bases ADD COLUMN has_readers INTEGER NOT NULL DEFAULT 0; -- whether a document ever had any
ALTER TABLE documents ADD COLUMN readers TEXT; -- a JSON list; null for all of the base's members
ALTER TABLE documents ADD COLUMN next_readers TEXT; -- JSON: what they become once the newest version answers

-- The items of that list, by which lists and counts are cut down.
CREATE TABLE document_readers (
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    reader TEXT NOT NULL,
    PRIMARY KEY (document_id, reader)
);

-- It names bases and callers in words, and so outlasts them.
CREATE TABLE audit_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    address TEXT,
    action TEXT NOT NULL,
    base TEXT,
    target TEXT,
    detail TEXT NOT NULL -- JSON
);
CREATE INDEX audit_entries_by_time ON audit_entries (created_at);

CREATE INDEX conversations_of_visitors ON conversations (updated_at) WHERE owner LIKE '%/%';

-- A file that is moved keeps its readers.
CREATE INDEX versions_by_hash ON versions (hash);
