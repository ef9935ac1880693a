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

-- Defaults, padding, and what survives the change from text
CREATE TABLE defaults (empty text UNIQUE DEFAULT '', other text UNIQUE DEFAULT 'new-' || random(),
                       other_kind text UNIQUE DEFAULT objectid(), absent varchar(36) UNIQUE DEFAULT NULL,
                       spelled text UNIQUE DEFAULT upper(uuid_v7()::varchar(36)), padded char(40) UNIQUE);
CREATE INDEX ON defaults USING hash (padded);
CREATE INDEX ON defaults USING brin (padded);
CREATE STATISTICS plain ON padded, spelled FROM defaults;
INSERT INTO defaults SELECT id, id, id, id, id, id FROM uuid_v7() AS id;
:mend
:left
INSERT INTO defaults DEFAULT VALUES RETURNING empty, absent, pg_typeof(spelled), pg_typeof(padded);
DROP TABLE defaults;

-- ALTER TABLE would fail on each of these but the last.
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
:mend
:left
DROP TABLE spgist, measured, history, held, held_in_array, bloom, called, identities;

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
