-- JSON: how the answer came about, and what its reader was warned of.
ALTER TABLE turns ADD COLUMN making TEXT NOT NULL DEFAULT '{}';
