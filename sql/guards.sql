-- A guard keeps all its parts, or goes as a whole, or refuses writes.
\set SHOW_CONTEXT never
CREATE SCHEMA parts;
SET search_path = parts, public;
CREATE VIEW guards AS
    SELECT relation, label, state, problem, fix FROM uuidx_internal.guards
    WHERE relation::text = 't' ORDER BY label COLLATE "C";
CREATE VIEW leftovers AS
    SELECT relname AS name FROM pg_class
    WHERE relnamespace = 'parts'::regnamespace AND relname ~ 'registry|counter'
    UNION ALL
    SELECT tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
    WHERE relnamespace = 'parts'::regnamespace;
CREATE TABLE t (id int, part int) PARTITION BY LIST (part);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
SELECT uuidx_add_global_unique('t', 'id');
INSERT INTO t VALUES (1, 1);

-- What would take a part away, or harm the registry.
DROP TRIGGER t_id_global_unique_insert ON t;
\set VERBOSITY terse
DROP TRIGGER t_id_global_unique_update ON t CASCADE;
DROP TRIGGER discard ON t_id_registry;
CREATE OR REPLACE TRIGGER t_id_global_unique_update BEFORE UPDATE ON t
    FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SET client_min_messages = warning;
DROP TABLE t_id_registry;
DROP TABLE t_id_registry CASCADE;
SELECT conname FROM pg_constraint WHERE conrelid = 't_id_registry'::regclass AND conindid <> 0 \gset
ALTER TABLE t_id_registry DROP CONSTRAINT :conname CASCADE;
ALTER TABLE t_id_registry DROP COLUMN id CASCADE;
RESET client_min_messages;
\set VERBOSITY default
ALTER TABLE t_id_registry SET UNLOGGED;
ALTER TABLE t_id_registry ALTER uuidx_partition TYPE oid USING 0;
ALTER TABLE t_id_registry DROP COLUMN uuidx_partition;
CREATE UNIQUE INDEX ON t_id_registry (uuidx_partition);
CREATE INDEX ON t_id_registry ((id + 1));
CREATE TRIGGER repack_trigger BEFORE UPDATE ON t_id_registry
    FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
TABLE guards;
INSERT INTO t VALUES (1, 2);

-- What does no harm.
CREATE INDEX by_partition ON t_id_registry (uuidx_partition);
ALTER TABLE t_id_registry SET (fillfactor = 90), DISABLE TRIGGER ALL;
INSERT INTO t VALUES (2, 1);
UPDATE t SET part = 2 WHERE id = 2;
SET enable_seqscan = off;
SELECT id FROM t_id_registry WHERE uuidx_partition = 't2'::regclass;
RESET enable_seqscan;

-- The view says what is wrong, and its fix works.
ALTER TABLE t2 DISABLE TRIGGER USER;
TABLE guards;
SELECT fix FROM guards \gexec
TABLE guards;

-- What was not refused stops the writers.
ALTER EVENT TRIGGER uuidx_after_ddl DISABLE;
ALTER TABLE t_id_registry DROP CONSTRAINT t_id_global_unique;
ALTER EVENT TRIGGER uuidx_after_ddl ENABLE ALWAYS;
INSERT INTO t VALUES (3, 1);
SELECT fix FROM guards \gexec
INSERT INTO t VALUES (1, 2);
SET client_min_messages = warning;
DROP TABLE t_id_registry CASCADE;
RESET client_min_messages;
TABLE guards;

-- pg_restore --clean drops the triggers one by one.
SET check_function_bodies = off;
SELECT set_config('search_path', '', false);
DROP TRIGGER t_id_global_unique_insert ON parts.t;
RESET check_function_bodies;
SET search_path = parts, public;
UPDATE t SET id = 1;
SELECT * FROM uuidx_verify_global_unique('t', 'id');
INSERT INTO t VALUES (1, 2);

-- A guard goes as a whole with what it is made of.
ALTER TABLE t ADD COLUMN note text;
CREATE FUNCTION fold(text) RETURNS text IMMUTABLE RETURN lower($1);
CREATE INDEX t_note ON t (fold(note));
SELECT uuidx_add_global_unique('t_note'), uuidx_drop_global_unique('t', 'id');
SET client_min_messages = warning;
DROP FUNCTION fold CASCADE;
TABLE leftovers;
CREATE TYPE colour AS ENUM ('red');
ALTER TABLE t ADD COLUMN colour colour;
SELECT uuidx_add_global_unique('t', 'colour');
DROP TYPE colour CASCADE;
TABLE leftovers;
DROP SCHEMA parts CASCADE;
