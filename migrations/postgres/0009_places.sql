-- Format 2.

-- The pages on which a part has boxes; null if it has none.
ALTER TABLE block_parts ADD COLUMN first_page BIGINT;
ALTER TABLE block_parts ADD COLUMN last_page BIGINT;
CREATE INDEX block_parts_by_page ON block_parts (version_id, reading, number, first_page, last_page) WHERE first_page IS NOT NULL;

CREATE TABLE figures (
    version_id BIGINT NOT NULL REFERENCES versions ON DELETE CASCADE,
    reading BIGINT NOT NULL DEFAULT 0,
    number BIGINT NOT NULL, -- as blocks name it
    name TEXT NOT NULL, -- the id that callers know: a hash of the picture
    caption TEXT,
    page BIGINT,
    bytes BYTEA, -- a PNG or JPEG; null if an earlier figure of the reading has the same
    PRIMARY KEY (version_id, reading, number)
);

CREATE FUNCTION delete_figures_of_reading() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM figures WHERE version_id = OLD.version_id AND reading = OLD.reading
        AND NOT EXISTS (SELECT 1 FROM versions WHERE id = OLD.version_id AND reading = OLD.reading);
    RETURN NULL;
END $$;
CREATE TRIGGER figures_go_with_their_reading AFTER DELETE ON other_readings
FOR EACH ROW EXECUTE FUNCTION delete_figures_of_reading();
