-- Format 2.

-- The log of questions.
CREATE TABLE asked (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    name TEXT NOT NULL, -- the id that callers know
    owner TEXT NOT NULL, -- as in conversations
    actor TEXT, -- null once that user is deleted
    way TEXT NOT NULL,
    question TEXT NOT NULL,
    searched TEXT, -- a follow-up, made to stand alone
    outcome TEXT NOT NULL,
    answer TEXT,
    ms INTEGER NOT NULL,
    vote TEXT,
    comment TEXT,
    created_at INTEGER NOT NULL,
    UNIQUE (base_id, name)
);
CREATE INDEX asked_by_base ON asked (base_id, id);
CREATE INDEX asked_by_time ON asked (base_id, created_at, outcome);

-- Every document whose text the answer may repeat.
CREATE TABLE asked_sources (
    asked_id INTEGER NOT NULL REFERENCES asked ON DELETE CASCADE,
    number INTEGER NOT NULL,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    is_cited INTEGER NOT NULL,
    PRIMARY KEY (asked_id, number)
);
CREATE INDEX asked_sources_by_document ON asked_sources (document_id, is_cited);

CREATE TRIGGER logged_answers_go_with_their_documents AFTER DELETE ON asked_sources
BEGIN
    UPDATE asked SET answer = NULL, searched = NULL WHERE id = old.asked_id;
END;

-- A curated answer is a document of posted text, and this beside it.
CREATE TABLE curated_answers (
    document_id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    base_id INTEGER NOT NULL REFERENCES bases ON DELETE CASCADE,
    phrasings TEXT NOT NULL, -- a JSON list
    answer TEXT NOT NULL,
    updated_at INTEGER NOT NULL
);
CREATE INDEX curated_answers_by_base ON curated_answers (base_id);

CREATE TABLE curated_grounds (
    answer_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    number INTEGER NOT NULL,
    document_id INTEGER REFERENCES documents ON DELETE SET NULL,
    state TEXT NOT NULL, -- a hash of how the document stood when the answer was saved
    PRIMARY KEY (answer_id, number)
);
CREATE INDEX curated_grounds_by_document ON curated_grounds (document_id);

-- They change a document's blocks on the way to the chunker, in the order of their ids.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    version INTEGER NOT NULL, -- the number of the upload that it was made in
    old_text TEXT NOT NULL, -- the chunk, as the editor saw it
    new_text TEXT, -- null if it is hidden
    patches TEXT NOT NULL, -- a JSON list
    is_lost INTEGER NOT NULL DEFAULT 0, -- the text that was last cut lacks its place
    created_at INTEGER NOT NULL
);
CREATE INDEX corrections_by_document ON corrections (document_id, id);
