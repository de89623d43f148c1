-- +goose Up

-- A key is a name folded by model.NameKey. Deleting keeps the row, emptied,
-- so that revisions and state versions never repeat.
-- Documents are text, not jsonb, because they are served byte for byte.

CREATE TABLE systems (
    key                 text COLLATE "C" PRIMARY KEY,
    name                text    NOT NULL,
    deleted             boolean NOT NULL,
    description         text    NOT NULL,
    revision            bigint  NOT NULL,
    -- Random, and new with every write in the system. A counter could repeat
    -- after a restore from backup, and match what a replica has cached.
    stamp               bigint  NOT NULL,
    operator            text,
    connection          text,
    connection_revision bigint  NOT NULL,
    exports             bigint  NOT NULL CHECK (exports >= 0),
    CHECK ((operator IS NULL) = (connection IS NULL)),
    CHECK (exports = 0 OR connection IS NOT NULL),
    CHECK (NOT deleted OR connection IS NULL)
) WITH (fillfactor = 50);

CREATE TABLE definitions (
    system_key      text COLLATE "C",
    alias_key       text COLLATE "C",
    alias           text        NOT NULL,
    revision        bigint      NOT NULL,
    document        text,
    created_at      timestamptz NOT NULL,
    scheduled_since timestamptz NOT NULL,
    PRIMARY KEY (system_key, alias_key)
) WITH (fillfactor = 70);

CREATE TABLE export_states (
    system_key     text COLLATE "C",
    alias_key      text COLLATE "C",
    -- Both are null before the first run.
    watermark      text,
    last_execution timestamptz,
    state_version  bigint  NOT NULL,
    -- Set from an editor's move until an agent reports with the new version.
    guarded        boolean NOT NULL,
    PRIMARY KEY (system_key, alias_key)
) WITH (fillfactor = 70);

CREATE TABLE revisions (
    system_key      text COLLATE "C",
    -- An alias's key, or a name with a colon for one of the system's own documents.
    subject         text COLLATE "C",
    revision        bigint,
    at              timestamptz NOT NULL,
    actor           text        NOT NULL,
    action          text        NOT NULL,
    -- Its secrets are masked.
    document        text,
    changed_secrets text[]      NOT NULL,
    PRIMARY KEY (system_key, subject, revision),
    CHECK ((action = 'deleted') = (document IS NULL))
);

CREATE TABLE tokens (
    id          text COLLATE "C" PRIMARY KEY,
    name        text        NOT NULL,
    role        text        NOT NULL CHECK (role IN ('viewer', 'editor', 'admin', 'agent')),
    systems     text[]      NOT NULL,
    system_keys text[]      NOT NULL,
    allow_code  boolean     NOT NULL,
    public_key  bytea       NOT NULL,
    created_at  timestamptz NOT NULL,
    expires_at  timestamptz,
    revoked_at  timestamptz,
    CHECK (role <> 'agent' OR cardinality(system_keys) > 0)
);

CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at         timestamptz      NOT NULL,
    actor      text COLLATE "C" NOT NULL,
    token_id   text,
    action     text COLLATE "C" NOT NULL,
    system_key text COLLATE "C",
    system     text,
    alias_key  text COLLATE "C",
    alias      text,
    detail     json             NOT NULL,
    request_id text
);
CREATE INDEX audit_by_time ON audit (at, id);
CREATE INDEX audit_by_system ON audit (system_key, at, id);
CREATE INDEX audit_by_export ON audit (system_key, alias_key, at, id);
CREATE INDEX audit_by_actor ON audit (actor, at, id);
CREATE INDEX audit_by_action ON audit (action, at, id);
