-- +goose Up

ALTER TABLE systems ADD environment text;

ALTER TABLE export_states
    -- When the last run began, where the next one's start depends on that.
    ADD began    timestamptz,
    -- JSON: an export.Memory, and the periods that were read and missed. Both are null for most exports.
    ADD memory   text,
    ADD timeline text;

-- No run began before its slot, so the slot is a safe stand-in.
UPDATE export_states s SET began = last_execution
FROM definitions d
WHERE (d.system_key, d.alias_key) = (s.system_key, s.alias_key) AND last_execution IS NOT NULL AND d.document LIKE '%"filterType":"timestamp"%';

-- The period that a run has read, if its export reads by time.
ALTER TABLE finished_runs
    ADD read_from timestamptz,
    ADD read_to   timestamptz;

-- One row for each version of a file that an export has delivered, or that a run has been told to.
CREATE TABLE delivered_files (
    export_id bigint      NOT NULL,
    -- When a run last listed it, to within a share of the retention.
    seen_at   timestamptz NOT NULL,
    -- A digest of its path, its size and its time.
    digest    uuid        NOT NULL,
    -- The lease of the attempt that is to deliver it. Null once that has completed.
    lease     text,
    PRIMARY KEY (export_id, digest)
) WITH (fillfactor = 80);

-- When the database was last put back to a backup. It has no row until then.
CREATE TABLE last_restore (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    at       timestamptz NOT NULL
);
