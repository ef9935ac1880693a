-- The findings about UUID columns.

-- From the text of a UUID: its version digit, if it also has the variant bits of RFC 9562.
CREATE FUNCTION uuidx_internal.audit_version(id text) RETURNS text
    LANGUAGE sql IMMUTABLE
AS $$
    SELECT CASE WHEN id LIKE '________-____-____-____-____________%'
                     AND substr(id, 20, 1) IN ('8', '9', 'a', 'b', 'A', 'B')
                THEN substr(id, 15, 1) ELSE '' END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_version(text) IS 'version of a UUID, or an empty string';

CREATE FUNCTION uuidx_internal.audit_is_marker(id text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
AS $$
    SELECT id IN ('00000000-0000-0000-0000-000000000000', 'ffffffff-ffff-ffff-ffff-ffffffffffff')
$$;
COMMENT ON FUNCTION uuidx_internal.audit_is_marker(text) IS
    'whether a UUID stands for "none" or "all", and not for a row that was made at some time';

-- A column whose values repeat, as a tenant's id does, only copies ids that were made elsewhere.
-- The factor 3 allows for a small table, whose sample holds one row up to three times.
CREATE FUNCTION uuidx_internal.audit_holds_random_ids(c uuidx_internal.audit_column) RETURNS boolean
    LANGUAGE sql STABLE
AS $$
    SELECT bool_and(uuidx_internal.audit_version(id) = '4') AND 3 * count(DISTINCT id) >= count(*)
    FROM unnest(c.sample) AS id WHERE NOT uuidx_internal.audit_is_marker(id)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_holds_random_ids(uuidx_internal.audit_column) IS
    'whether the application gives a key version 4 UUIDs of its own';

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
    v7 constant text := uuidx_internal.qualify('uuid_v7()');
    k record;
    leaves record;
    detail text;
    fix text;
BEGIN
    FOR k IN
        SELECT c.*, parts.*
        FROM unnest(columns) AS c, LATERAL (
            SELECT coalesce(sum(size), 0) AS size, max(size) AS largest_size,
                   (array_agg(member ORDER BY size DESC))[1] AS largest
            FROM uuidx_internal.audit_tree(c.key_index), pg_relation_size(member) AS size
            WHERE is_leaf
        ) AS parts
        WHERE c.in_primary_key AND NOT uuidx_internal.on_yugabyte()
          AND CASE WHEN c.generator IS NOT NULL THEN c.generator = 'v4'
                   WHEN c.base_type = 'uuid'::regtype OR c.is_text
                   THEN uuidx_internal.audit_holds_random_ids(c) AND (c.relation, c.attnum) NOT IN (
                       SELECT relation, unnest(attnums) FROM uuidx_internal.audit_foreign_keys())
              END
        ORDER BY largest_size
    LOOP
        -- The index that Citus leaves on this node is a shell.
        IF uuidx_internal.is_distributed(k.relation) THEN
            SELECT coalesce(sum(citus_relation_size(member)), 0), NULL INTO k.size, k.largest_size
            FROM uuidx_internal.audit_tree(k.key_index) WHERE is_leaf;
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

        IF k.generator IS NULL THEN
            fix := NULL;
            detail := detail || uuidx_internal.audit_no_fix(
                'the ids do not come from a default that the audit knows: have the application '
                'make version 7, or leave the id to a default of uuid_v7()');
        ELSE
            fix := format('ALTER TABLE %s ALTER %I SET DEFAULT %s', k.relation, k.name,
                          CASE k.base_type WHEN 'bytea'::regtype THEN format('uuid_send(%s)', v7)
                                           ELSE v7 END);
        END IF;
        RETURN NEXT (k.relation, k.name, 'random_primary_key'::text, detail, fix);
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_random_keys(uuidx_internal.audit_column[]) IS
    'the finding random_primary_key';

CREATE FUNCTION uuidx_internal.audit_has_time(id uuid) RETURNS boolean
    LANGUAGE sql STABLE
RETURN ulid_time(id) BETWEEN timestamptz '2000-01-01Z' AND pg_catalog.now() + interval '1 day';
COMMENT ON FUNCTION uuidx_internal.audit_has_time(uuid) IS
    'whether a UUID, read as a ULID, is from between 2000 and tomorrow';

-- A ULID from another library has a time, and random bits where a UUID has its version. Of ids that
-- are random throughout, such as MD5 sums, one in 300 seems to have a time too. So all the sampled
-- ids that have no valid version must have a time.
CREATE FUNCTION uuidx_internal.audit_versions(columns uuidx_internal.audit_column[])
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH mixes AS MATERIALIZED (
        SELECT c.relation, c.name, c.key_index, c.generator, seen.*
        FROM unnest(columns) AS c, LATERAL (
            SELECT bool_or(version = '7') AS some_v7, bool_or(version <> '7') AS some_other,
                   bool_and(uuidx_internal.audit_has_time(id::uuid))
                       FILTER (WHERE version NOT BETWEEN '1' AND '7') AS some_ulids
            FROM (SELECT id, uuidx_internal.audit_version(id) COLLATE "C" AS version
                  FROM unnest(c.sample) AS id
                  WHERE NOT uuidx_internal.audit_is_marker(id) OFFSET 0) AS ids
        ) AS seen
        WHERE c.base_type = 'uuid'::regtype
    )
    SELECT relation, name, 'ulids_in_uuid_column',
           format('It holds ULIDs that are not version 7 UUIDs, so a time filter such as %1$I >= t '
                  'misses nearly all of them. Write %1$I >= ulid_min(t).', name)
           || uuidx_internal.audit_no_fix('the type ulid would change the text that clients read'),
           NULL
    FROM mixes WHERE some_ulids
    UNION ALL
    SELECT relation, name, 'mixed_uuid_versions',
           'Some ids are version 7, or will be, and some are not. Those have no time, so a time '
           'filter on this column misses their rows.', NULL
    FROM mixes
    WHERE key_index IS NOT NULL AND some_ulids IS NOT true
      AND some_other AND (some_v7 OR generator IN ('v7', 'ulid'))
$$;
COMMENT ON FUNCTION uuidx_internal.audit_versions(uuidx_internal.audit_column[]) IS
    'the findings ulids_in_uuid_column and mixed_uuid_versions';
