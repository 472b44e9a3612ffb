ALTER TABLE bases ADD COLUMN answering TEXT NOT NULL DEFAULT '{}'; -- JSON: chat model, strictness, tools, prompt templates

-- Those that an administrator added while serving.
CREATE TABLE chat_models (
    name TEXT NOT NULL PRIMARY KEY,
    spec TEXT NOT NULL, -- JSON
    api_key TEXT
);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    owner TEXT NOT NULL DEFAULT '', -- the id of the key that began it; empty for the key in the settings
    name TEXT NOT NULL, -- the id that callers know
    title TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (base_id, owner, name)
);
CREATE INDEX conversations_by_base ON conversations (base_id, owner, id);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    question TEXT NOT NULL,
    answer TEXT, -- null once a document that it cites is deleted
    unsupported TEXT NOT NULL DEFAULT '[]', -- JSON: its sentences that no source supports
    refused INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation_id, id);

CREATE TABLE turn_sources (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    number INTEGER NOT NULL,
    document_id INTEGER REFERENCES documents ON DELETE CASCADE,
    source TEXT, -- JSON; null for a document that only a tool's result tells of
    citations TEXT NOT NULL, -- a JSON list
    is_used INTEGER NOT NULL, -- whether the answer may repeat its text
    PRIMARY KEY (turn_id, number)
);
CREATE INDEX turn_sources_by_document ON turn_sources (document_id);

CREATE TABLE turn_calls (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    number INTEGER NOT NULL,
    outline TEXT NOT NULL, -- JSON: id, name, is_error, ms
    content TEXT, -- JSON: arguments and result; null once a document that the model read is deleted
    PRIMARY KEY (turn_id, number)
);

-- A model may copy any passage that it read into the arguments of any call.
CREATE TRIGGER answers_go_with_the_documents_that_they_cite AFTER DELETE ON turn_sources
BEGIN
    UPDATE turns SET answer = NULL, unsupported = '[]' WHERE id = old.turn_id AND old.is_used = 1;
    UPDATE turn_calls SET content = NULL WHERE turn_id = old.turn_id;
END;
