-- Global uniqueness for the key of an index, without downtime, and for inserts that are retried.

CREATE FUNCTION uuidx_add_global_unique(index regclass) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_add_global_unique(regclass)
    IS 'make the key of an index unique across all partitions of its table';

CREATE FUNCTION uuidx_drop_global_unique(index regclass) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_drop_global_unique(regclass)
    IS 'remove what uuidx_add_global_unique added, but not the index';

CREATE FUNCTION uuidx_verify_global_unique(
    index regclass, OUT checked bigint, OUT repaired bigint, OUT purged bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_verify_global_unique(regclass)
    IS 'check a globally unique key, repair its registry and purge the claims of rows that are gone';

-- A procedure that commits can have no SET clause. These set their own search path.
CREATE PROCEDURE uuidx_add_global_unique_concurrently(relation regclass, column_name name)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON PROCEDURE uuidx_add_global_unique_concurrently(regclass, name)
    IS 'make a column unique across all partitions of a table, while writers go on';

CREATE PROCEDURE uuidx_add_global_unique_concurrently(index regclass)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON PROCEDURE uuidx_add_global_unique_concurrently(regclass)
    IS 'make the key of an index unique across all partitions of its table, while writers go on';

CREATE FUNCTION uuidx_claim(row_type anyelement, column_name name, value anycompatible)
    RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION uuidx_claim(anyelement, name, anycompatible)
    IS 'hold a value of a globally unique column until the transaction ends; true if it was free';

CREATE FUNCTION uuidx_internal.note_key(oid, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_note_key' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.note_key(oid, "any")
    IS 'in a trigger''s WHEN clause, claims a row''s key; true if that must wait for the statement''s end';
