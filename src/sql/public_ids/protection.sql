-- How the table of a key is made, protected and removed. See src/pg/public_ids/protection.cpp.

-- Immutable, so that the planner calls it, and the error comes before any row is read. If it ran
-- for each row, the error would tell a reader whether a condition such as "secret > $1" had let the
-- row through.
CREATE FUNCTION uuidx_internal.refuse_to_show_key() RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_refuse_to_show_key' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.refuse_to_show_key() IS
    'condition of a key''s policies; always raises an error';

-- Runs with the caller's rights. On Citus each node protects its own copy of a key. Each ALTER TABLE
-- here calls this function again through the event trigger, so each step reads the catalog afresh.
CREATE FUNCTION uuidx_internal.protect_key(key regclass, add_trigger boolean DEFAULT false)
    RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
    SET citus.enable_ddl_propagation = off
AS $$
DECLARE
    policy record;
    guard name;
    detach text;
BEGIN
    IF (SELECT relkind <> 'r' OR relpersistence = 't' FROM pg_class WHERE oid = key) THEN
        RETURN;
    END IF;
    IF NOT (SELECT relrowsecurity FROM pg_class WHERE oid = key) THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', key);
    END IF;

    -- Without a permissive policy a reader would get no rows and no error. Without a restrictive one,
    -- any other permissive policy could show the secret.
    FOR policy IN
        SELECT * FROM (VALUES ('uuidx_hide_key'::name, 'PERMISSIVE'),
                              ('uuidx_restrict_key', 'RESTRICTIVE')) AS wanted (name, kind)
        WHERE name NOT IN (SELECT polname FROM pg_policy WHERE polrelid = key)
    LOOP
        EXECUTE format('CREATE POLICY %I ON %s AS %s USING (uuidx_internal.refuse_to_show_key())',
                       policy.name, key, policy.kind);
    END LOOP;

    IF add_trigger THEN
        EXECUTE format('CREATE TRIGGER uuidx_guard_key '
                       'BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s '
                       'FOR EACH STATEMENT EXECUTE FUNCTION uuidx_internal.guard_key()', key);
    END IF;
    SELECT tgname INTO guard FROM pg_trigger
    WHERE tgrelid = key AND tgfoid = 'uuidx_internal.guard_key()'::regprocedure;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    IF (SELECT tgenabled <> 'A' FROM pg_trigger WHERE tgrelid = key AND tgname = guard) THEN
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', key, guard);
    END IF;

    -- The event trigger refuses these states, but a key can arrive in them by the update or a restore.
    IF (SELECT relpersistence = 'u' FROM pg_class WHERE oid = key) THEN
        EXECUTE format('ALTER TABLE %s SET LOGGED', key);
    END IF;
    IF (SELECT reloftype <> 0 FROM pg_class WHERE oid = key) THEN
        EXECUTE format('ALTER TABLE %s NOT OF', key);
    END IF;
    LOOP
        SELECT format(CASE WHEN relispartition THEN 'ALTER TABLE %2$s DETACH PARTITION %1$s'
                           ELSE 'ALTER TABLE %1$s NO INHERIT %2$s' END, key, inhparent::regclass)
        INTO detach FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhrelid = key;
        EXIT WHEN NOT FOUND;
        EXECUTE detach;
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.protect_key(regclass, boolean) IS
    'puts back what a key lacks of its protection';

CREATE OR REPLACE FUNCTION uuidx_internal.create_empty_key(quoted_name text) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format($ddl$
        CREATE TABLE %1$s (
            only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
            secret uuidx_internal.key_secret NOT NULL
        );
        ALTER TABLE %1$s ALTER secret SET STATISTICS 0;
        COMMENT ON TABLE %1$s IS 'uuidx key for public ids';
        GRANT ALL ON %1$s TO CURRENT_USER
    $ddl$, quoted_name);
    PERFORM uuidx_internal.protect_key(quoted_name::regclass, add_trigger => true);
END
$$;
COMMENT ON FUNCTION uuidx_internal.create_empty_key(text) IS 'creates the table of a key';

CREATE FUNCTION uuidx_internal.key_is_empty(key regclass) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_key_is_empty' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION uuidx_internal.key_is_empty(regclass) IS
    'whether a key lacks its secret, or NULL if the table is not a key';

CREATE FUNCTION uuidx_drop_key(key regclass, keep_table boolean DEFAULT false) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_drop_key' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION uuidx_drop_key(regclass, boolean) IS
    'removes a key, or with keep_table only its secret';

CREATE FUNCTION uuidx_internal.keys_before_ddl() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'uuidx_keys_before_ddl' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.keys_before_ddl() IS 'event trigger uuidx_keys_before_ddl';

CREATE FUNCTION uuidx_internal.keys_after_ddl() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'uuidx_keys_after_ddl' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.keys_after_ddl() IS 'event trigger uuidx_keys_after_ddl';

-- These triggers run DDL of their own, which YugabyteDB may not roll back.
DO $$
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE EVENT TRIGGER uuidx_keys_before_ddl ON ddl_command_start
        WHEN TAG IN ('ALTER POLICY', 'ALTER TABLE', 'CREATE POLICY', 'CREATE TRIGGER',
                     'DROP OWNED', 'DROP POLICY', 'DROP TABLE', 'DROP TRIGGER')
        EXECUTE FUNCTION uuidx_internal.keys_before_ddl();
    ALTER EVENT TRIGGER uuidx_keys_before_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_keys_before_ddl IS 'refuses DDL that would destroy a key';

    CREATE EVENT TRIGGER uuidx_keys_after_ddl ON ddl_command_end
        WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'CREATE TRIGGER')
        EXECUTE FUNCTION uuidx_internal.keys_after_ddl();
    ALTER EVENT TRIGGER uuidx_keys_after_ddl ENABLE ALWAYS;
    COMMENT ON EVENT TRIGGER uuidx_keys_after_ddl IS 'keeps a key''s trigger and row security on';
END
$$;
