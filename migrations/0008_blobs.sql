-- Files, pictures and videos. A blob's content is in blob_chunks or in the bucket, and never changes.
CREATE TABLE blobs (
    id text COLLATE "C" PRIMARY KEY,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    in_bucket boolean NOT NULL,
    -- The hash of the screenshot that it was made from, so that an unchanged one is stored once.
    picture_hash bytea
);
CREATE INDEX blobs_by_picture ON blobs (picture_hash) WHERE picture_hash IS NOT NULL;

-- Each but the last has 256 KiB. They are written before their blob's row, and so cannot refer to it.
CREATE TABLE blob_chunks (
    blob_id text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (blob_id, number)
);
ALTER TABLE blob_chunks ALTER bytes SET STORAGE EXTERNAL;

-- Blobs that nothing may refer to: new ones, whose writer may have died, and those that have lost an owner.
CREATE TABLE blob_checks (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    blob_id text COLLATE "C" NOT NULL,
    in_bucket boolean NOT NULL,
    due_at timestamptz NOT NULL
);
CREATE INDEX blob_checks_due ON blob_checks (due_at);

CREATE FUNCTION to_blob(stored bytea, picture bytea) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    blob text := 'blob_' || md5(random()::text || clock_timestamp()::text);
    -- Unpacked once, and not again for each chunk.
    content bytea := stored || ''::bytea;
BEGIN
    INSERT INTO blobs VALUES (blob, length(content), encode(sha256(content), 'hex'), false, picture);
    INSERT INTO blob_chunks SELECT blob, start / 262144, substr(content, start + 1, 262144)
        FROM generate_series(0, length(content) - 1, 262144) start;
    RETURN blob;
END $$;

-- Changing a column's type rewrites its table, which gives the old bytes' room back.
ALTER TABLE files ALTER bytes TYPE text COLLATE "C" USING to_blob(bytes, NULL);
ALTER TABLE files RENAME bytes TO blob_id;
ALTER TABLE session_frames ALTER jpeg TYPE text COLLATE "C" USING to_blob(jpeg, NULL);
ALTER TABLE session_frames RENAME jpeg TO blob_id;
ALTER TABLE replays ALTER mp4 TYPE text COLLATE "C" USING to_blob(mp4, NULL);
ALTER TABLE replays RENAME mp4 TO blob_id;

CREATE FUNCTION blob_of_picture(picture bytea) RETURNS text LANGUAGE sql
    AS 'SELECT id FROM blobs WHERE picture_hash = picture';
SELECT count(to_blob(jpeg, hash)) FROM screenshots;
DROP TABLE screenshots CASCADE;
DROP INDEX steps_by_screenshot;
ALTER TABLE run_steps ALTER screenshot TYPE text COLLATE "C" USING blob_of_picture(screenshot);
ALTER TABLE run_steps RENAME screenshot TO blob_id;

CREATE TABLE run_files (
    run_id text COLLATE "C" NOT NULL REFERENCES run_inputs ON DELETE CASCADE,
    position integer NOT NULL,
    name text NOT NULL,
    blob_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (run_id, position)
);
INSERT INTO run_files SELECT run_id, position, name, to_blob(content, NULL)
    FROM run_inputs, unnest(names, contents) WITH ORDINALITY given (name, content, position);
ALTER TABLE run_inputs DROP names, DROP contents;
DROP FUNCTION to_blob, blob_of_picture;

CREATE FUNCTION check_released_blob() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO blob_checks (blob_id, in_bucket, due_at) SELECT id, in_bucket, now() FROM blobs WHERE id = OLD.blob_id;
    RETURN NULL;
END $$;

DO $$
DECLARE
    owner text;
BEGIN
    FOREACH owner IN ARRAY ARRAY['files', 'session_frames', 'replays', 'run_steps', 'run_files'] LOOP
        EXECUTE format('ALTER TABLE %I ADD CONSTRAINT blob_in_use FOREIGN KEY (blob_id) REFERENCES blobs', owner);
        EXECUTE format('CREATE INDEX ON %I (blob_id)', owner);
        EXECUTE format('CREATE TRIGGER release_blob AFTER DELETE ON %I FOR EACH ROW EXECUTE FUNCTION check_released_blob()', owner);
    END LOOP;
END $$;

-- A step has its page's text twice, further apart than the default compression looks. Not every Postgres has lz4.
DO $$
BEGIN
    EXECUTE 'ALTER TABLE run_steps ALTER record SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;
