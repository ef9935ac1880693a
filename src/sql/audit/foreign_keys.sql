-- The findings about foreign keys, both PostgreSQL's and those of uuidx_add_foreign_key().

CREATE FUNCTION uuidx_internal.audit_foreign_keys()
    RETURNS TABLE (relation regclass, partitioned boolean, attnums smallint[], parent regclass,
                   parent_attnums smallint[])
    LANGUAGE sql STABLE
AS $$
    WITH keys (relation, attnums, parent, parent_attnums) AS MATERIALIZED (
        SELECT conrelid, conkey, confrelid, confkey FROM pg_constraint
        WHERE contype = 'f' AND conparentid = 0
        UNION ALL
        SELECT relation::oid, ARRAY[own.attnum], parent::oid, ARRAY[other.attnum]
        FROM uuidx_internal.foreign_keys
        JOIN pg_attribute AS own ON (own.attrelid, own.attname) = (relation, column_name)
        JOIN pg_attribute AS other ON (other.attrelid, other.attname) = (parent, parent_column)
    )
    SELECT relation::regclass, partitioned, attnums, parent::regclass, parent_attnums
    FROM keys JOIN uuidx_internal.audit_tables() USING (relation)
    WHERE (SELECT bool_and(has_column_privilege(relation, attnum, 'SELECT'))
           FROM unnest(attnums) AS attnum)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_keys() IS
    'foreign keys whose columns the caller may read, without their copies on partitions';

CREATE FUNCTION uuidx_internal.audit_foreign_key_states()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    SELECT relation, column_name,
           CASE state WHEN 'disabled' THEN 'disabled_foreign_key' ELSE 'damaged_foreign_key' END,
           format('The foreign key %I is not keeping its promise. %s', name, problem), fix
    FROM uuidx_internal.foreign_keys
    WHERE state <> 'whole' AND has_any_column_privilege(relation, 'SELECT')
      AND relation IN (SELECT relation FROM uuidx_internal.audit_tables())
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_key_states() IS
    'the findings disabled_foreign_key and damaged_foreign_key';

CREATE FUNCTION uuidx_internal.audit_foreign_key_indexes()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH keys AS MATERIALIZED (
        SELECT *, ARRAY(SELECT (SELECT attname FROM pg_attribute
                                WHERE (attrelid, attnum) = (relation, n))
                        FROM unnest(attnums) AS n) AS names
        FROM uuidx_internal.audit_foreign_keys()
    ), leaves AS MATERIALIZED (
        -- A partitioned table needs no index of its own if each partition has one.
        SELECT relation, parent, names, relation AS leaf, attnums FROM keys WHERE NOT partitioned
        UNION ALL
        SELECT relation, parent, names, member,
               ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = member AND attname = ANY (names))
        FROM keys, uuidx_internal.audit_tree(relation) WHERE partitioned AND is_leaf
    )
    SELECT DISTINCT relation, names[1], 'unindexed_foreign_key',
           format('No index starts with (%s), so each delete from %s, or change of its key, '
                  'scans this table.', list, parent),
           format('CREATE INDEX ON %s (%s)', relation, list)
    FROM leaves, LATERAL (SELECT string_agg(quote_ident(n), ', ') FROM unnest(names) AS n) AS l (list)
    WHERE NOT EXISTS (
        SELECT
        FROM pg_index, LATERAL (SELECT indkey[:indnkeyatts - 1]) AS k (indexed)
        WHERE indrelid = leaf AND indisvalid
          AND (indexed[:cardinality(attnums)] @> attnums OR indisunique AND indexed <@ attnums)
          -- Every lookup by the foreign key implies that its columns are not null.
          AND (indpred IS NULL OR ARRAY(SELECT format('%I IS NOT NULL', n) FROM unnest(names) AS n)
                                  @> string_to_array(pg_get_expr(indpred, indrelid, true), ' AND ')))
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_key_indexes() IS
    'the finding unindexed_foreign_key';

CREATE FUNCTION uuidx_internal.audit_foreign_key_types()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH links AS MATERIALIZED (
        SELECT relation, unnest(attnums) AS own_attnum, parent, unnest(parent_attnums) AS other_attnum
        FROM uuidx_internal.audit_foreign_keys()
    ), pairs AS MATERIALIZED (
        SELECT relation, own.attname AS name,
               format_type(own.atttypid, own.atttypmod) AS type,
               uuidx_internal.audit_base(own.atttypid, own.atttypmod) AS base,
               parent AS other_relation, other.attname AS other_name,
               format_type(other.atttypid, other.atttypmod) AS other_type,
               uuidx_internal.audit_base(other.atttypid, other.atttypmod) AS other_base
        FROM links
        JOIN pg_attribute AS own ON (own.attrelid, own.attnum) = (relation, own_attnum)
        JOIN pg_attribute AS other ON (other.attrelid, other.attnum) = (parent, other_attnum)
        WHERE (own.atttypid, own.atttypmod) <> (other.atttypid, other.atttypmod)
    ), mismatches AS MATERIALIZED (
        -- The fix widens the narrower side, which is possible only for integers and texts.
        SELECT pairs.*, CASE
            WHEN top > other_top
                THEN uuidx_internal.audit_widen(other_relation, other_name,
                                                format_type((base).type, NULL))
            WHEN top < other_top OR are_texts
                THEN uuidx_internal.audit_widen(relation, name,
                                                format_type((other_base).type, (other_base).typmod))
            END AS change
        FROM pairs, LATERAL (
            SELECT uuidx_internal.audit_greatest((base).type),
                   uuidx_internal.audit_greatest((other_base).type),
                   ARRAY[(base).type, (other_base).type] <@ '{text, varchar}'::regtype[]::oid[]
        ) AS types (top, other_top, are_texts)
        -- A varchar counts as text of a limited length.
        WHERE CASE WHEN are_texts THEN nullif((base).typmod, -1) <
                                       coalesce(nullif((other_base).typmod, -1), 2147483647)
                   ELSE (base).type <> (other_base).type END
    )
    SELECT DISTINCT relation, name, 'foreign_key_type_mismatch',
           format('It has the type %s, but refers to %s.%I, which has the type %s.',
                  type, other_relation, other_name, other_type)
           || uuidx_internal.audit_no_fix(CASE
                  WHEN change IS NULL THEN 'a change of type could change the text that clients read'
                  ELSE (change).obstacle END),
           (change).fix
    FROM mismatches
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_key_types() IS
    'the finding foreign_key_type_mismatch';
