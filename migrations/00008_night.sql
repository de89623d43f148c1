-- +goose Up

SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout');

-- Replicas of earlier releases must have stopped. One that has not fails from here on, and damages nothing.
LOCK TABLE systems, export_states, lineage_outbox, agents;

ALTER TABLE systems
    -- The connection's maxConcurrentRuns, or 0. The live runs are counted only while there is one.
    ADD max_runs  bigint NOT NULL DEFAULT 0,
    ADD live_runs bigint NOT NULL DEFAULT 0;

ALTER TABLE export_states
    ADD priority  integer NOT NULL DEFAULT 0,
    ADD late_at   timestamptz,
    ADD stall_at  timestamptz,
    -- The oldest slot that no run has succeeded for.
    ADD owed_slot timestamptz,
    -- The system's key, a slash and the alias's key of an export that next_slot must wait for.
    ADD awaits    text COLLATE "C",
    -- JSON: a dispatch.Alerts, and a store.Derived. Both are null for most exports.
    ADD alerts    text,
    ADD derived   text;

DROP INDEX export_states_due, export_states_by_slot;

UPDATE export_states SET
    late_at   = CASE WHEN missed_at IS NOT NULL THEN least(next_slot + interval '15 minutes', missed_at) END,
    owed_slot = CASE WHEN slots_after > greatest(last_execution, expected_since) THEN least(slots_after, next_slot) ELSE next_slot END,
    priority  = CASE kind WHEN 'probe' THEN 100000 ELSE 0 END,
    -- This has the server look at each export with an open run, which may now be retrying.
    stall_at  = CASE WHEN kind = 'export' AND open_runs > 0 THEN timestamptz 'epoch' END,
    -- A hold or a failure that is already there ends with export.recovered.
    alerts    = CASE WHEN hold_reason IS NOT NULL THEN '{"told":4}' WHEN outcome = 'failed' THEN '{"told":2}' END
WHERE kind <> 'export' OR health IS NOT NULL;
UPDATE export_states SET owed_slot = NULL WHERE kind <> 'export';

CREATE INDEX export_states_due ON export_states (system_key, priority, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX export_states_late ON export_states (late_at) WHERE late_at IS NOT NULL;
CREATE INDEX export_states_missed ON export_states (missed_at) WHERE health = 'missed';
CREATE INDEX export_states_stalling ON export_states (stall_at) WHERE stall_at IS NOT NULL;
CREATE INDEX export_states_awaiting ON export_states (awaits, next_slot) WHERE awaits IS NOT NULL;

-- One row for each name in an export's after. It is read only to check a save.
CREATE TABLE dependencies (
    system_key      text COLLATE "C",
    alias_key       text COLLATE "C",
    -- Its place in after.
    place           bigint,
    upstream_system text COLLATE "C" NOT NULL,
    upstream_alias  text COLLATE "C" NOT NULL,
    -- As System/alias, in the editor's spelling.
    upstream        text NOT NULL,
    PRIMARY KEY (system_key, alias_key, place)
);
CREATE INDEX dependencies_by_upstream ON dependencies (upstream_system, upstream_alias);

-- A group has no row, and is in round 1, until it first completes or fails.
CREATE TABLE groups (
    key           text COLLATE "C" PRIMARY KEY,
    round         bigint NOT NULL DEFAULT 1,
    completed_at  timestamptz,
    failures_told bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- Only a write that holds the member's system changes its rows.
CREATE TABLE group_members (
    system_key   text COLLATE "C",
    alias_key    text COLLATE "C",
    group_key    text COLLATE "C",
    group_name   text    NOT NULL,
    scheduled    boolean NOT NULL,
    -- The last rounds in which it delivered and failed, and how often it failed in that one.
    delivered_in bigint  NOT NULL DEFAULT 0,
    failed_in    bigint  NOT NULL DEFAULT 0,
    failures     bigint  NOT NULL DEFAULT 0,
    PRIMARY KEY (system_key, alias_key, group_key)
);
CREATE INDEX group_members_awaited ON group_members (group_key, scheduled, delivered_in);
CREATE INDEX group_members_failed ON group_members (group_key, failures) WHERE failures > 0;

-- Each version of an export's api.Schema. Events name one, and do not repeat it.
CREATE TABLE target_schemas (
    export_id bigint,
    version   bigint,
    document  text NOT NULL,
    PRIMARY KEY (export_id, version)
);

-- Every event, written with the change that it tells of. store/feed.go says how readers miss none.
CREATE SEQUENCE outbox_positions;
SELECT setval('outbox_positions', 1);
CREATE TABLE outbox (
    position       bigint PRIMARY KEY DEFAULT nextval('outbox_positions'),
    at             timestamptz NOT NULL,
    -- The row of target_schemas that belongs in the event, if any.
    export_id      bigint,
    schema_version bigint,
    -- When to offer again an OpenLineage event that its receiver has rejected.
    retry_at       timestamptz,
    form           uuid,
    run            uuid,
    -- An api.EventType, or lineage for an OpenLineage event, which is deleted once it is delivered.
    type           text COLLATE "C" NOT NULL,
    system_key     text COLLATE "C",
    -- For an event of a group, the keys of its members' systems, with spaces between.
    group_systems  text,
    -- An events.Fact without its run, or the blanks of the row of event_forms that gives one.
    event          text NOT NULL
);
ALTER SEQUENCE outbox_positions OWNED BY outbox.position;
-- Deliveries are most of the feed, so the primary key finds them as quickly.
CREATE INDEX outbox_by_type ON outbox (type, position) WHERE type <> 'run.succeeded';
CREATE INDEX outbox_by_system ON outbox (system_key, position) WHERE system_key IS NOT NULL;

INSERT INTO outbox (at, retry_at, type, event) SELECT at, retry_at, 'lineage', event FROM lineage_outbox ORDER BY id;
DROP TABLE lineage_outbox;

CREATE TABLE event_forms (LIKE instruction_forms INCLUDING ALL);

-- The position of the last event of the feed that was pruned.
CREATE TABLE outbox_start (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL
);
INSERT INTO outbox_start (position) VALUES (0);

CREATE TABLE notifiers (
    key           text COLLATE "C" PRIMARY KEY,
    name          text   NOT NULL,
    revision      bigint NOT NULL,
    document      text   NOT NULL,
    -- It has dealt with the feed up to here, but for the positions in rejected.
    position      bigint NOT NULL,
    rejected      bigint[] NOT NULL DEFAULT '{}',
    reoffer_at    timestamptz,
    -- Nothing is sent before retry_at.
    retry_at      timestamptz,
    failures      integer NOT NULL DEFAULT 0,
    last_error    text,
    last_error_at timestamptz,
    delivered_at  timestamptz,
    -- The replica with this lease is the one that sends.
    lease         bigint,
    leased_until  timestamptz
) WITH (fillfactor = 50);

-- The last_seen that agent.silent has been told for. Agents that had gone before the upgrade are no news.
ALTER TABLE agents ADD silent_since timestamptz;
UPDATE agents SET silent_since = last_seen WHERE last_seen < now() - interval '1 hour';

ANALYZE export_states;
