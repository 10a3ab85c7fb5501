-- What searches and the overview read of each run. It is narrow, so that 100,000 can be scanned quickly.
CREATE TABLE run_summaries (
    run_id text COLLATE "C" PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    project_id text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    -- Its task, address and inputs, in lower case as far as the database's locale knows how.
    words text NOT NULL,
    metadata jsonb,
    -- These are null until it ends.
    status text,
    verified boolean,
    tokens bigint,
    cost double precision
);
CREATE INDEX summaries_by_project ON run_summaries (project_id, run_id);
CREATE INDEX summaries_by_time ON run_summaries (project_id, created_at);
CREATE INDEX summaries_by_metadata ON run_summaries USING gin (metadata jsonb_path_ops);

-- Postgres reads no field of a document that has a NUL anywhere.
CREATE FUNCTION readable(document json) RETURNS json LANGUAGE sql IMMUTABLE
    AS $$SELECT replace(document::text, '\u0000', '\u0020')::json$$;

CREATE FUNCTION summary_of(run runs) RETURNS run_summaries LANGUAGE sql AS $$
    SELECT run.id, run.project_id, run.created_at,
        lower(concat_ws(' ', request->>'task', request->>'url',
            (SELECT string_agg(value, ' ') FROM json_each_text(readable(run.function)->'inputs')))),
        (request->'metadata')::jsonb,
        CASE WHEN run.finished_at IS NOT NULL THEN run.status END,
        (readable(run.result)->>'verified')::boolean,
        (run.usage->>'total_tokens')::bigint,
        (run.usage->>'cost')::double precision
    FROM readable(run.request) request
$$;

CREATE FUNCTION summarize_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO run_summaries SELECT * FROM summary_of(NEW) ON CONFLICT (run_id) DO UPDATE
        SET status = excluded.status, verified = excluded.verified, tokens = excluded.tokens, cost = excluded.cost;
    RETURN NULL;
END $$;

CREATE TRIGGER summarize_new AFTER INSERT ON runs FOR EACH ROW EXECUTE FUNCTION summarize_run();
CREATE TRIGGER summarize_finished AFTER UPDATE ON runs FOR EACH ROW
    WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL) EXECUTE FUNCTION summarize_run();
INSERT INTO run_summaries SELECT summary.* FROM runs, summary_of(runs) summary;
