-- A run's writes as of its last wait or its end. Null for a run that began in format 1, whose writes are not known.
ALTER TABLE runs ADD COLUMN writes json;
ALTER TABLE runs ALTER writes SET DEFAULT '[]';
UPDATE runs SET writes = '[]' WHERE started_at IS NULL AND finished_at IS NULL;

-- Each write of a run, stored as it is sent, so that a run whose node dies still has them.
CREATE TABLE run_writes (
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    attempt integer NOT NULL,
    number bigint NOT NULL,
    background boolean NOT NULL,
    record json NOT NULL,
    PRIMARY KEY (run_id, attempt, number)
);

-- A closed session's request log. One value compresses far better than a row for each request. It is JSON, kept as
-- text because Postgres need not read it.
CREATE TABLE request_logs (
    session_id text COLLATE "C" PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    requests text NOT NULL,
    bodies text NOT NULL
);
