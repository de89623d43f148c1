-- +goose Up

-- A running replica reads this before it writes any export, so the two cannot deadlock.
LOCK TABLE export_states;

-- How many of a system's exports are in each state, leaving aside what the clock
-- has done since they were written. Status adds these up and reads only the overdue.
CREATE TABLE health_counts (
    system_key text COLLATE "C",
    health     text COLLATE "C",
    exports    bigint NOT NULL,
    PRIMARY KEY (system_key, health)
) WITH (fillfactor = 50);

INSERT INTO health_counts
SELECT system_key, coalesce(stopped, outcome, CASE WHEN next_slot IS NULL THEN 'unscheduled' ELSE 'onTime' END), count(*)
FROM export_states WHERE stopped IS DISTINCT FROM 'gone' GROUP BY 1, 2;

CREATE INDEX export_states_by_slot ON export_states (next_slot) WHERE stopped IS NULL AND next_slot IS NOT NULL;

CREATE INDEX definitions_sealed ON definitions (system_key) WHERE document LIKE '%ame:v1:%';
