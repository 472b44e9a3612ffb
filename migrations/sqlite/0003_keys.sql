-- The keys that an administrator made. Revoking one deletes its row.
CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    hash BLOB NOT NULL UNIQUE, -- BLAKE3 of the secret, which is 256 random bits
    name TEXT NOT NULL,
    level TEXT NOT NULL CHECK (level IN ('read', 'write', 'admin')),
    every_base INTEGER NOT NULL, -- if 0, only those in api_key_bases, which may be none
    filter TEXT, -- JSON
    requests_per_minute INTEGER,
    created_at INTEGER NOT NULL
);

-- By row, so that a later base of the same name is another base.
CREATE TABLE api_key_bases (
    key_id INTEGER NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    PRIMARY KEY (key_id, base_id)
);
