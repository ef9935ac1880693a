-- uuidx_audit(), the columns it looks at, and their samples. The findings are in audit_*.sql.
--
-- It all runs with the caller's rights, and is STABLE, so it cannot write. The helpers count on the
-- search_path that uuidx_audit() sets; under it, names print with their schemas, as a fix needs.

CREATE TYPE uuidx_internal.audit_column AS (
    relation regclass,
    partitioned boolean,
    name name,
    attnum smallint,
    base_type regtype,    -- below a domain
    collation_id oid,
    default_sql text,
    generator text,       -- what the default makes: v4, v7, ulid, objectid, snowflake or a rowid
    sequence regclass,    -- that feeds the column
    key_index regclass,   -- a unique index on the column, the primary key's if possible
    in_primary_key boolean,
    key_order text[]      -- the columns of that index, if it can be read in their order
);
COMMENT ON TYPE uuidx_internal.audit_column IS 'a column that uuidx_audit() looks at';

CREATE TYPE uuidx_internal.audit_finding AS (
    relation regclass, column_name name, finding text, detail text, fix text
);
COMMENT ON TYPE uuidx_internal.audit_finding IS 'a row of uuidx_audit()';

CREATE FUNCTION uuidx_internal.on_yugabyte() RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_on_yugabyte' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.on_yugabyte() IS 'whether this server is YugabyteDB';

-- STRICT keeps it from being inlined, after which Citus would not hide its shards from it.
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
      AND NOT EXISTS (SELECT FROM uuidx_internal.guards WHERE ledger::oid = c.oid)
$$;
COMMENT ON FUNCTION uuidx_internal.audit_tables() IS 'users'' tables in the caller''s reach';

CREATE FUNCTION uuidx_internal.audit_columns() RETURNS SETOF uuidx_internal.audit_column
    LANGUAGE sql STABLE
AS $$
    WITH keys AS (
        SELECT DISTINCT ON (1, 2) i.indrelid, k.attnum, i.indexrelid, i.indisprimary, con.conkey
        FROM pg_index AS i
        -- A constraint's B-tree always has the order of a plain ORDER BY.
        LEFT JOIN pg_constraint AS con ON con.conindid = i.indexrelid AND con.contype IN ('p', 'u')
            AND NOT uuidx_internal.on_yugabyte(),
             unnest(i.indkey[:i.indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
        WHERE i.indisunique AND i.indisvalid AND NOT i.indisexclusion
          AND i.indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
        ORDER BY 1, 2, i.indisprimary DESC, k.place, con.oid
    ), sequences AS (
        SELECT DISTINCT ON (1, 2) coalesce(def.adrelid, d.refobjid) AS relid,
               coalesce(def.adnum, d.refobjsubid) AS attnum, s.seqrelid
        FROM pg_depend AS d
        LEFT JOIN pg_attrdef AS def ON d.classid = 'pg_attrdef'::regclass AND def.oid = d.objid
        JOIN pg_sequence AS s
            ON s.seqrelid = CASE WHEN def.oid IS NULL THEN d.objid ELSE d.refobjid END
        WHERE d.refclassid = 'pg_class'::regclass
          AND (def.oid IS NOT NULL OR d.classid = 'pg_class'::regclass AND d.deptype = 'i')
    ), columns AS MATERIALIZED (
        SELECT t.relation, t.partitioned, a.attname, a.attnum, a.attcollation,
               coalesce(nullif(type.typbasetype, 0), type.oid) AS base_type,
               -- A default names no column, so it prints without the cost of opening its table.
               pg_get_expr(coalesce(def.adbin, type.typdefaultbin), 0) AS default_sql,
               k.indexrelid, k.indisprimary, k.conkey, s.seqrelid
        FROM uuidx_internal.audit_tables() AS t
        JOIN pg_attribute AS a ON a.attrelid = t.relation AND a.attnum > 0 AND NOT a.attisdropped
        JOIN pg_type AS type ON type.oid = a.atttypid
        LEFT JOIN pg_attrdef AS def
            ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum) AND a.attgenerated = ''
        LEFT JOIN keys AS k ON (k.indrelid, k.attnum) = (a.attrelid, a.attnum)
        LEFT JOIN sequences AS s ON (s.relid, s.attnum) = (a.attrelid, a.attnum)
        WHERE (k.attnum IS NOT NULL OR a.attinhcount = 0 AND
               (def.oid IS NOT NULL OR s.seqrelid IS NOT NULL OR type.typdefaultbin IS NOT NULL))
          AND has_column_privilege(a.attrelid, a.attnum, 'SELECT')
    ), generators AS MATERIALIZED (
        -- A default that is one call. Schemas repeat few defaults, so each is read once.
        SELECT default_sql, substring(default_sql FROM $re$(?x)
                   ^ \(* (?: (?: \w+ | "(?: [^"] | "" )+" ) \. )?  # schema
                   (\w+) \( (?: [^()] | \( [^()]* \) )* \)         # function and arguments
                   (?: \):: [^:()]+ (?: \( \d+ \) )? )* $          # casts
               $re$) AS name
        FROM (SELECT DISTINCT default_sql FROM columns WHERE seqrelid IS NULL) AS defaults
    )
    SELECT c.relation::regclass, c.partitioned, c.attname, c.attnum, c.base_type::regtype,
           c.attcollation, c.default_sql,
           CASE WHEN g.name IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4', 'uuid_v4',
                                'experimental_uuid_v4') THEN 'v4'
                WHEN g.name IN ('uuid_v7', 'uuidv7', 'uuid_generate_v7',
                                'gen_random_ulid') THEN 'v7'
                WHEN g.name IN ('ulid', 'objectid', 'snowflake', 'unique_rowid',
                                'unordered_unique_rowid') THEN g.name
           END,
           c.seqrelid::regclass, c.indexrelid::regclass,
           coalesce(c.indisprimary, false),
           CASE WHEN c.conkey = ARRAY[c.attnum] THEN ARRAY[quote_ident(c.attname)] ELSE (
               SELECT array_agg(quote_ident(a.attname) ORDER BY array_position(c.conkey, a.attnum))
               FROM pg_attribute AS a WHERE a.attrelid = c.relation AND a.attnum = ANY (c.conkey)
               HAVING bool_and(has_column_privilege(a.attrelid, a.attnum, 'SELECT'))
           ) END
    FROM columns AS c LEFT JOIN generators AS g ON g.default_sql = c.default_sql
$$;
COMMENT ON FUNCTION uuidx_internal.audit_columns() IS
    'columns that the caller may read and that have a unique index or a default';

-- Unlike pg_partition_tree(), it takes no locks, and gives a plain table or index itself.
CREATE FUNCTION uuidx_internal.audit_leaves(root oid) RETURNS SETOF regclass
    LANGUAGE plpgsql STABLE ROWS 1 SET enable_nestloop = on
AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE tree (member) AS (
        SELECT root
        UNION ALL
        SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member
    )
    SELECT member::regclass FROM tree
    WHERE (SELECT relkind FROM pg_class WHERE oid = member) IN ('r', 'i');
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_leaves(oid) IS
    'the parts of a table or index that have storage';

CREATE FUNCTION uuidx_internal.audit_may_read(relid oid) RETURNS boolean
    LANGUAGE sql STABLE
AS $$
    SELECT has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT')
           AND NOT row_security_active(oid)
    FROM pg_class WHERE oid = relid
$$;
COMMENT ON FUNCTION uuidx_internal.audit_may_read(oid) IS
    'whether the caller may read all of a table or sequence';

-- Runs a query, then rolls back to a savepoint, for that lets go of its locks. Thousands of tables
-- would not fit into the lock table, and their DDL would wait for the caller's commit.
CREATE FUNCTION uuidx_internal.audit_peek(query text, OUT answer text[])
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    EXECUTE query INTO answer;
    RAISE SQLSTATE 'UX000';
EXCEPTION
    WHEN SQLSTATE 'UX000' THEN
        RETURN;
    WHEN undefined_table OR undefined_column OR syntax_error THEN
        RETURN; -- dropped since the audit began; the name of such a table prints as a number
    WHEN feature_not_supported THEN
        IF NOT pg_is_in_recovery() THEN -- where unlogged tables cannot be read
            RAISE;
        END IF;
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_peek(text) IS
    'result of a query, keeping none of its locks';

-- Odd values gather at the ends of an index: the greatest integer, a random UUID among ordered
-- ones, a word among ids. On YugabyteDB a key is usually hashed, and any rows are a fair sample.
CREATE FUNCTION uuidx_internal.audit_sample(c uuidx_internal.audit_column, condition text = 'true')
    RETURNS text[] LANGUAGE plpgsql STABLE
AS $$
DECLARE
    sources regclass[] := ARRAY[c.relation];
    leaves regclass[];
    source regclass;
    part text;
    sample text[] := '{}';
BEGIN
    -- The time to plan an ordered scan grows with the square of the number of partitions. Of many,
    -- take an even spread.
    IF c.partitioned THEN
        leaves := ARRAY(SELECT * FROM uuidx_internal.audit_leaves(c.relation) ORDER BY 1);
        IF cardinality(leaves) > 100 THEN
            sources := ARRAY(
                SELECT leaves[n]
                FROM generate_series(cardinality(leaves), 1, -(cardinality(leaves) / 50)) AS n
                WHERE uuidx_internal.audit_may_read(leaves[n]));
        END IF;
    END IF;

    FOREACH source IN ARRAY sources LOOP
        -- A policy could make the search for a few rows read them all.
        CONTINUE WHEN row_security_active(source);
        part := format('ARRAY(SELECT left(%I::text, 40) FROM %s %s WHERE %s',
                       c.name, CASE WHEN NOT c.partitioned THEN 'ONLY' END, source, condition);
        sample := sample || uuidx_internal.audit_peek(
            CASE WHEN c.key_order IS NULL
            THEN format('SELECT %s LIMIT 20)', part)
            ELSE format('SELECT %1$s ORDER BY %2$s LIMIT 10) || %1$s ORDER BY %3$s DESC LIMIT 10)',
                        part, array_to_string(c.key_order, ', '),
                        array_to_string(c.key_order, ' DESC, '))
            END);
    END LOOP;
    RETURN array_remove(sample, NULL);
END
$$;
COMMENT ON FUNCTION uuidx_internal.audit_sample(uuidx_internal.audit_column, text) IS
    'a few values of a column, from both ends of its key';

CREATE FUNCTION uuidx_audit()
    RETURNS TABLE (relation regclass, column_name name, finding text, detail text, fix text)
    LANGUAGE plpgsql STABLE
    SET search_path = pg_catalog, pg_temp
    -- After much DDL the catalogs' statistics say "one row", and joins would take quadratic time.
    SET enable_nestloop = off
    SET plan_cache_mode = force_generic_plan
    SET jit = off
AS $$
DECLARE
    columns constant uuidx_internal.audit_column[] :=
        ARRAY(SELECT c FROM uuidx_internal.audit_columns() AS c);
BEGIN
    RETURN QUERY
    SELECT * FROM (
        SELECT * FROM uuidx_internal.audit_random_keys(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_text_ids(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_versions(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_narrow_keys(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_foreign_key_indexes()
        UNION ALL SELECT * FROM uuidx_internal.audit_foreign_key_types()
        UNION ALL SELECT * FROM uuidx_internal.audit_claims()
        UNION ALL SELECT * FROM uuidx_internal.audit_node_id(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_hotspots(columns)
    ) AS f
    ORDER BY f.relation::text COLLATE "C", f.column_name, f.finding COLLATE "C";
END
$$;
COMMENT ON FUNCTION uuidx_audit() IS 'faults in the keys of the tables that the caller may read';

