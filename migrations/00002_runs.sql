-- +goose Up

CREATE TABLE runs (
    id               text COLLATE "C" PRIMARY KEY,
    system_key       text COLLATE "C" NOT NULL,
    alias_key        text COLLATE "C" NOT NULL,
    trigger          text             NOT NULL CHECK (trigger IN ('schedule', 'manual', 'full', 'backfill', 'reported')),
    status           text             NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    -- Set while the run is queued, is running, or holds later slots.
    open             boolean          NOT NULL,
    scheduled_time   timestamptz      NOT NULL,
    -- The slot that the run answers for in status, and whether it came late.
    slot             timestamptz,
    late             boolean          NOT NULL,
    backfill         text COLLATE "C",
    available_at     timestamptz,
    lease_expires_at timestamptz,
    finished_at      timestamptz,
    -- The whole run. The columns above repeat what queries need of it.
    record           text             NOT NULL,
    CHECK ((status = 'queued') = (available_at IS NOT NULL)),
    CHECK ((status = 'running') = (lease_expires_at IS NOT NULL)),
    CHECK ((status IN ('queued', 'running')) = (finished_at IS NULL)),
    CHECK (open OR finished_at IS NOT NULL),
    CHECK ((trigger = 'backfill') = (backfill IS NOT NULL))
);
CREATE INDEX runs_by_time ON runs (scheduled_time, id);
CREATE INDEX runs_by_system ON runs (system_key, scheduled_time, id);
CREATE INDEX runs_by_export ON runs (system_key, alias_key, scheduled_time, id);
CREATE INDEX runs_by_status ON runs (status, scheduled_time, id) WHERE status <> 'succeeded';
CREATE INDEX runs_by_end ON runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX runs_sealed ON runs (system_key) WHERE record LIKE '%ame:v1:%';
CREATE INDEX runs_by_backfill ON runs (backfill) WHERE backfill IS NOT NULL;
-- In the order in which an export's open runs matter: queued backfills last.
CREATE INDEX runs_open ON runs (system_key, alias_key, (backfill IS NOT NULL AND status = 'queued'), available_at, scheduled_time) WHERE open;

-- A digest of each output file name that a system has handed out. It outlives
-- the runs, since the files do.
CREATE TABLE file_names (digest uuid PRIMARY KEY);

CREATE TABLE agents (
    system_key text COLLATE "C",
    name       text COLLATE "C",
    last_seen  timestamptz NOT NULL,
    supports   integer,
    PRIMARY KEY (system_key, name)
) WITH (fillfactor = 70);

CREATE TABLE lineage_outbox (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event    text NOT NULL,
    -- Set once the receiver has rejected the event, so that it holds up no other.
    retry_at timestamptz
);
