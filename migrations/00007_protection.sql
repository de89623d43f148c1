-- +goose Up

-- A protection.Registry: the system's protected columns. Apart from systems, whose row every write loads.
CREATE TABLE protections (
    system_key text COLLATE "C" PRIMARY KEY,
    document   text NOT NULL
);

-- It changes with that row, and is 0 while there is none.
ALTER TABLE systems ADD protection_stamp bigint NOT NULL DEFAULT 0;

-- An empty document has `ame serve` fill it from the stored masks and decisions, which takes reading their SQL.
INSERT INTO protections
SELECT system_key, '' FROM selections
UNION
SELECT system_key, '' FROM definitions WHERE document LIKE '%"masks":[%';

-- A hash is now keyed unless it says otherwise, and those that have landed must still join.
-- Only a mask has these two members in this order: in metadata and parameters they are sorted.
-- +goose StatementBegin
CREATE FUNCTION with_plain_hashes(document text) RETURNS text LANGUAGE sql AS $$
    SELECT regexp_replace(document, '(\{"column":"(?:[^"\\]|\\.)*","algorithm":"hash")', '\1,"keyed":false', 'g')
$$;
-- +goose StatementEnd
UPDATE definitions SET document = with_plain_hashes(document) WHERE document LIKE '%"algorithm":"hash"%';
UPDATE selections SET document = with_plain_hashes(document) WHERE document LIKE '%"algorithm":"hash"%';
UPDATE revisions SET document = with_plain_hashes(document) WHERE document LIKE '%"algorithm":"hash"%';
DROP FUNCTION with_plain_hashes;

-- Set once an admin has blanked the document.
ALTER TABLE revisions
    ADD purged boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT revisions_check,
    ADD CHECK ((action = 'deleted' OR purged) = (document IS NULL));
