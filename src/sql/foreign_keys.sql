-- Foreign keys to a globally unique column. src/pg/foreign_keys/README.md explains the design.
--
-- Users' dumps name the functions that their triggers call, so those can never be renamed.

CREATE FUNCTION uuidx_add_foreign_key(
    relation regclass, column_name name, parent regclass, parent_column name,
    on_delete text DEFAULT 'no action') RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_add_foreign_key' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_add_foreign_key(regclass, name, regclass, name, text)
    IS 'make a column reference a globally unique column of a partitioned table';

CREATE FUNCTION uuidx_drop_foreign_key(relation regclass, column_name name) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_drop_foreign_key' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_drop_foreign_key(regclass, name)
    IS 'remove what uuidx_add_foreign_key added';

CREATE FUNCTION uuidx_internal.may_lack_parent(oid, "any", regclass) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_may_lack_parent' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.may_lack_parent(oid, "any", regclass)
    IS 'in a trigger''s WHEN clause, locks a new row''s parent; true if that has to wait';

CREATE FUNCTION uuidx_internal.foreign_key() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_foreign_key' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.foreign_key() IS 'checks that a row has its parent';

CREATE FUNCTION uuidx_internal.referenced_key() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_referenced_key' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.referenced_key()
    IS 'sees to the rows that reference one that is changed, deleted or truncated';

CREATE FUNCTION uuidx_internal.describe_foreign_key(
    relation oid, trigger_name name, OUT column_name name, OUT parent regclass,
    OUT parent_column name, OUT on_delete text, OUT state text, OUT problem text, OUT fix text)
    AS 'MODULE_PATHNAME', 'uuidx_describe_foreign_key' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION uuidx_internal.describe_foreign_key(oid, name)
    IS 'the foreign key that this trigger defines, or NULL';

CREATE VIEW uuidx_internal.foreign_keys AS
SELECT t.tgrelid::pg_catalog.regclass AS relation, k.column_name, k.parent, k.parent_column,
    k.on_delete, t.tgname AS name, k.state, k.problem, k.fix
FROM pg_catalog.pg_trigger AS t, uuidx_internal.describe_foreign_key(t.tgrelid, t.tgname) AS k
WHERE t.tgfoid = 'uuidx_internal.foreign_key()'::pg_catalog.regprocedure::pg_catalog.oid
    AND t.tgparentid = 0::pg_catalog.oid AND k.state IS NOT NULL;
COMMENT ON VIEW uuidx_internal.foreign_keys IS 'foreign keys to globally unique columns';

CREATE FUNCTION uuidx_internal.before_foreign_key_ddl() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'uuidx_before_foreign_key_ddl' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.before_foreign_key_ddl()
    IS 'checks a partition of a referenced table before it is dropped or detached';

-- Foreign keys are refused on YugabyteDB.
DO $$
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;

    CREATE EVENT TRIGGER uuidx_foreign_keys ON ddl_command_start
        WHEN TAG IN ('ALTER TABLE', 'CREATE TRIGGER', 'DROP SCHEMA', 'DROP TABLE')
        EXECUTE FUNCTION uuidx_internal.before_foreign_key_ddl();
    ALTER EVENT TRIGGER uuidx_foreign_keys DISABLE;
    COMMENT ON EVENT TRIGGER uuidx_foreign_keys
        IS 'keeps referenced partitions; the first call of uuidx_add_foreign_key enables it';
END
$$;
