-- Format 2. What SQL cannot do, or a restore must do too, is in the catalog's module `upgrade`.

ALTER TABLE bases ADD COLUMN format INTEGER NOT NULL DEFAULT 1; -- of its rows
ALTER TABLE bases ADD COLUMN grants TEXT NOT NULL DEFAULT '{}'; -- JSON: the folders and hosts that its own administrators may follow

ALTER TABLE generations ADD COLUMN probes BLOB; -- a remote model's vectors for fixed texts, as little-endian f32

ALTER TABLE renditions ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0; -- cut for an earlier title or chunking

-- How often the service died with it in hand since it last got further.
ALTER TABLE ingest_jobs ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0;
CREATE INDEX ingest_jobs_under_suspicion ON ingest_jobs (id) WHERE deaths > 1;

-- One that was deleted with its documents kept stays, so that it can take them back.
ALTER TABLE sources ADD COLUMN is_followed INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sources ADD COLUMN needs_grant INTEGER NOT NULL DEFAULT 0; -- it was described by the administrator of only some bases

-- Encrypted. `api_key` is null from the first start in this format.
ALTER TABLE chat_models ADD COLUMN sealed_key BLOB;
ALTER TABLE chat_models ADD COLUMN sealed_query BLOB; -- of its address

CREATE INDEX conversations_without_turns ON conversations (updated_at) WHERE title = '';

-- A reading is what one parsing made of a version: 0 is the first, and any other has the id of the generation that it was for.
ALTER TABLE versions ADD COLUMN reading INTEGER NOT NULL DEFAULT 0; -- that of the live generation
CREATE TABLE block_parts_by_reading (
    version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    reading INTEGER NOT NULL DEFAULT 0,
    number INTEGER NOT NULL,
    blocks TEXT NOT NULL, -- a JSON list
    PRIMARY KEY (version_id, reading, number)
);
INSERT INTO block_parts_by_reading (version_id, number, blocks) SELECT version_id, number, blocks FROM block_parts;
DROP TABLE block_parts;
ALTER TABLE block_parts_by_reading RENAME TO block_parts;

-- Where a generation that is not live has another reading. A switch swaps it with the version's.
CREATE TABLE other_readings (
    generation_id INTEGER NOT NULL REFERENCES generations ON DELETE CASCADE,
    version_id INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    is_whole INTEGER NOT NULL,
    own_title TEXT,
    own_metadata TEXT NOT NULL DEFAULT '{}',
    warnings TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (generation_id, version_id)
);
CREATE INDEX other_readings_by_version ON other_readings (version_id);

CREATE TRIGGER blocks_go_with_their_reading AFTER DELETE ON other_readings
WHEN NOT EXISTS (SELECT 1 FROM versions WHERE id = old.version_id AND reading = old.reading)
BEGIN
    DELETE FROM block_parts WHERE version_id = old.version_id AND reading = old.reading;
END;

-- The indexes now hold which keys of the metadata were given, so they take those documents in again.
UPDATE changes SET number = number + (SELECT last_change FROM bases WHERE id = changes.base_id)
WHERE document_id IN (SELECT document_id FROM versions WHERE metadata <> '{}');
UPDATE bases SET (last_change, promised_change) = (SELECT MAX(number), MAX(number) FROM changes WHERE base_id = bases.id)
WHERE EXISTS (SELECT 1 FROM changes WHERE base_id = bases.id AND number > bases.last_change);
