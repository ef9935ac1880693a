-- The findings of uuidx_audit() that lie in how a database is run: purged, replicated or sharded.

-- From 300 pages at most. The planner's estimate would go on showing claims that have been purged.
CREATE FUNCTION uuidx_internal.audit_rows(relid regclass) RETURNS numeric
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    share numeric;
BEGIN
    IF uuidx_internal.on_yugabyte() THEN
        RETURN (SELECT sum(reltuples::numeric) FROM uuidx_internal.audit_leaves(relid) AS leaf
                JOIN pg_class AS c ON c.oid = leaf HAVING bool_and(reltuples >= 0));
    END IF;
    SELECT 300 / greatest(sum(pg_relation_size(leaf)) / current_setting('block_size')::integer, 300)
    INTO share FROM uuidx_internal.audit_leaves(relid) AS leaf;
    RETURN round((uuidx_internal.audit_peek(
        format('SELECT ARRAY[count(*)] FROM %s TABLESAMPLE SYSTEM (%s) REPEATABLE (0)',
               relid, share * 100)))[1]::numeric / share);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_rows(regclass) IS 'estimated number of rows in a table';

CREATE FUNCTION uuidx_internal.audit_claims()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH guards AS MATERIALIZED (
        SELECT g.relation, g.column_name, g.ledger AS registry FROM uuidx_internal.guards AS g
        WHERE g.kind = 'global_unique' AND uuidx_internal.audit_may_read(g.relation)
          AND uuidx_internal.audit_may_read(g.ledger)
    )
    SELECT relation, column_name, 'stale_claims',
           format('The registry %s holds about %s claims for about %s rows.',
                  registry, claims, live),
           format('SELECT * FROM %s(%L, %L)',
                  uuidx_internal.audit_qualify('uuidx_verify_global_unique'), relation, column_name)
    FROM guards, uuidx_internal.audit_rows(registry) AS claims,
         uuidx_internal.audit_rows(relation) AS live
    WHERE claims >= 2 * live + 100
$$;
COMMENT ON FUNCTION uuidx_internal.audit_claims() IS 'the finding stale_claims';

-- There is no fix to give: the same one, run on both servers, would make their ids collide.
CREATE FUNCTION uuidx_internal.audit_node_id(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    c uuidx_internal.audit_column;
    derived integer;
BEGIN
    -- On YugabyteDB no number is ever derived.
    IF uuidx_internal.on_yugabyte() OR NOT EXISTS (
        SELECT FROM pg_publication
        UNION ALL SELECT FROM pg_subscription JOIN pg_database AS d ON d.oid = subdbid
                  WHERE datname = current_database()
        UNION ALL SELECT FROM pg_replication_slots WHERE database = current_database()
    ) THEN
        RETURN;
    END IF;
    FOREACH c IN ARRAY columns LOOP
        CONTINUE WHEN (c.generator IN ('snowflake', 'unique_rowid', 'unordered_unique_rowid'))
            IS NOT true;
        IF derived IS NULL THEN
            EXECUTE format('SELECT min(node) FROM %s() WHERE node_source = ''derived''',
                           uuidx_internal.audit_qualify('uuidx_status')) INTO derived;
        END IF;
        EXIT WHEN derived IS NULL;
        RETURN NEXT (c.relation, c.name, 'derived_node_id'::text,
            format('This database replicates logically, and %s() uses the derived node number %s, '
                   'which another writer may have too. Set uuidx.node_id to a different number '
                   'from 0 to 255 on each server, and reload.', c.generator, derived), NULL::text);
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_node_id(uuidx_internal.audit_column[]) IS
    'the finding derived_node_id';

CREATE FUNCTION uuidx_internal.audit_hotspots(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    hashed constant smallint := 4; -- YugabyteDB's INDOPTION_HASH
    c uuidx_internal.audit_column;
BEGIN
    FOR c IN
        SELECT * FROM unnest(columns) AS col
        WHERE uuidx_internal.on_yugabyte()
          AND (generator IN ('v7', 'ulid', 'objectid', 'snowflake', 'unique_rowid')
               OR sequence IS NOT NULL)
          AND EXISTS (SELECT FROM pg_index WHERE indexrelid = col.key_index
                      AND indkey[0] = col.attnum AND indoption[0] & hashed = 0)
    LOOP
        -- A colocated table has one tablet, whatever its key.
        IF to_regproc('pg_catalog.yb_table_properties') IS NOT NULL THEN
            CONTINUE WHEN (yb_table_properties(c.relation)).is_colocated;
        END IF;
        RETURN NEXT (c.relation, c.name, 'write_hotspot'::text,
            format('The index %s is sharded by range and new ids rise, so one tablet takes every '
                   'insert. Shard it by HASH, lead it with a bucket, or make the ids random.',
                   c.key_index),
            format('ALTER TABLE %s ALTER %I SET DEFAULT ', c.relation, c.name) ||
            CASE WHEN c.base_type = 'uuid'::regtype THEN 'gen_random_uuid()'
                 WHEN c.generator = 'unique_rowid'
                 THEN uuidx_internal.audit_qualify('unordered_unique_rowid()') END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_hotspots(uuidx_internal.audit_column[]) IS
    'the finding write_hotspot';

