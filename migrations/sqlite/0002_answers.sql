ALTER TABLE bases ADD COLUMN answering TEXT NOT NULL DEFAULT '{}'; -- JSON: chat model, strictness, prompt templates

-- Those that an administrator added while serving.
CREATE TABLE chat_models (
    name TEXT NOT NULL PRIMARY KEY,
    spec TEXT NOT NULL, -- JSON
    api_key TEXT
);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    name TEXT NOT NULL, -- the id that callers know
    title TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (base_id, name)
);
CREATE INDEX conversations_by_base ON conversations (base_id, id);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    question TEXT NOT NULL,
    answer TEXT, -- null once a document that it cites is deleted
    refused INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation_id, id);

CREATE TABLE turn_sources (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    number INTEGER NOT NULL,
    document_id INTEGER REFERENCES documents ON DELETE CASCADE,
    source TEXT NOT NULL, -- JSON
    citations TEXT NOT NULL, -- a JSON list
    is_used INTEGER NOT NULL, -- whether the answer may repeat its text
    PRIMARY KEY (turn_id, number)
);
CREATE INDEX turn_sources_by_document ON turn_sources (document_id);

CREATE TRIGGER answers_go_with_the_documents_that_they_cite AFTER DELETE ON turn_sources WHEN old.is_used = 1
BEGIN
    UPDATE turns SET answer = NULL WHERE id = old.turn_id;
END;
