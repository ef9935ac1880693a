CREATE SCHEMA regress_audit;
SET search_path = regress_audit, public;
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

-- Sizes vary from server to server.
CREATE VIEW findings AS
    SELECT relation, column_name, finding, E'\n  ' || regexp_replace(detail, ' Its size .*', '') AS detail,
           E'\n  ' || coalesce(fix, '(no fix)') AS shown, fix
    FROM uuidx_audit()
    WHERE relation IN (SELECT oid FROM pg_class WHERE relnamespace = 'regress_audit'::regnamespace);
\set show 'SELECT relation, column_name, finding, detail, shown FROM findings;'
\set mend 'SELECT fix FROM findings WHERE fix IS NOT NULL \\gexec'
\set left 'SELECT \'left:\', relation, column_name, finding FROM findings;'

-- A sound schema
CREATE DOMAIN customer_id AS uuid;
CREATE TABLE customers (id customer_id PRIMARY KEY DEFAULT uuid_v7(), email text UNIQUE,
                        token uuid UNIQUE DEFAULT gen_random_uuid(), checksum text UNIQUE);
CREATE TABLE countries (code varchar(2) PRIMARY KEY, number smallint UNIQUE);
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT unordered_unique_rowid(), customer uuid REFERENCES customers,
                     country text REFERENCES countries, bucket int DEFAULT snowflake() % 16);
CREATE INDEX ON orders (customer, id);
CREATE INDEX ON orders (country) WHERE country IS NOT NULL;
CREATE TABLE lines (order_id bigint REFERENCES orders, line serial, PRIMARY KEY (order_id, line));
CREATE TABLE notes (id ulid PRIMARY KEY DEFAULT ulid(), line int, order_id bigint,
                    FOREIGN KEY (order_id, line) REFERENCES lines);
CREATE INDEX ON notes (line, order_id);
CREATE TABLE visits (day int, customer uuid REFERENCES customers) PARTITION BY LIST (day);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
CREATE INDEX ON visits_1 USING hash (customer);
INSERT INTO customers (email, checksum) SELECT g || '@example.com', md5(g::text) FROM generate_series(1, 50) AS g;
INSERT INTO customers (id) VALUES ('00000000-0000-0000-0000-000000000000');
INSERT INTO countries VALUES ('ZZ', 32000);
INSERT INTO orders SELECT FROM generate_series(1, 50);
SELECT uuidx_create_key('sound_key');
:left

-- random_primary_key
CREATE TABLE "Random %s" ("the id" uuid PRIMARY KEY DEFAULT gen_random_uuid());
CREATE TABLE bytes (id bytea PRIMARY KEY DEFAULT uuid_v4());
CREATE TABLE parted (day int, id uuid DEFAULT gen_random_uuid(), PRIMARY KEY (day, id)) PARTITION BY LIST (day);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
:show
:mend
INSERT INTO bytes DEFAULT VALUES RETURNING get_byte(id, 6) >> 4;
:left

-- Version 4 keys that the application makes. Those that come from another table are that table's fault.
CREATE TABLE app_made (id uuid PRIMARY KEY);
CREATE TABLE one_to_one (id uuid PRIMARY KEY REFERENCES app_made);
CREATE TABLE per_tenant (tenant uuid, id uuid DEFAULT uuid_v7(), PRIMARY KEY (tenant, id));
INSERT INTO app_made SELECT gen_random_uuid() FROM generate_series(1, 50);
INSERT INTO one_to_one TABLE app_made;
INSERT INTO per_tenant SELECT id FROM app_made, generate_series(1, 20);
:show
DROP TABLE app_made, one_to_one, per_tenant;

-- id_stored_as_text
CREATE TABLE text_uuids (id varchar(36) COLLATE "C" PRIMARY KEY);
CREATE TABLE text_ulids (id text COLLATE "C" PRIMARY KEY DEFAULT ulid()::text);
CREATE TABLE text_objectids (id char(24) COLLATE "C" UNIQUE DEFAULT objectid());
INSERT INTO text_uuids SELECT uuid_v7() FROM generate_series(1, 50);
INSERT INTO text_objectids SELECT FROM generate_series(1, 5);
CREATE TABLE mostly_uuids (id text COLLATE "C" PRIMARY KEY);
INSERT INTO mostly_uuids TABLE text_uuids UNION ALL VALUES ('guest');
:show
:mend
INSERT INTO text_ulids DEFAULT VALUES RETURNING pg_typeof(id);
:left

-- One statement cannot change the type under these.
CREATE TABLE viewed (id text COLLATE "C" PRIMARY KEY DEFAULT ulid());
CREATE VIEW viewing AS TABLE viewed;
CREATE TABLE referenced (id text COLLATE "C" PRIMARY KEY DEFAULT ulid());
CREATE TABLE referring (id text COLLATE "C" PRIMARY KEY REFERENCES referenced);
CREATE TABLE checked (id text COLLATE "C" DEFAULT ulid() CHECK (length(id) = 26));
CREATE TABLE patterned (id text COLLATE "C" DEFAULT ulid());
CREATE INDEX ON patterned (id text_pattern_ops);
CREATE TABLE hashed (id text COLLATE "C" DEFAULT ulid()) PARTITION BY HASH (id);
CREATE TABLE source (id text COLLATE "C" DEFAULT ulid(), prefix text GENERATED ALWAYS AS (left(id, 2)) STORED);
SELECT relation, substring(detail FROM 'because.*'), fix FROM findings;
DROP TABLE viewed, referenced, referring, checked, patterned, hashed, source CASCADE;

-- mixed_uuid_versions: one stray, a few new ids among many old, and a default that has yet to be used
CREATE TABLE stray (id uuid PRIMARY KEY);
INSERT INTO stray SELECT uuid_v7() FROM generate_series(1, 1000) UNION ALL VALUES ('789dfa70-2900-429c-8582-30a0339208a6'::uuid);
CREATE TABLE all_random (id uuid UNIQUE);
INSERT INTO all_random
SELECT overlay(overlay(md5(g::text) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid FROM generate_series(1, 10000) AS g;
CREATE TABLE switched (id uuid PRIMARY KEY);
INSERT INTO switched TABLE all_random UNION ALL SELECT uuid_v7();
CREATE TABLE switching (id uuid PRIMARY KEY DEFAULT uuid_v7());
INSERT INTO switching TABLE all_random LIMIT 1;
SELECT relation, finding, shown FROM findings;
DELETE FROM stray WHERE id > '70000000-0000-0000-0000-000000000000';
DROP TABLE switched, switching;
:left

-- ulids_in_uuid_column: as a key, as a plain column, and after random UUIDs. Checksums are none.
CREATE TABLE ulids (id uuid PRIMARY KEY, plain uuid, checksum uuid UNIQUE);
INSERT INTO ulids
SELECT id, id, md5(g::text)::uuid
FROM generate_series(1, 6400) AS g,
     CAST(left(uuid_v7_min(now() - g * interval '1 ms')::text, 13) || left(md5(g::text), 20) AS uuid) AS id;
DELETE FROM ulids WHERE uuid_v7_time(checksum) IS NOT NULL;
CREATE TABLE after_random (id uuid PRIMARY KEY);
INSERT INTO after_random TABLE all_random UNION ALL SELECT id FROM ulids;
:show
DROP TABLE ulids, after_random;

-- unindexed_foreign_key
CREATE TABLE bare (customer uuid REFERENCES customers);
CREATE TABLE second_place (day int, customer uuid REFERENCES customers);
CREATE INDEX ON second_place (day, customer);
CREATE INDEX ON second_place (customer) WHERE day > 0;
CREATE TABLE half (line int, order_id bigint, FOREIGN KEY (order_id, line) REFERENCES lines);
CREATE INDEX ON half (line) INCLUDE (order_id);
CREATE TABLE visits_2 PARTITION OF visits FOR VALUES IN (2);
:show
:mend
:left

-- foreign_key_type_mismatch. The narrower side is the one to change.
CREATE TABLE small (id int PRIMARY KEY, name text UNIQUE);
CREATE TABLE mismatched (order_id int UNIQUE REFERENCES orders, small_id bigint UNIQUE REFERENCES small,
                         name varchar(5) UNIQUE REFERENCES small (name), customer ulid UNIQUE REFERENCES customers);
:show
:mend
:left
DROP TABLE mismatched;

-- sequence_behind
CREATE TABLE imported (id serial PRIMARY KEY);
CREATE TABLE unused (id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY);
CREATE TABLE downwards (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1) PRIMARY KEY);
CREATE TABLE odd (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2) PRIMARY KEY);
CREATE TABLE split (id bigserial PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO imported SELECT FROM generate_series(1, 3);
INSERT INTO imported SELECT generate_series(4, 500);
INSERT INTO unused VALUES (1);
INSERT INTO downwards VALUES (-7), (7);
INSERT INTO odd VALUES (5), (8);
INSERT INTO split VALUES (9);
-- These are not behind: the ids are another server's, out of range, or more than the sequence's numbers.
CREATE TABLE even (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2 MAXVALUE 100) PRIMARY KEY);
INSERT INTO even VALUES (DEFAULT), (2), (4), (101);
CREATE TABLE scaled (id bigint PRIMARY KEY DEFAULT nextval('imported_id_seq') * 1000);
INSERT INTO scaled VALUES (1000);
:show
:mend
INSERT INTO imported DEFAULT VALUES RETURNING id;
INSERT INTO unused DEFAULT VALUES RETURNING id;
INSERT INTO downwards DEFAULT VALUES RETURNING id;
INSERT INTO odd DEFAULT VALUES RETURNING id;
:left

-- narrow_key
CREATE TABLE at_half (id serial PRIMARY KEY);
CREATE TABLE serials (id serial PRIMARY KEY);
CREATE TABLE identities (id smallint GENERATED ALWAYS AS IDENTITY (START 20000) PRIMARY KEY);
CREATE TABLE falling (id int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1 START -2000000000) PRIMARY KEY);
CREATE TABLE widened (id serial PRIMARY KEY);
ALTER TABLE widened ALTER id TYPE bigint;
CREATE TABLE by_hand (id int PRIMARY KEY);
INSERT INTO by_hand SELECT generate_series(1, 100) UNION ALL VALUES (1073741824);
CREATE TABLE rowids (id int PRIMARY KEY DEFAULT unique_rowid());
CREATE TABLE snowflakes (id int DEFAULT snowflake(1288834974657));
CREATE TABLE capped (id int GENERATED ALWAYS AS IDENTITY (START 900 MAXVALUE 999) PRIMARY KEY);
SELECT setval('at_half_id_seq', 1073741823), setval('serials_id_seq', 1073741825), setval('widened_id_seq', 2000000000);
:show
:mend
SELECT setval('serials_id_seq', 2147483647);
INSERT INTO serials DEFAULT VALUES RETURNING id;
:left

DROP SCHEMA regress_audit CASCADE;
