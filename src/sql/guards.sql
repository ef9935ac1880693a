-- What global uniqueness and gapless numbers share. src/pg/guards/guard.hpp says what a guard is.
--
-- Users' dumps name the functions that their triggers call, so those can never be renamed.

\ir gapless.sql
\ir global_unique.sql

CREATE FUNCTION uuidx_internal.differs(VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_differs' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.differs("any")
    IS 'whether the two values of any pair of arguments differ, bit by bit';

CREATE FUNCTION uuidx_internal.protect_ledger() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_protect_ledger' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.protect_ledger()
    IS 'discards outside writes to a registry or counter table, and refills it after TRUNCATE';

CREATE FUNCTION uuidx_internal.guarded_column(when_clause pg_node_tree) RETURNS smallint
    AS 'MODULE_PATHNAME', 'uuidx_guarded_column' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.guarded_column(pg_node_tree)
    IS 'number of the column that a guard''s insert trigger watches';

CREATE FUNCTION uuidx_internal.ledger_of(relation oid, arguments bytea) RETURNS regclass
    AS 'MODULE_PATHNAME', 'uuidx_ledger_of' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ledger_of(oid, bytea)
    IS 'registry or counter table of the guard whose triggers have these arguments';

CREATE FUNCTION uuidx_internal.link_ledger(ledger oid) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_link_ledger' LANGUAGE C STRICT;
COMMENT ON FUNCTION uuidx_internal.link_ledger(oid)
    IS 'records again the dependencies of a guard, which pg_upgrade does not carry over';

CREATE FUNCTION uuidx_internal.tend_guards(relation oid, command pg_ddl_command) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_tend_guards' LANGUAGE C STRICT;
COMMENT ON FUNCTION uuidx_internal.tend_guards(oid, pg_ddl_command)
    IS 'keeps the promises of the guards that a DDL command has touched';

CREATE VIEW uuidx_internal.guards AS
SELECT t.tgrelid::pg_catalog.regclass AS relation,
    (SELECT attname FROM pg_catalog.pg_attribute
        WHERE attrelid = t.tgrelid AND attnum = uuidx_internal.guarded_column(t.tgqual)) AS column_name,
    p.proname AS kind,
    uuidx_internal.ledger_of(t.tgrelid, t.tgargs) AS ledger
FROM pg_catalog.pg_trigger AS t
JOIN pg_catalog.pg_proc AS p ON p.oid = t.tgfoid
JOIN pg_catalog.pg_namespace AS n ON n.oid = p.pronamespace
WHERE n.nspname = 'uuidx_internal' AND p.proname IN ('global_unique', 'gapless')
    AND t.tgparentid = 0::pg_catalog.oid
    AND t.tgtype = 5::smallint; -- AFTER INSERT FOR EACH ROW
COMMENT ON VIEW uuidx_internal.guards IS 'guarded columns, each with its registry or counter table';

-- pg_trigger has no index on the function, so this looks in pg_depend.
CREATE VIEW uuidx_internal.trigger_functions AS
SELECT refobjid AS function, (SELECT tgrelid FROM pg_catalog.pg_trigger WHERE oid = objid) AS relation
FROM pg_catalog.pg_depend
WHERE classid = 'pg_catalog.pg_trigger'::pg_catalog.regclass::pg_catalog.oid
    AND refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass::pg_catalog.oid;
COMMENT ON VIEW uuidx_internal.trigger_functions IS 'which tables have triggers that call which functions';

-- In a database without guards this costs an index probe, and does not load the library. But above
-- READ COMMITTED the snapshot may be older than the first guard, and only the library can tell.
CREATE FUNCTION uuidx_internal.watch_ddl() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') = 'read committed' AND NOT EXISTS (
        SELECT FROM uuidx_internal.trigger_functions
        WHERE function IN ('uuidx_internal.global_unique'::regproc::oid,
                           'uuidx_internal.gapless'::regproc::oid,
                           'uuidx_internal.protect_ledger'::regproc::oid)
    ) THEN
        RETURN;
    ELSIF TG_EVENT = 'ddl_command_start' THEN
        PERFORM uuidx_internal.link_ledger(relation)
        FROM uuidx_internal.trigger_functions
        WHERE function = 'uuidx_internal.protect_ledger'::regproc::oid AND NOT EXISTS (
            SELECT FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND objid = relation AND deptype = 'a');
    ELSIF TG_TAG = 'REVOKE' THEN
        -- The command's objects are not reported.
        PERFORM uuidx_internal.tend_guards(f.relation, c.command)
        FROM uuidx_internal.trigger_functions AS f, pg_event_trigger_ddl_commands() AS c
        WHERE f.function = 'uuidx_internal.protect_ledger'::regproc::oid;
    ELSE
        PERFORM uuidx_internal.tend_guards(
            CASE c.classid
                WHEN 'pg_class'::regclass THEN c.objid
                WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = c.objid)
            END, c.command)
        FROM pg_event_trigger_ddl_commands() AS c;
    END IF;
END
$$;
COMMENT ON FUNCTION uuidx_internal.watch_ddl() IS 'keeps guards whole through DDL';

-- On YugabyteDB only an administrator could install event triggers.
DO $$
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE EVENT TRIGGER uuidx_before_ddl ON ddl_command_start
        WHEN TAG IN ('ALTER TABLE', 'DROP TABLE')
        EXECUTE FUNCTION uuidx_internal.watch_ddl();
    ALTER EVENT TRIGGER uuidx_before_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_before_ddl IS 'ties guards to their tables again after pg_upgrade';

    CREATE EVENT TRIGGER uuidx_after_ddl ON ddl_command_end
        WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'CREATE FOREIGN TABLE', 'CREATE SCHEMA',
                     'CREATE TRIGGER', 'ALTER TRIGGER', 'ALTER FOREIGN TABLE', 'REVOKE')
        EXECUTE FUNCTION uuidx_internal.watch_ddl();
    ALTER EVENT TRIGGER uuidx_after_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_after_ddl IS 'checks the rows that DDL brings under a guard';
END
$$;

