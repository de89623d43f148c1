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
    -- The envelopes that were replaced last, which an agent may still quote in a failure.
    former_secrets      text,
    exports             bigint  NOT NULL CHECK (exports >= 0),
    paused              boolean NOT NULL,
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

-- A system's probes and discoveries queue under rows of their own here, whose
-- alias_key has a colon and which have no definition.
CREATE TABLE export_states (
    system_key     text COLLATE "C",
    alias_key      text COLLATE "C",
    -- Both are null before the first run.
    watermark      text,
    last_execution timestamptz,
    state_version  bigint  NOT NULL,
    -- Set from an editor's move until an agent reports with the new version.
    guarded        boolean NOT NULL,
    paused         boolean NOT NULL,
    -- Why the export may not run until someone has looked at it.
    held           text,
    -- Each slot up to here has become a run, or has been passed over.
    slots_after    timestamptz,
    -- When the present slots came into force.
    expected_since timestamptz,
    outcome        text CHECK (outcome IN ('onTime', 'late', 'failed')),
    open_runs      integer NOT NULL CHECK (open_runs >= 0),
    -- The rest is derived by each write, so that claims and status read no definition.
    needs          integer NOT NULL,
    due_at         timestamptz,
    next_slot      timestamptz,
    missed_at      timestamptz,
    stopped        text CHECK (stopped IN ('paused', 'held', 'failed', 'gone')),
    PRIMARY KEY (system_key, alias_key)
) WITH (fillfactor = 70);
CREATE INDEX export_states_due ON export_states (system_key, due_at) WHERE due_at IS NOT NULL;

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
    -- Their pointers, one on each line.
    changed_secrets text,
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
    id         bigint GENERATED ALWAYS AS IDENTITY,
    at         timestamptz      NOT NULL,
    actor      text COLLATE "C" NOT NULL,
    token_id   text,
    action     text COLLATE "C" NOT NULL,
    system_key text COLLATE "C",
    system     text,
    alias_key  text COLLATE "C",
    alias      text,
    detail     text             NOT NULL,
    request_id text,
    PRIMARY KEY (at, id)
);
CREATE INDEX audit_by_system ON audit (system_key, at, id);
CREATE INDEX audit_by_export ON audit (system_key, alias_key, at, id);
CREATE INDEX audit_by_actor ON audit (actor, at, id);
CREATE INDEX audit_by_action ON audit (action, at, id);

-- A digest of each refresh token that an agent has replaced, so that a save
-- from an old file does not bring one back.
CREATE TABLE spent_tokens (digest bytea PRIMARY KEY);

-- Sign-ins to the pages. Only a digest of the cookie is kept.
CREATE TABLE sessions (
    digest     bytea PRIMARY KEY,
    principal  text        NOT NULL,
    -- Set for a sign-in link, which is exchanged for a session.
    single_use boolean     NOT NULL,
    expires_at timestamptz NOT NULL
);
