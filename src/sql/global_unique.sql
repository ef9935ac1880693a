-- One id, unique across all partitions. See guards.sql for what it shares with gapless numbers.

CREATE FUNCTION uuidx_add_global_unique(relation regclass, column_name name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_add_global_unique(regclass, name)
    IS 'make a column unique across all partitions of a table';

CREATE FUNCTION uuidx_drop_global_unique(relation regclass, column_name name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_drop_global_unique(regclass, name)
    IS 'remove what uuidx_add_global_unique added';

CREATE FUNCTION uuidx_verify_global_unique(
    relation regclass, column_name name, OUT checked bigint, OUT repaired bigint, OUT purged bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_verify_global_unique(regclass, name)
    IS 'check a globally unique column, repair its registry and purge the claims of rows that are gone';

CREATE FUNCTION uuidx_fetch(row_type anyelement, column_name name, id anycompatible)
    RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE ROWS 1;
COMMENT ON FUNCTION uuidx_fetch(anyelement, name, anycompatible)
    IS 'the row that has this value in a globally unique column, read from its partition alone';

CREATE FUNCTION uuidx_internal.note_id(oid, text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_note_id' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.note_id(oid, text, "any")
    IS 'named by the triggers in dumps of uuidx 0.1.0, which are replaced as they are restored';

CREATE FUNCTION uuidx_internal.global_unique() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_global_unique' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.global_unique() IS 'claims the ids that a statement has noted';

\ir global_unique/keys.sql
