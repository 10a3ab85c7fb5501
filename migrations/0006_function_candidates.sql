-- Why a repair was not proved. Such a version is never a function's latest.
ALTER TABLE function_versions ADD COLUMN candidate text;

CREATE INDEX runs_by_batch ON runs ((function->>'batch_id')) WHERE function->>'batch_id' IS NOT NULL;
