ALTER TABLE turns ADD COLUMN queries TEXT NOT NULL DEFAULT '[]'; -- JSON: what was searched
ALTER TABLE turn_sources ADD COLUMN is_nearest BIGINT NOT NULL DEFAULT 0; -- whether it only came near, in a refusal

-- A query may take words from a document or from an earlier answer.
CREATE FUNCTION forget_queries() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE turns SET queries = '[]' WHERE id = OLD.turn_id;
    RETURN NULL;
END $$;
CREATE TRIGGER queries_go_with_the_documents_of_their_turn AFTER DELETE ON turn_sources
FOR EACH ROW EXECUTE FUNCTION forget_queries();
