-- The findings of uuidx_audit() that lie in UUID keys.

-- pgstatindex() reads a whole index, so it gets a budget, and the smallest indexes come first.
CREATE FUNCTION uuidx_internal.audit_random_keys(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    budget bigint := pg_size_bytes('256 MB');
    pgstatindex constant regproc := (
        SELECT p.oid
        FROM pg_extension AS e
        JOIN pg_depend AS d ON (d.refclassid, d.refobjid) = ('pg_extension'::regclass, e.oid)
        JOIN pg_proc AS p ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
        WHERE e.extname = 'pgstattuple' AND p.proname = 'pgstatindex'
          AND p.proargtypes[0] = 'regclass'::regtype
          AND has_schema_privilege(p.pronamespace, 'USAGE')
          AND has_function_privilege(p.oid, 'EXECUTE'));
    v7 constant text := uuidx_internal.audit_qualify('uuid_v7()');
    distributed regclass[] := '{}';
    k record;
    leaves record;
    detail text;
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        distributed := ARRAY(SELECT logicalrelid FROM pg_dist_partition);
    END IF;

    FOR k IN
        SELECT c.*, parts.*
        FROM unnest(columns) AS c, LATERAL (
            SELECT coalesce(sum(size), 0) AS size, max(size) AS largest_size,
                   (array_agg(part ORDER BY size DESC))[1] AS largest
            FROM uuidx_internal.audit_leaves(c.key_index) AS part, pg_relation_size(part) AS size
        ) AS parts
        WHERE c.in_primary_key AND c.generator = 'v4' AND NOT uuidx_internal.on_yugabyte()
        ORDER BY largest_size
    LOOP
        -- The index that Citus leaves on this node is a shell.
        IF k.relation = ANY (distributed) THEN
            SELECT coalesce(sum(citus_relation_size(part)), 0), NULL INTO k.size, k.largest_size
            FROM uuidx_internal.audit_leaves(k.key_index) AS part;
        END IF;
        detail := format('New rows get random UUIDs, so inserts touch pages all over the index %s. '
                         'Its size is %s, and shared_buffers is %s.',
                         k.key_index, pg_size_pretty(k.size), current_setting('shared_buffers'));

        IF pgstatindex IS NOT NULL AND k.largest_size > current_setting('block_size')::integer THEN
            budget := budget - k.largest_size;
            IF budget < 0 THEN
                detail := format('%s For its fragmentation, run SELECT * FROM %s(%L).',
                                 detail, pgstatindex, k.largest);
            ELSE
                EXECUTE format('SELECT * FROM %s($1)', pgstatindex) INTO leaves USING k.largest;
                detail := format('%s The leaves of %s are %s%% full; its fragmentation is %s%%.',
                    detail, k.largest, leaves.avg_leaf_density, leaves.leaf_fragmentation);
            END IF;
        END IF;

        RETURN NEXT (k.relation, k.name, 'random_primary_key'::text, detail,
            format('ALTER TABLE %s ALTER %I SET DEFAULT %s', k.relation, k.name,
                   CASE k.base_type WHEN 'bytea'::regtype THEN format('uuid_send(%s)', v7)
                                    ELSE v7 END));
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_random_keys(uuidx_internal.audit_column[]) IS
    'the finding random_primary_key';

CREATE FUNCTION uuidx_internal.audit_is_v7(id uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN uuid_v7_time(id) IS NOT NULL;
COMMENT ON FUNCTION uuidx_internal.audit_is_v7(uuid) IS 'whether a UUID has a time';

CREATE FUNCTION uuidx_internal.audit_versions(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- These two stand for "none" and "all", not for a row that was made at some time.
    markers constant uuid[] :=
        '{00000000-0000-0000-0000-000000000000, ffffffff-ffff-ffff-ffff-ffffffffffff}';
    present uuid;
    c uuidx_internal.audit_column;
    timed boolean;
    untimed boolean;
BEGIN
    EXECUTE format('SELECT %s(clock_timestamp())', uuidx_internal.audit_qualify('uuid_v7_max'))
    INTO present;
    FOREACH c IN ARRAY columns LOOP
        CONTINUE WHEN c.base_type <> 'uuid'::regtype OR c.key_index IS NULL;
        SELECT bool_or(v7), bool_or(NOT v7) INTO timed, untimed
        FROM unnest(uuidx_internal.audit_sample(c)::uuid[]) AS id,
             uuidx_internal.audit_is_v7(id) AS v7
        WHERE id <> ALL (markers);
        CONTINUE WHEN untimed IS NOT true;

        timed := timed OR c.generator IN ('v7', 'ulid');
        -- Among many random ids, those of version 7 are at neither end, but just below the present.
        IF timed IS NOT true AND c.key_order[1] = quote_ident(c.name) THEN
            SELECT bool_or(uuidx_internal.audit_is_v7(id::uuid)) INTO timed
            FROM unnest(uuidx_internal.audit_sample(c, format('%I <= %L', c.name, present))) AS id;
        END IF;
        IF timed THEN
            RETURN NEXT (c.relation, c.name, 'mixed_uuid_versions'::text,
                         'Some ids are version 7, or will be, and some are not. Those have no '
                         'time, so a time filter on this column misses their rows.'::text,
                         NULL::text);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_versions(uuidx_internal.audit_column[]) IS
    'the finding mixed_uuid_versions';

