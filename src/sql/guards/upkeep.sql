-- Listing guards, mending them, and keeping them whole through DDL.

CREATE FUNCTION uuidx_internal.list_guards(
    OUT relation regclass, OUT column_name name, OUT kind name, OUT ledger regclass,
    OUT index regclass, OUT label text, OUT state text, OUT problem text, OUT fix text)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'uuidx_list_guards' LANGUAGE C STABLE ROWS 10;
COMMENT ON FUNCTION uuidx_internal.list_guards() IS 'the rows of uuidx_internal.guards';

CREATE OR REPLACE VIEW uuidx_internal.guards AS
SELECT relation, column_name, kind, ledger, index, label, state, problem, fix
FROM uuidx_internal.list_guards();
COMMENT ON VIEW uuidx_internal.guards
    IS 'all guards, each with its registry or counter table and with what is wrong with it';

CREATE FUNCTION uuidx_internal.rebuild_guard(relation regclass, label text) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_rebuild_guard' LANGUAGE C STRICT
    SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_internal.rebuild_guard(regclass, text)
    IS 'makes a guard whole, from its definition and the table''s rows';

CREATE FUNCTION uuidx_internal.drop_guard(relation regclass, label text) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_drop_guard' LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_internal.drop_guard(regclass, text)
    IS 'drops what there is of a guard, even if its definition is lost';

-- YugabyteDB gets one event trigger in place of the three below. See guards/yugabyte_ddl.cpp.
DO $install$
BEGIN
    IF NOT uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE FUNCTION uuidx_internal.refuse_unchecked_rows() RETURNS event_trigger
        AS 'MODULE_PATHNAME', 'uuidx_refuse_unchecked_rows' LANGUAGE C;
    COMMENT ON FUNCTION uuidx_internal.refuse_unchecked_rows() IS 'event trigger uuidx_before_ddl';

    CREATE EVENT TRIGGER uuidx_before_ddl ON ddl_command_start WHEN TAG IN ('ALTER TABLE')
        EXECUTE FUNCTION uuidx_internal.refuse_unchecked_rows();
    ALTER EVENT TRIGGER uuidx_before_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_before_ddl IS 'refuses DDL that would take rows past a guard';
END
$install$;

DO $install$
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE FUNCTION uuidx_internal.before_ddl() RETURNS void
        AS 'MODULE_PATHNAME', 'uuidx_before_ddl' LANGUAGE C;
    COMMENT ON FUNCTION uuidx_internal.before_ddl()
        IS 'records the dependencies of guards again, which pg_upgrade does not carry over';

    CREATE FUNCTION uuidx_internal.after_ddl(catalog oid, object oid, command pg_ddl_command)
        RETURNS void
        AS 'MODULE_PATHNAME', 'uuidx_after_ddl' LANGUAGE C STRICT;
    COMMENT ON FUNCTION uuidx_internal.after_ddl(oid, oid, pg_ddl_command)
        IS 'keeps the promises of the guards on an object that a command has made or changed';

    CREATE FUNCTION uuidx_internal.after_drop() RETURNS void
        AS 'MODULE_PATHNAME', 'uuidx_after_drop' LANGUAGE C;
    COMMENT ON FUNCTION uuidx_internal.after_drop()
        IS 'refuses the drop of a part of a guard, or drops the rest of it';

    -- In a database without guards this costs an index probe, and does not load the library. But
    -- above READ COMMITTED the snapshot may be older than the first guard, and only the library can
    -- tell. The drop of the last guard is known by its ledger's trigger "discard".
    CREATE OR REPLACE FUNCTION uuidx_internal.watch_ddl() RETURNS event_trigger
        LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
        SET enable_seqscan = off SET enable_bitmapscan = off AS $$
    BEGIN
        IF current_setting('transaction_isolation') = 'read committed' AND NOT EXISTS (
            SELECT FROM pg_depend
            WHERE refclassid = 'pg_proc'::regclass AND classid = 'pg_trigger'::regclass
                AND refobjid IN ('uuidx_internal.global_unique'::regproc,
                                 'uuidx_internal.gapless'::regproc,
                                 'uuidx_internal.foreign_key'::regproc,
                                 'uuidx_internal.protect_ledger'::regproc)
        ) THEN
            IF TG_EVENT = 'sql_drop' THEN
                IF EXISTS (SELECT FROM pg_event_trigger_dropped_objects()
                           WHERE object_type = 'trigger' AND address_names[3] = 'discard') THEN
                    PERFORM uuidx_internal.after_drop();
                END IF;
            END IF;
        ELSIF TG_EVENT = 'ddl_command_start' THEN
            PERFORM uuidx_internal.before_ddl();
        ELSIF TG_EVENT = 'ddl_command_end' THEN
            PERFORM uuidx_internal.after_ddl(classid, objid, command)
            FROM pg_event_trigger_ddl_commands();
        ELSE
            PERFORM uuidx_internal.after_drop();
        END IF;
    END
    $$;
    COMMENT ON FUNCTION uuidx_internal.watch_ddl() IS 'keeps guards whole through DDL';

    CREATE EVENT TRIGGER uuidx_before_ddl ON ddl_command_start
        EXECUTE FUNCTION uuidx_internal.watch_ddl();
    ALTER EVENT TRIGGER uuidx_before_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_before_ddl IS 'ties guards to their tables again after pg_upgrade';

    CREATE EVENT TRIGGER uuidx_after_ddl ON ddl_command_end
        WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'CREATE FOREIGN TABLE', 'CREATE SCHEMA',
                     'CREATE TRIGGER', 'ALTER TRIGGER', 'ALTER FOREIGN TABLE', 'CREATE INDEX')
        EXECUTE FUNCTION uuidx_internal.watch_ddl();
    ALTER EVENT TRIGGER uuidx_after_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_after_ddl IS 'checks the rows that DDL brings under a guard';

    CREATE EVENT TRIGGER uuidx_after_drop ON sql_drop EXECUTE FUNCTION uuidx_internal.watch_ddl();
    ALTER EVENT TRIGGER uuidx_after_drop ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_after_drop IS 'lets a guard go only as a whole';
END
$install$;
