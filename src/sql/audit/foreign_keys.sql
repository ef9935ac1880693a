-- The findings that lie in foreign keys.

CREATE FUNCTION uuidx_internal.audit_foreign_keys() RETURNS SETOF oid
    LANGUAGE sql STABLE
AS $$
    SELECT fk.oid
    FROM pg_constraint AS fk JOIN uuidx_internal.audit_tables() AS t ON t.relation = fk.conrelid
    WHERE fk.contype = 'f' AND fk.conparentid = 0
      AND (SELECT bool_and(has_column_privilege(fk.conrelid, attnum, 'SELECT'))
           FROM unnest(fk.conkey) AS attnum)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_keys() IS
    'foreign keys whose columns the caller may read, without their copies on partitions';

CREATE FUNCTION uuidx_internal.audit_foreign_key_indexes()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH RECURSIVE unindexed AS MATERIALIZED (
        SELECT fk.oid, fk.conparentid, fk.conrelid, fk.confrelid, fk.conkey
        FROM pg_constraint AS fk
        WHERE fk.contype = 'f' AND NOT EXISTS (
            SELECT
            FROM pg_index AS i, LATERAL (SELECT i.indkey[:i.indnkeyatts - 1]) AS k (columns)
            WHERE i.indrelid = fk.conrelid AND i.indisvalid
              AND (k.columns[:cardinality(fk.conkey)] @> fk.conkey OR
                   i.indisunique AND k.columns <@ fk.conkey)
              -- Every lookup by the foreign key implies that its columns are not null.
              AND (i.indpred IS NULL OR ARRAY(
                      SELECT format('%I IS NOT NULL', attname) FROM pg_attribute
                      WHERE attrelid = fk.conrelid AND attnum = ANY (fk.conkey)
                  ) @> string_to_array(pg_get_expr(i.indpred, i.indrelid, true), ' AND ')))
    ), below (root, oid, conrelid) AS (
        -- A partitioned table needs no index of its own if each partition has one.
        SELECT oid, oid, conrelid FROM unindexed
        WHERE oid IN (SELECT uuidx_internal.audit_foreign_keys())
        UNION ALL
        SELECT below.root, fk.oid, fk.conrelid
        FROM below JOIN unindexed AS fk ON fk.conparentid = below.oid
    )
    SELECT DISTINCT fk.conrelid::regclass, names[1], 'unindexed_foreign_key',
           format('No index starts with (%s), so each delete from %s, or change of its key, '
                  'scans this table.', list, fk.confrelid::regclass),
           format('CREATE INDEX ON %s (%s)', fk.conrelid::regclass, list)
    FROM unindexed AS fk, LATERAL (
        SELECT array_agg(attname ORDER BY place),
               string_agg(quote_ident(attname), ', ' ORDER BY place)
        FROM unnest(fk.conkey) WITH ORDINALITY AS k (attnum, place)
        JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (fk.conrelid, k.attnum)
    ) AS columns (names, list)
    WHERE fk.oid IN (SELECT root FROM below JOIN pg_class AS c ON c.oid = below.conrelid
                     WHERE c.relkind = 'r')
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_key_indexes() IS
    'the finding unindexed_foreign_key';

CREATE FUNCTION uuidx_internal.audit_foreign_key_types()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH links AS MATERIALIZED (
        SELECT conrelid, unnest(conkey) AS own_attnum, confrelid, unnest(confkey) AS other_attnum
        FROM pg_constraint WHERE oid IN (SELECT uuidx_internal.audit_foreign_keys())
    ), pairs AS MATERIALIZED (
        SELECT own.attrelid::regclass AS relation, own.attname AS name,
               format_type(own.atttypid, own.atttypmod) AS type,
               uuidx_internal.audit_base(own.atttypid, own.atttypmod) AS base,
               other.attrelid::regclass AS other_relation, other.attname AS other_name,
               format_type(other.atttypid, other.atttypmod) AS other_type,
               uuidx_internal.audit_base(other.atttypid, other.atttypmod) AS other_base
        FROM links
        JOIN pg_attribute AS own ON (own.attrelid, own.attnum) = (conrelid, own_attnum)
        JOIN pg_attribute AS other ON (other.attrelid, other.attnum) = (confrelid, other_attnum)
        WHERE (own.atttypid, own.atttypmod) <> (other.atttypid, other.atttypmod)
    ), mismatches AS MATERIALIZED (
        -- Only integers and texts can be widened, and it is the narrower side that is.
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
