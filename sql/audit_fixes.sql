-- A fix runs and mends, or it is null. What only looks like an id is left alone.
CREATE SCHEMA regress_fixes;
SET search_path = regress_fixes, public;
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

CREATE VIEW findings AS
    SELECT relation, column_name, finding, fix FROM uuidx_audit()
    WHERE relation IN (SELECT oid FROM pg_class WHERE relnamespace = 'regress_fixes'::regnamespace);
\set mend 'SELECT fix FROM findings WHERE fix IS NOT NULL \\gexec'
\set left 'SELECT \'left:\', * FROM findings;'

-- A serial's sequence widens with its column, on either side of a foreign key.
CREATE TABLE parent (id serial PRIMARY KEY);
CREATE TABLE child (id bigint PRIMARY KEY REFERENCES parent);
CREATE TABLE grandchild (id serial PRIMARY KEY REFERENCES child);
:mend
SELECT setval('parent_id_seq', 2147483647), setval('grandchild_id_seq', 2147483647);
INSERT INTO parent DEFAULT VALUES RETURNING id;
INSERT INTO child VALUES (2147483648);
INSERT INTO grandchild DEFAULT VALUES RETURNING id;
:left

-- Defaults, and what survives the change from text
CREATE TABLE defaults (empty text UNIQUE DEFAULT '', other text UNIQUE DEFAULT 'new-' || random(),
                       other_kind text UNIQUE DEFAULT objectid(), absent varchar(36) UNIQUE DEFAULT NULL,
                       cast_twice text UNIQUE DEFAULT uuid_v7()::varchar(36), fixed char(36) UNIQUE);
CREATE INDEX ON defaults (fixed DESC, absent);
INSERT INTO defaults SELECT id, id, id, id, id, id FROM uuid_v7() AS id;
:mend
:left
INSERT INTO defaults DEFAULT VALUES RETURNING empty, absent, pg_typeof(cast_twice), pg_typeof(fixed);
DROP TABLE defaults;

-- No fix changes the text that clients read, of the ids that are there or of those to come.
CREATE TABLE spelled (lower_ulid char(26) UNIQUE, upper_uuid text UNIQUE, upper_oid text UNIQUE,
                      padded char(40) UNIQUE, to_be_lower text DEFAULT lower(ulid()::text) UNIQUE,
                      to_be_padded char(30) DEFAULT ulid());
INSERT INTO spelled SELECT lower(ulid()::text), upper(uuid_v7()::text), upper(objectid()::text), uuid_v7(), ulid(), NULL
FROM generate_series(1, 5);
SELECT column_name, substring(detail FROM 'because.*'), fix FROM uuidx_audit() WHERE relation = 'spelled'::regclass;
DROP TABLE spelled;

-- Nor where the sample has missed the odd id: then the fix fails.
CREATE TABLE hidden (id text COLLATE "C" PRIMARY KEY);
INSERT INTO hidden SELECT ulid_min(timestamptz '2020-01-01Z' + g * interval '1 day') FROM generate_series(1, 100) AS g;
UPDATE hidden SET id = left(id, 25) || 'a' WHERE id = (SELECT id FROM hidden ORDER BY id OFFSET 50 LIMIT 1);
:mend
DROP TABLE hidden;

-- Anything but a key or a plain index is an obstacle. ALTER TABLE would fail on all of these but the last.
CREATE TABLE spgist (id text DEFAULT uuid_v7());
CREATE INDEX ON spgist USING spgist (id);
CREATE TABLE measured (id text DEFAULT ulid());
CREATE STATISTICS lowered ON (lower(id)) FROM measured;
CREATE TABLE held (id int DEFAULT snowflake());
CREATE TABLE held_in_array (id text DEFAULT ulid());
CREATE TABLE history (one held, many held_in_array[]);
CREATE TABLE bloom (id int DEFAULT snowflake());
CREATE INDEX ON bloom USING brin (id int4_bloom_ops);
CREATE TABLE called (id int DEFAULT snowflake() CHECK (chr(id) <> ''));
CREATE TABLE decimals (id numeric PRIMARY KEY);
CREATE TABLE identities (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY REFERENCES decimals);
CREATE TABLE positive (id int DEFAULT snowflake() CHECK (id > 0));
CREATE INDEX ON positive (id) WHERE id % 2 = 0;
SELECT relation, substring(detail FROM 'because.*'), fix FROM uuidx_audit()
WHERE relation IN (SELECT relation FROM findings);
DROP TABLE spgist, measured, history, held, held_in_array, bloom, called, identities, positive;

-- A partitioned table changes with its partitions, unless one of these has an obstacle.
CREATE TABLE parted (day int, id text DEFAULT ulid(), n int DEFAULT snowflake(), UNIQUE (id, day)) PARTITION BY LIST (day);
CREATE TABLE parted_1 PARTITION OF parted DEFAULT;
CREATE VIEW of_partition AS SELECT n FROM parted_1;
:mend
:left
DROP TABLE parted CASCADE;

-- Random tokens have no plausible time, or are too few to tell. Checksums have no hyphens.
CREATE TABLE tokens (hex char(24) UNIQUE, base32 char(26) UNIQUE, md5 char(32) UNIQUE, lucky text UNIQUE,
                     oids text UNIQUE, ulids text UNIQUE);
INSERT INTO tokens
SELECT left(md5(g::text), 24), g % 8 || left(md5(g::text), 25), md5(g::text),
       CASE g WHEN 1 THEN '5f4dcc3b5aa765d61d8327de' END,
       upper(objectid_at(t)::text), lower(ulid_at(t)::text)
FROM generate_series(1, 100) AS g, LATERAL (SELECT timestamptz '2010-01-01Z' + g * interval '1 month') AS made (t);
SELECT column_name, finding FROM findings;
DROP TABLE tokens;

-- A key with the name of the function that shortens a sample
CREATE TABLE tree ("left" int PRIMARY KEY);
INSERT INTO tree SELECT generate_series(100, 999) UNION ALL VALUES (2000000000);
:mend

-- Domains over domains
CREATE DOMAIN any_id AS uuid;
CREATE DOMAIN user_id AS any_id;
CREATE DOMAIN counter AS int;
CREATE DOMAIN ticket AS counter;
CREATE DOMAIN short AS varchar(5);
CREATE DOMAIN code AS short;
CREATE TABLE users (id uuid PRIMARY KEY, name text UNIQUE);
CREATE TABLE tickets (id ticket PRIMARY KEY, owner user_id UNIQUE REFERENCES users,
                      name code UNIQUE REFERENCES users (name));
INSERT INTO tickets VALUES (2100000000);
:left

DROP SCHEMA regress_fixes CASCADE;
