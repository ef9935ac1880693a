-- Global uniqueness through DDL, and what cannot be guarded.
\set SHOW_CONTEXT never
CREATE SCHEMA guarded;
SET search_path = guarded, public;
CREATE VIEW leftovers AS
    SELECT relname AS name FROM pg_class
    WHERE relnamespace = 'guarded'::regnamespace AND relname ~ 'registry'
    UNION ALL
    SELECT tgname FROM pg_trigger WHERE tgname ~ 'global_unique';
CREATE TABLE t (id int, part int, other int) PARTITION BY LIST (part);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);

-- Existing duplicates, across partitions and within one.
INSERT INTO t SELECT g, p FROM generate_series(1, 9) AS g, generate_series(1, 2) AS p;
SELECT uuidx_add_global_unique('t', 'id');
DELETE FROM t WHERE part = 2;
INSERT INTO t VALUES (9, 1);
SELECT uuidx_add_global_unique('t', 'id');
TABLE leftovers;
DELETE FROM t WHERE id > 2;

-- Bad arguments.
SELECT uuidx_add_global_unique('t', 'nothing');
SELECT uuidx_add_global_unique('t', 'ctid');
SELECT uuidx_add_global_unique('t', NULL);
SELECT uuidx_add_global_unique('t1', 'id');
SELECT uuidx_add_global_unique('leftovers', 'name');
SELECT uuidx_drop_global_unique('t', 'id');
SELECT uuidx_verify_global_unique('t', 'id');
CREATE TABLE shapes (spot point, tags int[], part int) PARTITION BY LIST (part);
SELECT uuidx_add_global_unique('shapes', 'spot');
SELECT uuidx_add_global_unique('shapes', 'tags');
DROP TABLE shapes;
SELECT uuidx_add_global_unique('t', 'id');
SELECT uuidx_add_global_unique('t', 'id');

-- Partitions come and go.
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3);
INSERT INTO t3 VALUES (1, 3);
INSERT INTO t VALUES (3, 3);
ALTER TABLE t DETACH PARTITION t3;
INSERT INTO t VALUES (3, 2);
INSERT INTO t3 VALUES (4, 3), (4, 3);
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
DELETE FROM t3 WHERE id = 4;
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
TRUNCATE t2;
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
INSERT INTO t VALUES (3, 2);
ALTER TABLE t DETACH PARTITION t3 CONCURRENTLY;
INSERT INTO t VALUES (3, 2);
DROP TABLE t2, t3;
INSERT INTO t VALUES (3, 1);

-- A partition with partitions of its own, and with a guard of its own.
CREATE TABLE t4 (other int, part int, id int) PARTITION BY RANGE (other);
CREATE TABLE t4a PARTITION OF t4 DEFAULT;
SELECT uuidx_add_global_unique('t4', 'other');
INSERT INTO t4 VALUES (1, 4, 1);
ALTER TABLE t ATTACH PARTITION t4 FOR VALUES IN (4);
UPDATE t4 SET id = 4;
ALTER TABLE t ATTACH PARTITION t4 FOR VALUES IN (4);
INSERT INTO t VALUES (4, 1);
INSERT INTO t VALUES (5, 4, 1);
SELECT * FROM uuidx_fetch(NULL::t, 'id', 4);
DROP TABLE t4;

-- A partition goes to a table whose guard has the same name.
CREATE SCHEMA twin CREATE TABLE t (LIKE guarded.t) PARTITION BY LIST (part);
SELECT uuidx_add_global_unique('twin.t', 'id');
ALTER TABLE t DETACH PARTITION t1;
ALTER TABLE twin.t ATTACH PARTITION t1 FOR VALUES IN (1);
INSERT INTO t1 VALUES (50, 1);
SELECT count(*) FROM twin.t_id_registry WHERE id = 50;
DELETE FROM t1 WHERE id = 50;
ALTER TABLE twin.t DETACH PARTITION t1;
ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1);
DROP SCHEMA twin CASCADE;

-- Enabling the triggers checks again, and has them fire for replication too.
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
ALTER TABLE t2 DISABLE TRIGGER USER;
INSERT INTO t VALUES (1, 2), (6, 2);
ALTER TABLE t2 ENABLE TRIGGER USER;
SELECT * FROM uuidx_verify_global_unique('t', 'id');
DELETE FROM t2 WHERE id = 1;
SELECT * FROM uuidx_verify_global_unique('t', 'id');
SELECT * FROM uuidx_verify_global_unique('t', 'id');
BEGIN;
ALTER TABLE t DISABLE TRIGGER ALL;
INSERT INTO t VALUES (7, 2);
ALTER TABLE t ENABLE TRIGGER ALL;
ALTER TABLE t DISABLE TRIGGER t_id_global_unique_update;
UPDATE t SET id = 8 WHERE id = 7;
ALTER TABLE t ENABLE ALWAYS TRIGGER t_id_global_unique_update;
COMMIT;
SELECT DISTINCT tgenabled FROM pg_trigger WHERE tgname ~ 'global_unique';
INSERT INTO t VALUES (8, 1);
SET session_replication_role = replica;
CREATE TABLE t3 AS SELECT * FROM t WHERE id = 8;
UPDATE t3 SET part = 3;
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3);
RESET session_replication_role;
DROP TABLE t3;

-- The registry discards what is written to it, and is refilled when it is emptied.
DELETE FROM t_id_registry;
UPDATE t_id_registry SET uuidx_partition = 0;
INSERT INTO t_id_registry VALUES (1, 0), (99, 0);
ALTER TABLE t_id_registry DISABLE TRIGGER ALL;
DELETE FROM t_id_registry;
SELECT id, uuidx_partition::regclass FROM t_id_registry ORDER BY id;
TRUNCATE t_id_registry;
SELECT id, uuidx_partition::regclass FROM t_id_registry ORDER BY id;

-- Foreign keys to the registry, and foreign partitions.
CREATE TABLE child (id int REFERENCES t_id_registry (id));
CREATE TABLE child (id int);
ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t_id_registry (id);
DROP TABLE child;
CREATE FOREIGN DATA WRAPPER regress_nowhere;
CREATE SERVER regress_far FOREIGN DATA WRAPPER regress_nowhere;
CREATE FOREIGN TABLE far PARTITION OF t FOR VALUES IN (9) SERVER regress_far;
CREATE FOREIGN TABLE far (id int, part int, other int) SERVER regress_far;
ALTER TABLE t ATTACH PARTITION far FOR VALUES IN (9);
CREATE TABLE u (LIKE t) PARTITION BY LIST (part);
ALTER TABLE u ATTACH PARTITION far FOR VALUES IN (9);
SELECT uuidx_add_global_unique('u', 'id');
ALTER TABLE t ATTACH PARTITION u FOR VALUES IN (9);
DROP TABLE u;
DROP SERVER regress_far;
DROP FOREIGN DATA WRAPPER regress_nowhere;

-- Other columns may change.
ALTER TABLE t ADD COLUMN brief int, ADD COLUMN late text DEFAULT 'late', ALTER other TYPE bigint;
ALTER TABLE t DROP COLUMN brief;
SELECT * FROM uuidx_fetch(NULL::t, 'id', 1);
ALTER TABLE t DROP COLUMN late;

-- Renames, and a search path with nothing on it.
CREATE SCHEMA "new home";
ALTER TABLE t RENAME id TO "the ""id""";
ALTER TABLE t RENAME part TO "select";
ALTER TABLE t1 RENAME TO "1";
ALTER TABLE t_id_registry RENAME TO "a registry";
ALTER TRIGGER t_id_global_unique_insert ON t RENAME TO "a global_unique trigger";
ALTER TABLE t RENAME TO "it's %s";
ALTER TABLE "it's %s" SET SCHEMA "new home";
SET search_path = '';
SELECT relation, column_name, ledger AS registry FROM uuidx_internal.guards WHERE kind = 'global_unique';
INSERT INTO "new home"."it's %s" VALUES (1, 2);
UPDATE "new home"."it's %s" SET "select" = 2;
SELECT * FROM public.uuidx_fetch(NULL::"new home"."it's %s", 'the "id"', 1);
SET search_path = guarded, public;
SELECT uuidx_drop_global_unique('"new home"."it''s %s"', 'the "id"');
TABLE leftovers;
SELECT uuidx_add_global_unique('"new home"."it''s %s"', 'the "id"');
INSERT INTO "new home"."it's %s" VALUES (1, 1);
ALTER TABLE "new home"."it's %s" SET SCHEMA guarded;
ALTER TABLE "it's %s" RENAME TO t;
DROP SCHEMA "new home";

-- The guard goes with its column, and with its table.
ALTER TABLE t DROP COLUMN "the ""id""";
TABLE leftovers;
SELECT uuidx_add_global_unique('t', 'other');
DROP TABLE t;
TABLE leftovers;

-- Names that are cut short stay apart.
CREATE TABLE a_table_with_a_name_of_the_greatest_length_that_postgres_allows
    (a int, b int, part int) PARTITION BY LIST (part);
SELECT uuidx_add_global_unique('a_table_with_a_name_of_the_greatest_length_that_postgres_allows', c)
    FROM unnest('{a, b}'::name[]) AS c;
SELECT * FROM leftovers ORDER BY name;
DROP TABLE a_table_with_a_name_of_the_greatest_length_that_postgres_allows;

-- Temporary tables.
CREATE TEMP TABLE scratch (id int, part int) PARTITION BY LIST (part);
CREATE TEMP TABLE scratch1 PARTITION OF scratch DEFAULT;
SELECT uuidx_add_global_unique('scratch', 'id');
INSERT INTO scratch VALUES (1, 1), (1, 2);
DROP TABLE scratch;

DROP VIEW leftovers;
DROP SCHEMA guarded;
