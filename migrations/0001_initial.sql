-- Documents are `json`, not `jsonb`: callers get their keys back in the order they were written.
-- Ids are prefixed UUIDv7s, so bytewise order is order of creation.

CREATE TABLE projects (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL UNIQUE,
    webhook_key bytea NOT NULL,
    -- Signs the links that open one session or run.
    link_key bytea NOT NULL,
    -- When a run of this project was last claimed; the project that waited longest goes next.
    last_turn_at timestamptz NOT NULL DEFAULT 'epoch',
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    name text NOT NULL,
    hash bytea NOT NULL UNIQUE,
    hint text NOT NULL,
    -- Set by ERRAND_API_KEY or generated at first start, and so valid only while a node is started with it.
    from_settings boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

-- The viewer's sign-in links and cookies. Each stands for an API key, and ends with it.
CREATE TABLE logins (
    hash bytea PRIMARY KEY,
    key_id text COLLATE "C" NOT NULL REFERENCES api_keys,
    single_use boolean NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE nodes (
    id text COLLATE "C" PRIMARY KEY,
    url text NOT NULL,
    free_slots integer NOT NULL,
    settings_key_hash bytea,
    heartbeat_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sessions (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    node_id text COLLATE "C" NOT NULL,
    settings json NOT NULL,
    browser text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    closed_at timestamptz,
    close_reason text
);
CREATE INDEX sessions_by_project ON sessions (project_id, id);
CREATE INDEX sessions_active ON sessions (project_id, id) WHERE closed_at IS NULL;
CREATE INDEX sessions_by_close ON sessions (closed_at) WHERE closed_at IS NOT NULL;

CREATE TABLE files (
    id text COLLATE "C" PRIMARY KEY,
    session_id text COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name text NOT NULL,
    source text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    bytes bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX files_by_session ON files (session_id, id);

CREATE TABLE runs (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    session_id text COLLATE "C",
    own_session boolean NOT NULL,
    status text NOT NULL DEFAULT 'queued'
        CHECK (status IN ('queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled')),
    request json NOT NULL,
    function json,
    -- Makes a request that is repeated after a crash, or a schedule's tick on several nodes, give one run.
    request_key bytea UNIQUE,
    traceparent text,
    webhook_url text,
    versions json,
    plan json,
    usage json,
    steps integer NOT NULL DEFAULT 0,
    waiting_for json,
    pause_requested boolean NOT NULL DEFAULT false,
    resumed_with json,
    result json,
    -- The node that executes the run. While queued, the node that holds the caller's session.
    node_id text COLLATE "C",
    -- The fence: a write counts only if it names the current attempt.
    attempt integer NOT NULL DEFAULT 0,
    -- The number of the attempt's last write, so that one retried after a lost reply is not applied twice.
    last_write integer NOT NULL DEFAULT 0,
    acted boolean NOT NULL DEFAULT false,
    last_event integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz
);
CREATE INDEX runs_by_project ON runs (project_id, id);
CREATE INDEX runs_by_status ON runs (project_id, status, id);
CREATE INDEX runs_by_session ON runs (session_id, id);
CREATE INDEX runs_by_function ON runs ((function->>'id'), id) WHERE function IS NOT NULL;
CREATE INDEX runs_queued ON runs (project_id, id) WHERE status = 'queued';
CREATE INDEX runs_executing ON runs (project_id) WHERE status IN ('running', 'waiting');
CREATE INDEX runs_by_finish ON runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_keyed ON runs (created_at) WHERE request_key IS NOT NULL;
CREATE UNIQUE INDEX one_run_per_session ON runs (session_id) WHERE finished_at IS NULL;

CREATE TABLE screenshots (
    hash bytea PRIMARY KEY,
    jpeg bytea NOT NULL
);

CREATE TABLE run_steps (
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    number integer NOT NULL,
    record json NOT NULL,
    screenshot bytea REFERENCES screenshots,
    PRIMARY KEY (run_id, number)
);
CREATE INDEX steps_by_screenshot ON run_steps (screenshot);

-- A session's screencast if it is recorded, and otherwise the page after each action made by hand.
CREATE TABLE session_frames (
    session_id text COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    taken_at timestamptz NOT NULL,
    jpeg bytea NOT NULL,
    PRIMARY KEY (session_id, taken_at)
);

-- Kept once built, so that every node serves the same bytes for a range.
CREATE TABLE replays (
    run_id text COLLATE "C" UNIQUE REFERENCES runs ON DELETE CASCADE,
    session_id text COLLATE "C" UNIQUE REFERENCES sessions ON DELETE CASCADE,
    mp4 bytea NOT NULL
);
ALTER TABLE replays ALTER mp4 SET STORAGE EXTERNAL;

CREATE TABLE run_events (
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    number integer NOT NULL,
    name text NOT NULL,
    data json NOT NULL,
    PRIMARY KEY (run_id, number)
);

CREATE TABLE webhook_deliveries (
    id text COLLATE "C" PRIMARY KEY,
    run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
    event integer NOT NULL,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    last_error text,
    next_attempt_at timestamptz NOT NULL DEFAULT now(),
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX deliveries_due ON webhook_deliveries (next_attempt_at) WHERE status = 'pending';
CREATE INDEX deliveries_by_run ON webhook_deliveries (run_id);

CREATE TABLE idempotency_keys (
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    key_hash bytea NOT NULL,
    fingerprint bytea NOT NULL,
    node_id text COLLATE "C" NOT NULL,
    response bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, key_hash)
);
CREATE INDEX idempotency_by_age ON idempotency_keys (created_at);

CREATE TABLE vaults (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX vaults_by_project ON vaults (project_id, id);

CREATE TABLE vault_items (
    id text COLLATE "C" PRIMARY KEY,
    vault_id text COLLATE "C" NOT NULL REFERENCES vaults ON DELETE CASCADE,
    kind text NOT NULL,
    name text NOT NULL,
    sites text[] NOT NULL,
    fields text[] NOT NULL,
    sealed bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (vault_id, kind, name)
);

CREATE TABLE personas (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    vault_id text COLLATE "C" NOT NULL CONSTRAINT vault_of_persona REFERENCES vaults,
    first_name text NOT NULL,
    last_name text NOT NULL,
    email text,
    phone text,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (project_id, email),
    UNIQUE (project_id, phone)
);
CREATE INDEX personas_by_project ON personas (project_id, id);

CREATE TABLE persona_messages (
    id text COLLATE "C" PRIMARY KEY,
    persona_id text COLLATE "C" NOT NULL REFERENCES personas ON DELETE CASCADE,
    -- Where it came from, so that fetching a mailbox again adds nothing twice.
    origin text NOT NULL,
    sealed bytea NOT NULL,
    received_at timestamptz NOT NULL,
    taken boolean NOT NULL DEFAULT false,
    UNIQUE (persona_id, origin)
);

CREATE TABLE profiles (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    name text NOT NULL,
    sealed bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    saved_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX profiles_by_project ON profiles (project_id, id);

CREATE TABLE functions (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    name text NOT NULL,
    heal boolean NOT NULL,
    latest_version integer NOT NULL DEFAULT 1,
    pinned_version integer,
    schedule json,
    next_tick_at timestamptz,
    schedule_error text,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX functions_by_project ON functions (project_id, id);
CREATE INDEX functions_due ON functions (next_tick_at) WHERE next_tick_at IS NOT NULL;

CREATE TABLE function_versions (
    function_id text COLLATE "C" NOT NULL REFERENCES functions ON DELETE CASCADE,
    version integer NOT NULL,
    program json NOT NULL,
    origin text NOT NULL,
    run_id text COLLATE "C",
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (function_id, version)
);
