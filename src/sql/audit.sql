-- uuidx_audit(), the columns it looks at, and their samples. The findings are in audit_*.sql.
--
-- It all runs with the caller's rights, and is STABLE, so it cannot write. The helpers count on the
-- search_path that uuidx_audit() sets; under it, names print with their schemas, as a fix needs.

CREATE TYPE uuidx_internal.audit_column AS (
    relation regclass,
    partitioned boolean,
    name name,
    attnum smallint,
    base_type regtype,    -- below any domains
    collation_id oid,
    default_sql text,
    generator text,       -- what the default makes: v4, v7, ulid, objectid, snowflake or a rowid
    sequence regclass,    -- that feeds the column
    key_index regclass,   -- a unique index on the column, the primary key's if possible
    in_primary_key boolean,
    key_order text[],     -- the first columns of that index, as far as it has their plain order
    key_predicate text    -- of that index, if it is partial and has a key_order
);
COMMENT ON TYPE uuidx_internal.audit_column IS 'a column that uuidx_audit() looks at';

CREATE TYPE uuidx_internal.audit_finding AS (
    relation regclass, column_name name, finding text, detail text, fix text
);
COMMENT ON TYPE uuidx_internal.audit_finding IS 'a row of uuidx_audit()';

CREATE FUNCTION uuidx_internal.audit_qualify(member text) RETURNS text
    LANGUAGE sql STABLE
AS $$
    SELECT format('%s.%s', extnamespace::regnamespace, member) FROM pg_extension
    WHERE extname = 'uuidx'
$$;
COMMENT ON FUNCTION uuidx_internal.audit_qualify(text) IS
    'a name of the extension''s, under the name that its schema has now';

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
    WITH tables AS MATERIALIZED (
        SELECT * FROM uuidx_internal.audit_tables()
    ), key_columns AS (
        SELECT i.indrelid, i.indexrelid, i.indisprimary, k.attnum, k.place, a.attname, predicate,
               -- Whether the index serves an ORDER BY of its columns up to this one.
               bool_and(opc.opcdefault AND k.collation_id IS NOT DISTINCT FROM a.attcollation
                        AND k.option = i.indoption[0] AND k.option IN (0, 3) -- ASC, DESC
                        AND has_column_privilege(i.indrelid, k.attnum, 'SELECT')
                        -- Another predicate might run a function of the table's owner.
                        AND (predicate IS NULL OR has_table_privilege(i.indrelid, 'SELECT')
                             AND predicate ~ '^(\w+|"[^"]+") IS (NOT )?NULL$')
                        AND NOT uuidx_internal.on_yugabyte())
                   OVER (PARTITION BY i.indexrelid ORDER BY k.place) AS ordered
        FROM pg_index AS i
        CROSS JOIN pg_get_expr(i.indpred, i.indrelid, true) AS predicate
        CROSS JOIN unnest(i.indkey, i.indclass, i.indcollation, i.indoption)
            WITH ORDINALITY AS k (attnum, class, collation_id, option, place)
        JOIN pg_opclass AS opc ON opc.oid = k.class
        LEFT JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (i.indrelid, k.attnum)
        WHERE i.indisunique AND i.indisvalid AND NOT i.indisexclusion
          AND i.indrelid IN (SELECT relation FROM tables)
          AND i.indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
    ), keys AS (
        SELECT DISTINCT ON (1, 2) indrelid, attnum, indexrelid, indisprimary, predicate,
               array_agg(quote_ident(attname)) FILTER (WHERE ordered) OVER (
                   PARTITION BY indexrelid ORDER BY place
                   ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS key_order
        FROM key_columns
        ORDER BY 1, 2, indisprimary DESC, ordered DESC, place, predicate NULLS FIRST, indexrelid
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
               CASE type.typtype WHEN 'd' THEN (uuidx_internal.audit_base(type.oid, -1)).type
                    ELSE type.oid END AS base_type,
               -- A default names no column, so it prints without the cost of opening its table.
               pg_get_expr(coalesce(def.adbin, type.typdefaultbin), 0) AS default_sql,
               k.indexrelid, k.indisprimary, k.key_order, k.predicate, s.seqrelid
        FROM tables AS t
        JOIN pg_attribute AS a ON a.attrelid = t.relation AND a.attnum > 0 AND NOT a.attisdropped
        JOIN pg_type AS type ON type.oid = a.atttypid
        LEFT JOIN pg_attrdef AS def
            ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum) AND a.attgenerated = ''
        LEFT JOIN keys AS k ON (k.indrelid, k.attnum) = (a.attrelid, a.attnum)
        LEFT JOIN sequences AS s ON (s.relid, s.attnum) = (a.attrelid, a.attnum)
        WHERE k.attnum IS NOT NULL OR a.attinhcount = 0 AND
              (def.oid IS NOT NULL OR s.seqrelid IS NOT NULL OR type.typdefaultbin IS NOT NULL)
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
           coalesce(c.indisprimary, false), c.key_order,
           CASE WHEN c.key_order IS NOT NULL THEN c.predicate END
    FROM columns AS c LEFT JOIN generators AS g ON g.default_sql = c.default_sql
    WHERE has_column_privilege(c.relation, c.attnum, 'SELECT')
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
    -- take an even spread. A table with no key may have foreign partitions, which are not leaves.
    IF c.partitioned THEN
        leaves := ARRAY(SELECT * FROM uuidx_internal.audit_leaves(c.relation) ORDER BY 1);
        IF cardinality(leaves) > 100 OR c.key_index IS NULL THEN
            sources := ARRAY(
                SELECT leaves[n]
                FROM generate_series(cardinality(leaves), 1,
                                     -greatest(cardinality(leaves) / 50, 1)) AS n
                WHERE uuidx_internal.audit_may_read(leaves[n]));
        END IF;
    END IF;

    -- Nulls would fill one end of the index.
    condition := concat_ws(' AND ', condition, c.key_predicate,
        CASE WHEN c.key_order[1] = quote_ident(c.name) THEN c.key_order[1] || ' IS NOT NULL' END);

    FOREACH source IN ARRAY sources LOOP
        -- A policy could make the search for a few rows read them all.
        CONTINUE WHEN row_security_active(source);
        -- ORDER BY prefers an output's name to a column's, and no column is called ctid.
        part := format('ARRAY(SELECT left(%I::text, 40) AS ctid FROM %s %s WHERE %s',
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


\ir audit/foreign_keys.sql
\ir audit/integers.sql
\ir audit/operations.sql
\ir audit/retype.sql
\ir audit/text.sql
\ir audit/uuids.sql
