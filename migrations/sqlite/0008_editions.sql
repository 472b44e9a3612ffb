-- Format 2. Dates are text: 2026-03-05, 2026-03 or 2026.

-- What a person said of a document. It outlasts replacements.
ALTER TABLE documents ADD COLUMN is_enabled INTEGER NOT NULL DEFAULT 1;
ALTER TABLE documents ADD COLUMN given_date TEXT;
ALTER TABLE documents ADD COLUMN valid_from TEXT;
ALTER TABLE documents ADD COLUMN valid_until TEXT;
ALTER TABLE documents ADD COLUMN supersedes TEXT; -- the name of another document of its base
ALTER TABLE documents ADD COLUMN stands_alone INTEGER NOT NULL DEFAULT 0; -- it is no edition of those that it resembles
CREATE INDEX documents_by_superseded ON documents (base_id, supersedes) WHERE supersedes IS NOT NULL;

-- What chunking noticed.
ALTER TABLE renditions ADD COLUMN dated TEXT NOT NULL DEFAULT ''; -- by its name and its opening lines
ALTER TABLE renditions ADD COLUMN family TEXT; -- its name without dates and editions
ALTER TABLE renditions ADD COLUMN sketch BLOB; -- of its text
CREATE INDEX renditions_by_family ON renditions (family, generation_id, dated) WHERE family IS NOT NULL;
