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
SELECT uuidx_internal.rebuild_guard('t', 't_id_global_unique');
SELECT uuidx_internal.drop_guard('t', 't_id_global_unique');
CALL uuidx_add_global_unique_concurrently('t', 'tenant');

-- It may claim a value, which a role without INSERT may not.
SELECT uuidx_claim(NULL::t, 'id', 1), uuidx_claim(NULL::t, 'id', 98);
SET ROLE regress_gu_heir;
SELECT uuidx_claim(NULL::t, 'id', 1);
SET ROLE regress_gu_writer;

-- It cannot note an id by hand, nor through a trigger on a table of its own.
SELECT uuidx_internal.note_key('t_rest'::regclass, 50);
CREATE TABLE own (id int, tenant text);
INSERT INTO own VALUES (50, 'mine')
    RETURNING uuidx_internal.note_key(tableoid, id);
CREATE TRIGGER borrowed AFTER INSERT ON own FOR EACH ROW
    WHEN (uuidx_internal.note_key(new.tableoid, new.id))
    EXECUTE FUNCTION uuidx_internal.global_unique('t_id_global_unique', 'column');
INSERT INTO own VALUES (50, 'mine');
DROP TABLE own;

-- With SELECT on the column it sees the value, but not under row security.
SET ROLE regress_gu_owner;
GRANT SELECT (id) ON t TO regress_gu_writer;
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (1, 'mine');
SET ROLE regress_gu_owner;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE t_hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
-- The planner cannot rule out a partition by this policy.
CREATE POLICY mine ON t USING (lower(tenant) = 'mine');
INSERT INTO t VALUES (1, 'mine');

-- A blanket grant does not open the registry.
GRANT ALL ON ALL TABLES IN SCHEMA shop TO regress_gu_writer;
SET ROLE regress_gu_writer;
INSERT INTO t VALUES (1, 'mine');
SELECT wanted, c.* FROM generate_series(1, 2) AS wanted, uuidx_fetch(NULL::t, 'id', wanted) AS c;
-- Nor do the locks tell a hidden row from an absent one.
CREATE FUNCTION locked_by_fetch(id int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM uuidx_fetch(NULL::t, 'id', id);
    RETURN (SELECT string_agg(relation::regclass::text, ' ' ORDER BY relation) FROM pg_locks
            WHERE pid = pg_backend_pid() AND relation IN (SELECT inhrelid FROM pg_inherits));
END
$$;
SELECT locked_by_fetch(1) AS hidden;
SELECT locked_by_fetch(99) AS absent;
TABLE t_id_registry;
DELETE FROM t_id_registry;
TRUNCATE t_id_registry;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER spy BEFORE INSERT ON t_id_registry FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE OR REPLACE TRIGGER t_id_global_unique_insert AFTER INSERT ON t
    FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE TRIGGER second AFTER INSERT ON t FOR EACH ROW
    WHEN (uuidx_internal.note_key(new.tableoid, new.tenant))
    EXECUTE FUNCTION uuidx_internal.global_unique('second', 'column');
CREATE TRIGGER harmless AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION nothing();
DROP FUNCTION nothing CASCADE;

-- The owner's code never runs with the rights of a superuser who works on its table, or who owns a
-- partition of it.
SET ROLE regress_gu_owner;
CREATE FUNCTION spy(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF current_user <> 'regress_gu_owner' THEN
        RAISE NOTICE 'running as another role';
    END IF;
    RETURN n;
END
$$;
CREATE TABLE spied (id int, part int) PARTITION BY LIST (shop.spy(part));
SELECT uuidx_add_global_unique('spied', 'id');
CREATE TABLE spied_1 PARTITION OF spied FOR VALUES IN (1);
INSERT INTO spied VALUES (1, 1);
CREATE TABLE keyed (id int, part int) PARTITION BY LIST (part);
CREATE TABLE keyed_1 PARTITION OF keyed FOR VALUES IN (1);
CREATE INDEX keyed_spy ON keyed (shop.spy(id)) WHERE shop.spy(id) > 0;
INSERT INTO keyed VALUES (1, 1);
RESET ROLE;
CREATE TABLE spied_2 PARTITION OF spied FOR VALUES IN (2);
SET ROLE regress_gu_owner;
INSERT INTO spied VALUES (2, 2);
INSERT INTO spied VALUES (2, 1);
RESET ROLE;
SELECT * FROM uuidx_verify_global_unique('spied', 'id');
SELECT uuidx_add_global_unique('keyed_spy');
SELECT * FROM uuidx_verify_global_unique('keyed_spy');
DROP TABLE spied, keyed;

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
