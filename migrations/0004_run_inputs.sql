-- A run's files, and its session's proxy and headers, which are encrypted. They are deleted when the run ends.
CREATE TABLE run_inputs (
    run_id text COLLATE "C" PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    sealed bytea,
    names text[] NOT NULL,
    contents bytea[] NOT NULL
);
