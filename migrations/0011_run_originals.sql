-- A run's request and steps as they were before its passwords were taken out, encrypted. A function is made from these.
CREATE TABLE run_originals (
    -- The run's id for its request, and for a step that id with a slash and the step's number.
    id text COLLATE "C" PRIMARY KEY,
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    sealed bytea NOT NULL
);
CREATE INDEX originals_by_run ON run_originals (run_id);
