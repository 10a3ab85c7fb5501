-- The trees of a step's pages. Null for a step that never completed, and for one stored in format 1.
ALTER TABLE run_steps ADD COLUMN trees json;
