CREATE TABLE extensions (
    id text COLLATE "C" PRIMARY KEY,
    project_id text COLLATE "C" NOT NULL REFERENCES projects,
    name text NOT NULL,
    blob_id text COLLATE "C" NOT NULL CONSTRAINT blob_in_use REFERENCES blobs,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX extensions_by_project ON extensions (project_id, id);
CREATE INDEX ON extensions (blob_id);
CREATE TRIGGER release_blob AFTER DELETE ON extensions FOR EACH ROW EXECUTE FUNCTION check_released_blob();
