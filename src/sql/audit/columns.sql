-- The tables and columns that uuidx_audit() looks at.

CREATE TYPE uuidx_internal.audit_column AS (
    relation regclass,
    name name,
    attnum smallint,
    base_type regtype,    -- below any domains
    is_text boolean,      -- text, varchar, char, citext and the like
    collation_id oid,
    default_sql text,
    generator text,       -- what the default makes: v4, v7, ulid, objectid, snowflake or a rowid
    sequence regclass,    -- that the default or the identity uses
    key_index regclass,   -- a unique index on the column, the primary key's if possible
    in_primary_key boolean,
    sample text[]         -- a few values, where a finding needs them
);
COMMENT ON TYPE uuidx_internal.audit_column IS 'a column that uuidx_audit() looks at';

CREATE FUNCTION uuidx_internal.audit_base(INOUT type oid, INOUT typmod integer)
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    domain record;
BEGIN
    LOOP
        SELECT typbasetype, typtypmod INTO domain FROM pg_type WHERE oid = type AND typtype = 'd';
        EXIT WHEN NOT FOUND;
        type := domain.typbasetype;
        typmod := domain.typtypmod;
    END LOOP;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_base(oid, integer) IS 'the type below any domains';

-- STRICT keeps this function from being inlined. Citus filters its shards out of pg_class before
-- the planner inlines functions, so an inlined copy would see them.
CREATE FUNCTION uuidx_internal.audit_tables() RETURNS TABLE (relation oid, partitioned boolean)
    LANGUAGE sql STABLE STRICT
AS $$
    SELECT c.oid, c.relkind = 'p'
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p')
      AND n.nspname NOT IN ('pg_catalog', 'information_schema')
      AND NOT pg_is_other_temp_schema(n.oid)
      AND has_schema_privilege(n.oid, 'USAGE')
      -- What an extension made, for itself or for a table, is not the user's to mend.
      AND c.oid NOT IN (SELECT objid FROM pg_depend
                        WHERE classid = 'pg_class'::regclass AND deptype = 'e')
      AND c.oid NOT IN (SELECT ledger FROM uuidx_internal.guards WHERE ledger IS NOT NULL)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_tables() IS 'users'' tables in the caller''s reach';

CREATE FUNCTION uuidx_internal.audit_generator(default_sql text) RETURNS text
    LANGUAGE sql IMMUTABLE
AS $$
    SELECT CASE WHEN name IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4', 'uuid_v4',
                              'experimental_uuid_v4') THEN 'v4'
                WHEN name IN ('uuid_v7', 'uuidv7', 'uuid_generate_v7', 'gen_random_ulid') THEN 'v7'
                WHEN name IN ('ulid', 'objectid', 'snowflake', 'unique_rowid',
                              'unordered_unique_rowid') THEN name END
    FROM substring(default_sql FROM $re$(?x)
             ^ \(* (?: (?: \w+ | "(?: [^"] | "" )+" ) \. )?  # schema
             (\w+) \( (?: [^()] | \( [^()]* \) )* \)         # function and arguments
             (?: \):: [^:()]+ (?: \( \d+ \) )? )* $          # casts
         $re$) AS name
$$;
COMMENT ON FUNCTION uuidx_internal.audit_generator(text) IS
    'kind of id that a default makes, if it is one call of a known generator';

CREATE FUNCTION uuidx_internal.audit_columns() RETURNS SETOF uuidx_internal.audit_column
    LANGUAGE sql STABLE
AS $$
    WITH keys AS (
        SELECT DISTINCT ON (1, 2) indrelid, attnum, indexrelid, indisprimary
        FROM pg_index, unnest(indkey[:indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
        WHERE indisunique AND indisvalid AND NOT indisexclusion
          AND indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
        ORDER BY 1, 2, indisprimary DESC, place, indpred IS NOT NULL, indexrelid
    ), sequences (relid, attnum, seqrelid) AS (
        SELECT DISTINCT ON (1, 2) * FROM (
            SELECT adrelid, adnum, refobjid -- of a default
            FROM pg_attrdef AS def JOIN pg_depend ON (classid, objid) = (def.tableoid, def.oid)
            JOIN pg_sequence ON (refclassid, refobjid) = ('pg_class'::regclass, seqrelid)
            UNION ALL
            SELECT refobjid, refobjsubid, objid -- of an identity
            FROM pg_depend JOIN pg_sequence ON (classid, objid) = ('pg_class'::regclass, seqrelid)
            WHERE refclassid = 'pg_class'::regclass AND deptype = 'i'
        ) AS used
    ), columns AS MATERIALIZED (
        SELECT t.*, a.attname, a.attnum, a.attcollation, type.typcategory = 'S' AS is_text,
               CASE type.typtype WHEN 'd' THEN (uuidx_internal.audit_base(type.oid, -1)).type
                    ELSE type.oid END::regtype AS base_type,
               -- A default names no column, so it prints without the cost of opening its table.
               pg_get_expr(coalesce(def.adbin, type.typdefaultbin), 0) AS default_sql,
               k.indexrelid, coalesce(k.indisprimary, false) AS indisprimary, s.seqrelid
        FROM uuidx_internal.audit_tables() AS t
        JOIN pg_attribute AS a ON a.attrelid = t.relation AND a.attnum > 0 AND NOT a.attisdropped
        JOIN pg_type AS type ON type.oid = a.atttypid
        LEFT JOIN pg_attrdef AS def
            ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum) AND a.attgenerated = ''
        LEFT JOIN keys AS k ON (k.indrelid, k.attnum) = (a.attrelid, a.attnum)
        LEFT JOIN sequences AS s ON (s.relid, s.attnum) = (a.attrelid, a.attnum)
        -- An inherited column is reported once, for the parent. A domain over uuid has uuid_out too.
        WHERE k.attnum IS NOT NULL OR a.attinhcount = 0 AND
              (def.oid IS NOT NULL OR s.seqrelid IS NOT NULL OR type.typdefaultbin IS NOT NULL
               OR type.typoutput = 'uuid_out'::regproc)
    ), generators AS MATERIALIZED (
        -- Schemas repeat few defaults, so each is read once.
        SELECT default_sql, uuidx_internal.audit_generator(default_sql) AS generator
        FROM (SELECT DISTINCT default_sql FROM columns WHERE seqrelid IS NULL) AS defaults
    )
    SELECT relation::regclass, attname, attnum, base_type, is_text, attcollation, default_sql,
           generator, seqrelid::regclass, indexrelid::regclass, indisprimary,
           CASE WHEN NOT needs_sample THEN '{}'
                WHEN partitioned
                THEN uuidx_internal.audit_partitioned_sample(relation, attname, indexrelid)
                ELSE uuidx_internal.audit_leaf_sample(relation, relation, attname,
                                                      coalesce(indexrelid, 0))
           END
    FROM columns LEFT JOIN generators USING (default_sql), LATERAL (
        SELECT base_type = 'uuid'::regtype
               OR is_text AND (indexrelid IS NOT NULL OR generator IS NOT NULL)
               OR base_type IN ('smallint'::regtype, 'integer'::regtype) AND indisprimary
               OR indexrelid IS NOT NULL AND seqrelid IS NOT NULL
    ) AS need (needs_sample)
    WHERE has_column_privilege(relation, attnum, 'SELECT')
$$;
COMMENT ON FUNCTION uuidx_internal.audit_columns() IS
    'columns that the caller may read and that have a unique index, a default or the type uuid';
