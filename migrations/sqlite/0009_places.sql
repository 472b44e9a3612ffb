-- Format 2.

-- The pages on which a part has boxes; null if it has none.
ALTER TABLE block_parts ADD COLUMN first_page INTEGER;
ALTER TABLE block_parts ADD COLUMN last_page INTEGER;
CREATE INDEX block_parts_by_page ON block_parts (version_id, reading, number, first_page, last_page) WHERE first_page IS NOT NULL;

CREATE TABLE figures (
    version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    reading INTEGER NOT NULL DEFAULT 0,
    number INTEGER NOT NULL, -- as blocks name it
    name TEXT NOT NULL, -- the id that callers know: a hash of the picture
    caption TEXT,
    page INTEGER,
    bytes BLOB, -- a PNG or JPEG; null if an earlier figure of the reading has the same
    PRIMARY KEY (version_id, reading, number)
);

CREATE TRIGGER figures_go_with_their_reading AFTER DELETE ON other_readings
WHEN NOT EXISTS (SELECT 1 FROM versions WHERE id = old.version_id AND reading = old.reading)
BEGIN
    DELETE FROM figures WHERE version_id = old.version_id AND reading = old.reading;
END;
