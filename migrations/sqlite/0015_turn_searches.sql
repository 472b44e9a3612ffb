ALTER TABLE turns ADD COLUMN queries TEXT NOT NULL DEFAULT '[]'; -- JSON: what was searched
ALTER TABLE turn_sources ADD COLUMN is_nearest INTEGER NOT NULL DEFAULT 0; -- whether it only came near, in a refusal

-- A query may take words from a document or from an earlier answer.
CREATE TRIGGER queries_go_with_the_documents_of_their_turn AFTER DELETE ON turn_sources
BEGIN
    UPDATE turns SET queries = '[]' WHERE id = old.turn_id;
END;
