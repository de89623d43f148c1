-- +goose Up

ALTER TABLE systems
    ADD catalog_revision   bigint NOT NULL DEFAULT 0,
    ADD selection_revision bigint NOT NULL DEFAULT 0,
    -- The time between discoveries; 0 is never.
    ADD refresh_seconds    bigint NOT NULL DEFAULT 0;

-- An api.Resolution, for an export that the catalog has decided something for.
ALTER TABLE definitions ADD resolution text;

-- Apart from systems, whose row every write loads.
CREATE TABLE selections (
    system_key text COLLATE "C" PRIMARY KEY,
    document   text NOT NULL
);

CREATE TABLE catalog_tables (
    system_key text COLLATE "C",
    -- The schema and the name, exactly, on a line each.
    key        text COLLATE "C",
    folded     text COLLATE "C" NOT NULL,
    drifted    boolean          NOT NULL,
    -- A catalog.Table.
    record     text             NOT NULL,
    PRIMARY KEY (system_key, key)
);
-- The name leads, so that no plan can use this index to find a row by its key.
CREATE INDEX catalog_tables_by_name ON catalog_tables (folded, system_key);
CREATE INDEX catalog_tables_drifted ON catalog_tables (system_key, key) WHERE drifted;
