-- Format 2.

-- A job reads first and embeds afterwards. Bases take turns, and each has its jobs in the order of `due`.
ALTER TABLE ingest_jobs ADD COLUMN step TEXT NOT NULL DEFAULT 'reading';
ALTER TABLE ingest_jobs ADD COLUMN base_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ingest_jobs ADD COLUMN due BIGINT NOT NULL DEFAULT 0;
UPDATE ingest_jobs SET base_id =
    (SELECT d.base_id FROM versions v JOIN documents d ON d.id = v.document_id WHERE v.id = ingest_jobs.version_id);
DROP INDEX ingest_jobs_by_lane;
CREATE INDEX ingest_jobs_waiting ON ingest_jobs (step, lane, base_id, due, id) WHERE worker IS NULL;
CREATE INDEX ingest_jobs_in_hand ON ingest_jobs (worker) WHERE worker IS NOT NULL;
CREATE INDEX ingest_jobs_by_base ON ingest_jobs (base_id);

ALTER TABLE renditions ADD COLUMN lacks_vectors BIGINT NOT NULL DEFAULT 0; -- only the keyword index holds it
CREATE INDEX renditions_without_vectors ON renditions (generation_id, lacks_vectors, state) WHERE lacks_vectors = 1;
ALTER TABLE chunks ADD COLUMN context TEXT; -- what is embedded before its text, if it was written without its vector

ALTER TABLE changes ADD COLUMN text_number BIGINT; -- if `number` only added vectors: the entry before it

ALTER TABLE bases ADD COLUMN rechunk_below BIGINT; -- the documents with lower ids are still to be queued for another chunking

CREATE INDEX generations_of_a_base ON generations (base_id);
