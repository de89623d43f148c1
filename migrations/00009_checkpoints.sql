-- +goose Up

-- The files that checkpoints have listed, until a run succeeds and its event has them.
CREATE TABLE checkpoint_outputs (
    export_id bigint,
    -- A full run's are kept apart, since other runs may succeed between its attempts.
    of_full   boolean,
    name      text COLLATE "C",
    place     bigint GENERATED ALWAYS AS IDENTITY,
    rows      bigint,
    bytes     bigint,
    sha256    text NOT NULL,
    -- When its attempt began, which tells the attempts apart.
    began     timestamptz NOT NULL,
    PRIMARY KEY (export_id, of_full, name)
);
