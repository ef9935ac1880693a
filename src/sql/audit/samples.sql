-- Looking into users' tables. src/pg/audit/sample.cpp says why that is not done by a query.
--
-- A leaf is a table that has rows of its own: a partition, or else the table itself.

CREATE FUNCTION uuidx_internal.audit_read(relation regclass, leaf regclass, column_name name,
                                          index oid, present uuid)
    RETURNS text[] AS 'MODULE_PATHNAME', 'uuidx_audit_read' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION uuidx_internal.audit_read(regclass, regclass, name, oid, uuid) IS
    'a few values of a column, from the ends of an index if one is given';

CREATE FUNCTION uuidx_internal.audit_count(relation regclass, leaf regclass, pages integer)
    RETURNS float8 AS 'MODULE_PATHNAME', 'uuidx_audit_count' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION uuidx_internal.audit_count(regclass, regclass, integer) IS
    'number of rows, estimated from that many pages';

CREATE FUNCTION uuidx_internal.audit_present() RETURNS uuid
    LANGUAGE sql STABLE RETURN uuid_v7_max(pg_catalog.clock_timestamp());
COMMENT ON FUNCTION uuidx_internal.audit_present() IS 'highest version 7 UUID that has been made';

-- Unlike pg_partition_tree(), this takes no locks, and returns a plain table or index as its own
-- leaf.
CREATE FUNCTION uuidx_internal.audit_tree(root oid)
    RETURNS TABLE (member regclass, is_leaf boolean)
    LANGUAGE plpgsql STABLE ROWS 1 SET enable_nestloop = on
AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE tree (id, kind) AS (
        SELECT oid, relkind FROM pg_class WHERE oid = root
        UNION ALL
        SELECT inhrelid, (SELECT relkind FROM pg_class WHERE oid = inhrelid)
        FROM tree JOIN pg_inherits ON inhparent = id WHERE kind IN ('p', 'I')
    )
    SELECT id::regclass, kind IN ('r', 'i') FROM tree;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_tree(oid) IS 'a table or index and all its partitions';

-- On Citus and YugabyteDB only a query reaches the rows. It runs as the leaf's owner, and so is only
-- for a caller who has that role's privileges.
CREATE FUNCTION uuidx_internal.audit_query(leaf regclass, column_name name, index oid,
                                           OUT sample text[])
    LANGUAGE plpgsql STABLE SET enable_nestloop = on
AS $$
DECLARE
    first_rows constant text :=
        format('SELECT left(format(''%%s'', id), 40) FROM (SELECT %1$I AS id FROM ONLY %2$s '
               'WHERE %1$I IS NOT NULL) AS leaf', column_name, leaf);
    query text := format('SELECT ARRAY(%s LIMIT 20)', first_rows);
    key_type regtype;
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = leaf), 'USAGE') THEN
        RETURN;
    END IF;
    -- A primary key surely serves an ORDER BY of its first column, unless YugabyteDB hashes it.
    SELECT atttypid INTO key_type
    FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
    WHERE indexrelid = index AND indisprimary AND attname = column_name
      AND NOT uuidx_internal.on_yugabyte();
    IF FOUND THEN
        query := format('SELECT ARRAY(%1$s ORDER BY id LIMIT 10) || '
                        'ARRAY(%1$s ORDER BY id DESC LIMIT 10)', first_rows);
    END IF;
    IF key_type = 'uuid'::regtype THEN
        query := format('%s || ARRAY(%s WHERE id <= %L ORDER BY id DESC LIMIT 10)',
                        query, first_rows, uuidx_internal.audit_present());
    END IF;
    sample := uuidx_internal.query_as_owner(leaf, query);
    RAISE SQLSTATE 'UX000'; -- rolls back to a savepoint, which lets go of the query's locks
EXCEPTION
    WHEN SQLSTATE 'UX000' THEN
        RETURN;
    WHEN connection_failure THEN -- Citus connects as the owner, who may not be allowed to log in
        RAISE WARNING 'could not read table %', leaf USING DETAIL = SQLERRM;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_query(regclass, name, oid) IS
    'what audit_read() would give, for a table whose rows are on other nodes';

CREATE FUNCTION uuidx_internal.audit_leaf_sample(relation regclass, leaf regclass, column_name name,
                                                 index oid DEFAULT 0)
    RETURNS text[] LANGUAGE sql STABLE
AS $$
    SELECT coalesce(
        uuidx_internal.audit_read(relation, leaf, column_name, index, uuidx_internal.audit_present()),
        uuidx_internal.audit_query(leaf, column_name, index), '{}')
$$;
COMMENT ON FUNCTION uuidx_internal.audit_leaf_sample(regclass, regclass, name, oid) IS
    'a few values of a column of one table or sequence, if the caller may read them';

-- Of 100 or more partitions, this reads an even spread that includes the newest.
CREATE FUNCTION uuidx_internal.audit_partitioned_sample(relation regclass, column_name name, index oid)
    RETURNS text[] LANGUAGE sql STABLE
AS $$
    WITH leaves AS (
        SELECT coalesce(indrelid, member) AS leaf, coalesce(indexrelid, 0) AS leaf_index,
               row_number() OVER (ORDER BY member DESC) - 1 AS place, count(*) OVER () AS total
        FROM uuidx_internal.audit_tree(coalesce(index, relation))
        LEFT JOIN LATERAL (SELECT * FROM pg_index WHERE indexrelid = member OFFSET 0) AS i ON true
        WHERE is_leaf
    )
    SELECT ARRAY(
        SELECT unnest(uuidx_internal.audit_leaf_sample(relation, leaf, column_name, leaf_index))
        FROM leaves WHERE place % greatest(total / 50, 1) = 0)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_partitioned_sample(regclass, name, oid) IS
    'a few values of a column from each partition';

-- Counts rows on sampled pages, because the planner's estimate would go on showing rows that have
-- been deleted. On YugabyteDB that estimate is all there is.
CREATE FUNCTION uuidx_internal.audit_rows(relation regclass) RETURNS numeric
    LANGUAGE sql STABLE
AS $$
    WITH leaves AS (
        SELECT member, (300 / count(*) OVER ())::integer AS pages
        FROM uuidx_internal.audit_tree(relation) WHERE is_leaf
    ), counts AS MATERIALIZED (
        SELECT CASE WHEN uuidx_internal.on_yugabyte()
                    THEN (SELECT nullif(reltuples, -1) FROM pg_class WHERE oid = member)
                    ELSE uuidx_internal.audit_count(relation, member, pages) END AS count
        FROM leaves
    )
    SELECT round(sum(count)::numeric) FROM counts HAVING bool_and(count IS NOT NULL)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_rows(regclass) IS
    'number of rows in a table, estimated from about 300 pages';
