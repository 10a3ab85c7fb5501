CREATE TABLE crawls (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    request json NOT NULL,
    -- The session's proxy and headers, until the crawl ends.
    sealed bytea,
    request_key bytea UNIQUE,
    webhook_url text,
    concurrency integer NOT NULL,
    -- The code or rules that read an earlier page's output.
    recipe json,
    pages_found integer NOT NULL DEFAULT 0,
    pages_done integer NOT NULL DEFAULT 0,
    pages_failed integer NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0,
    model_calls bigint NOT NULL DEFAULT 0,
    limited_by text,
    error json,
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE INDEX crawls_by_project ON crawls (project_id, id);
CREATE INDEX crawls_open ON crawls (id) WHERE finished_at IS NULL;

-- The frontier and the results. A page has a number once it is done, and 0 if another row has its result.
CREATE TABLE crawl_pages (
    crawl_id text COLLATE "C" NOT NULL REFERENCES crawls ON DELETE CASCADE,
    key bytea NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    url text NOT NULL,
    depth integer NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    node_id text COLLATE "C",
    leased_until timestamptz,
    number integer,
    result json,
    PRIMARY KEY (crawl_id, key)
);
CREATE INDEX crawl_frontier ON crawl_pages (crawl_id, position) WHERE number IS NULL;
CREATE INDEX crawl_leases ON crawl_pages (crawl_id) WHERE node_id IS NOT NULL;
CREATE INDEX crawl_results ON crawl_pages (crawl_id, number) WHERE number > 0;

-- When a project's crawls may next ask each host.
CREATE TABLE crawl_hosts (
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    host text NOT NULL,
    next_at timestamptz NOT NULL,
    PRIMARY KEY (project_id, host)
);

ALTER TABLE webhook_deliveries
    ALTER COLUMN run_id DROP NOT NULL,
    ADD COLUMN crawl_id text COLLATE "C" REFERENCES crawls ON DELETE CASCADE,
    ADD COLUMN data json;
