-- The findings about how a database is run: restored, replicated or sharded.

-- A random secret would be the wrong fix after a restore: it would break every public id.
CREATE FUNCTION uuidx_internal.audit_keys()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH keys AS MATERIALIZED (
        SELECT relation FROM uuidx_internal.audit_tables() JOIN pg_trigger ON tgrelid = relation
        WHERE tgfoid = 'uuidx_internal.guard_key()'::regprocedure
    )
    SELECT DISTINCT relation::regclass, name 'secret', 'empty_key',
           format('This key has no secret, so its public ids can be neither made nor read. Restore '
                  'its row, or call uuidx_create_key(%1$L, secret) with the secret that it had. On '
                  'a copy that is to have public ids of its own, call uuidx_create_key(%1$L).',
                  relation::regclass), NULL
    FROM keys WHERE uuidx_internal.key_is_empty(relation)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_keys() IS 'the finding empty_key';

-- Reports the tables that the generators refuse to make ids for. There is no fix to give: if one
-- statement set the node number on both servers, their ids would collide.
CREATE FUNCTION uuidx_internal.audit_node_id(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    subscribed constant regclass[] :=
        ARRAY(SELECT member FROM pg_subscription_rel, uuidx_internal.audit_tree(srrelid));
    derived integer;
BEGIN
    -- On YugabyteDB no number is ever derived.
    IF subscribed = '{}' OR uuidx_internal.on_yugabyte() THEN
        RETURN;
    END IF;
    EXECUTE format('SELECT min(node) FROM %s() WHERE node_source = ''derived''',
                   uuidx_internal.qualify('uuidx_status')) INTO derived;
    RETURN QUERY
    SELECT DISTINCT c.relation, c.name, 'derived_node_id',
           format('A subscription writes to this table, and the node number %s is derived, so %s() '
                  'refuses to make ids for it here. If this server is to write to the table, set '
                  'uuidx.node_id to a different number from 0 to 255 on each server, and reload.',
                  derived, c.generator), NULL
    FROM unnest(columns) AS c, uuidx_internal.audit_tree(c.relation)
    WHERE derived IS NOT NULL AND member IN (SELECT unnest(subscribed))
      AND c.generator IN ('snowflake', 'unique_rowid', 'unordered_unique_rowid');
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
                 THEN uuidx_internal.qualify('unordered_unique_rowid()') END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_hotspots(uuidx_internal.audit_column[]) IS
    'the finding write_hotspot';
