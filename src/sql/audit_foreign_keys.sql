-- The findings of uuidx_audit() that lie in foreign keys.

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
    WITH types AS MATERIALIZED (
        -- A domain counts as its base type, and varchar as text of a limited length.
        SELECT oid, typtypmod, coalesce(nullif(base, 'varchar'::regtype), 'text'::regtype) AS base
        FROM pg_type, coalesce(nullif(typbasetype, 0), oid) AS base
    ), pairs AS MATERIALIZED (
        SELECT own.attrelid::regclass AS relation, own.attname AS name,
               format_type(own.atttypid, own.atttypmod) AS type,
               other.attrelid::regclass AS other_relation, other.attname AS other_name,
               format_type(other.atttypid, other.atttypmod) AS other_type,
               uuidx_internal.audit_greatest(own_type.base) >
               uuidx_internal.audit_greatest(other_type.base) AS other_is_narrower
        FROM pg_constraint AS fk, unnest(fk.conkey, fk.confkey) AS k (own_attnum, other_attnum),
             pg_attribute AS own JOIN types AS own_type ON own_type.oid = own.atttypid,
             pg_attribute AS other JOIN types AS other_type ON other_type.oid = other.atttypid
        WHERE fk.oid IN (SELECT uuidx_internal.audit_foreign_keys())
          AND (own.attrelid, own.attnum) = (fk.conrelid, k.own_attnum)
          AND (other.attrelid, other.attnum) = (fk.confrelid, k.other_attnum)
          AND (own_type.base <> other_type.base OR
               own_type.base = 'text'::regtype AND
               nullif(greatest(own.atttypmod, own_type.typtypmod), -1) <
               coalesce(nullif(greatest(other.atttypmod, other_type.typtypmod), -1), 2147483647))
    )
    SELECT DISTINCT relation, name, 'foreign_key_type_mismatch',
           format('It has the type %s, but refers to %s.%I, which has the type %s.',
                  type, other_relation, other_name, other_type),
           CASE WHEN other_is_narrower
                THEN uuidx_internal.audit_retype(other_relation, other_name, type)
                ELSE uuidx_internal.audit_retype(relation, name, other_type) END
    FROM pairs
$$;
COMMENT ON FUNCTION uuidx_internal.audit_foreign_key_types() IS
    'the finding foreign_key_type_mismatch';

