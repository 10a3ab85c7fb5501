-- Where each value of a run's output was shown, as a JSON array. It is apart from the run, since it can be long.
CREATE TABLE run_sources (
    run_id text COLLATE "C" PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    sources bytea NOT NULL
);
