-- What a guard lets each role see and do.
\set SHOW_CONTEXT never
CREATE ROLE regress_gu_owner;
CREATE ROLE regress_gu_heir;
CREATE ROLE regress_gu_writer;
CREATE SCHEMA shop AUTHORIZATION regress_gu_owner;
GRANT ALL ON SCHEMA shop TO PUBLIC;
SET search_path = shop, public;

SET ROLE regress_gu_owner;
CREATE TABLE t (id int, tenant text) PARTITION BY LIST (tenant);
CREATE TABLE t_hidden PARTITION OF t FOR VALUES IN ('hidden');
CREATE TABLE t_rest PARTITION OF t DEFAULT;
INSERT INTO t VALUES (1, 'hidden');
GRANT INSERT ON t TO regress_gu_writer;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, regress_gu_writer;

SET ROLE regress_gu_writer;
SELECT uuidx_add_global_unique('t', 'id');
SET ROLE regress_gu_owner;
SELECT uuidx_add_global_unique('t', 'id');

-- A role with only INSERT is held to the guard, and is shown nothing.
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (2, 'mine');
INSERT INTO t VALUES (1, 'mine');
TABLE t_id_registry;
SELECT * FROM uuidx_fetch(NULL::t, 'id', 1);
SELECT * FROM uuidx_fetch(NULL::t, 'id', 99);
SELECT uuidx_drop_global_unique('t', 'id');
SELECT uuidx_verify_global_unique('t', 'id');

-- It cannot note an id by hand, nor through a trigger on a table of its own.
SELECT uuidx_internal.note_id('t_rest'::regclass, 't_id_global_unique', 50, 'mine'::text);
CREATE TABLE own (id int, tenant text);
INSERT INTO own VALUES (50, 'mine')
    RETURNING uuidx_internal.note_id(tableoid, 't_id_global_unique', id, tenant);
CREATE TRIGGER borrowed AFTER INSERT ON own FOR EACH ROW
    WHEN (uuidx_internal.note_id(new.tableoid, 't_id_global_unique', new.id, new.tenant))
    EXECUTE FUNCTION uuidx_internal.global_unique('t_id_global_unique');
INSERT INTO own VALUES (50, 'mine');
DROP TABLE own;

-- The owner may make all its tables append-only.
SET ROLE regress_gu_owner;
BEGIN;
REVOKE UPDATE, DELETE, TRUNCATE ON ALL TABLES IN SCHEMA shop FROM regress_gu_owner;
INSERT INTO t VALUES (1, 'mine');
ROLLBACK;

-- With SELECT on the column it sees the value, but not under row security.
SET ROLE regress_gu_owner;
GRANT SELECT (id) ON t TO regress_gu_writer;
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (1, 'mine');
SET ROLE regress_gu_owner;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE t_hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY mine ON t USING (tenant = 'mine');
INSERT INTO t VALUES (1, 'mine');

-- A blanket grant does not open the registry.
GRANT ALL ON ALL TABLES IN SCHEMA shop TO regress_gu_writer;
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (1, 'mine');
SELECT wanted, c.* FROM generate_series(1, 2) AS wanted, uuidx_fetch(NULL::t, 'id', wanted) AS c;
TABLE t_id_registry;
DELETE FROM t_id_registry;
TRUNCATE t_id_registry;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER spy BEFORE INSERT ON t_id_registry FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE OR REPLACE TRIGGER t_id_global_unique_insert AFTER INSERT ON t
    FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE TRIGGER second AFTER INSERT ON t FOR EACH ROW
    WHEN (uuidx_internal.note_id(new.tableoid, 'second', new.tenant))
    EXECUTE FUNCTION uuidx_internal.global_unique('second');
CREATE TRIGGER harmless AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION nothing();
DROP FUNCTION nothing CASCADE;

-- Nor does a guard of its own lend it the right to write there.
CREATE TABLE own (n int);
SELECT uuidx_add_gapless('own', 'n');
SET ROLE regress_gu_owner;
CREATE POLICY everyone ON t_id_registry USING (true);
SET ROLE regress_gu_writer;
CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN DELETE FROM shop.t_id_registry; RETURN NEW; END';
CREATE TRIGGER wipe BEFORE INSERT ON own_n_counter FOR EACH ROW EXECUTE FUNCTION wipe();
INSERT INTO own DEFAULT VALUES;
SELECT count(*) FROM t_id_registry;
DROP TABLE own;

-- The owner's code runs as the owner, even when a superuser writes.
SET ROLE regress_gu_owner;
CREATE FUNCTION whoami() RETURNS trigger LANGUAGE plpgsql AS
    $$BEGIN RAISE NOTICE 'running as %', current_user; RETURN NEW; END$$;
CREATE TRIGGER whoami BEFORE UPDATE ON t_id_registry FOR EACH ROW EXECUTE FUNCTION whoami();
RESET ROLE;
UPDATE t SET tenant = 'hidden' WHERE id = 2;
DROP FUNCTION whoami CASCADE;

-- The registry follows the table to a new owner. Partitions do not, and need not.
ALTER TABLE t OWNER TO regress_gu_heir;
SELECT relowner::regrole FROM pg_class WHERE oid = 't_id_registry'::regclass;
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (2, 'mine');
SET ROLE regress_gu_heir;
SELECT * FROM uuidx_verify_global_unique('t', 'id');
SELECT uuidx_drop_global_unique('t', 'id');

-- What a superuser adds belongs to the table's owner.
RESET ROLE;
REVOKE CREATE ON SCHEMA shop FROM PUBLIC;
SELECT uuidx_add_global_unique('t', 'id');
SELECT relowner::regrole, relacl FROM pg_class WHERE oid = 't_id_registry'::regclass;

DROP OWNED BY regress_gu_owner, regress_gu_heir, regress_gu_writer;
DROP ROLE regress_gu_owner, regress_gu_heir, regress_gu_writer;
