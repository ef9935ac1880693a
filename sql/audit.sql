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

-- id_stored_as_text
CREATE TABLE text_uuids (id varchar(36) COLLATE "C" PRIMARY KEY);
CREATE TABLE text_ulids (id text COLLATE "C" PRIMARY KEY DEFAULT ulid()::text);
CREATE TABLE text_objectids (id char(24) COLLATE "C" UNIQUE DEFAULT lower(objectid()::text));
INSERT INTO text_uuids SELECT upper(uuid_v7()::text) FROM generate_series(1, 50);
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
SELECT relation, shown FROM findings;
DROP TABLE viewed, referenced, referring, checked, patterned, hashed, source CASCADE;

-- mixed_uuid_versions: one stray, a few new ids among many old, and a default that has yet to be used
CREATE TABLE stray (id uuid PRIMARY KEY);
INSERT INTO stray SELECT uuid_v7() FROM generate_series(1, 1000) UNION ALL VALUES ('789dfa70-2900-429c-8582-30a0339208a6'::uuid);
CREATE TABLE all_random (id uuid PRIMARY KEY);
INSERT INTO all_random SELECT overlay(md5(g::text) PLACING '4' FROM 13)::uuid FROM generate_series(1, 10000) AS g;
CREATE TABLE switched (id uuid PRIMARY KEY);
INSERT INTO switched TABLE all_random UNION ALL SELECT uuid_v7();
CREATE TABLE switching (id uuid PRIMARY KEY DEFAULT uuid_v7());
INSERT INTO switching TABLE all_random LIMIT 1;
SELECT relation, finding, shown FROM findings;
DELETE FROM stray WHERE id > '70000000-0000-0000-0000-000000000000';
DROP TABLE switched, switching;
:left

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
