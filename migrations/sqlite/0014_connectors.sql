ALTER TABLE sources ADD COLUMN sealed_credentials BLOB;
ALTER TABLE sources ADD COLUMN last_listing TEXT; -- JSON: its connector's cursor, and whether the base was brought in line with it
ALTER TABLE synced_files ADD COLUMN details TEXT NOT NULL DEFAULT '{}'; -- JSON: the title, metadata and readers that the source gave it
