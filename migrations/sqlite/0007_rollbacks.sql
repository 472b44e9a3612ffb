-- Format 2.

ALTER TABLE operations ADD COLUMN is_rollback INTEGER NOT NULL DEFAULT 0;
UPDATE operations SET is_rollback = 1 WHERE kind = 'reindex' AND request = '{"rollback":true}';
