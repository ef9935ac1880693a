-- For the SQL that uuidx_keep_partitions() and uuidx_audit() put together and run.

CREATE FUNCTION uuidx_internal.qualify(member text) RETURNS text
    LANGUAGE sql STABLE
AS $$
    SELECT format('%s.%s', extnamespace::regnamespace, member) FROM pg_extension
    WHERE extname = 'uuidx'
$$;
COMMENT ON FUNCTION uuidx_internal.qualify(text) IS
    'name of one of the extension''s objects, with the name that its schema has now';

-- src/pg/run_as_owner.hpp says why. The caller must have the owner's privileges.
CREATE FUNCTION uuidx_internal.query_as_owner(relation regclass, query text) RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_query_as_owner' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION uuidx_internal.query_as_owner(regclass, text) IS
    'first value of a query that is run as a table''s owner, or null if the table has been dropped';

CREATE FUNCTION uuidx_internal.is_distributed(relation regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = relation);
END
$$;
COMMENT ON FUNCTION uuidx_internal.is_distributed(regclass) IS
    'whether Citus keeps a table''s rows in shards';
