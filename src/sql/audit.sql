-- uuidx_audit(). The first three files that it includes are helpers. Each of the others has the
-- findings of one topic, where a "finding" is one kind of row that the audit returns.
--
-- All of it runs with the caller's rights, and is STABLE, so it cannot write. It runs no query on a
-- user's table with those rights: see audit/samples.sql. The helpers rely on the search_path that
-- uuidx_audit() sets. Under that path, names print with their schemas, which a fix needs.

CREATE TYPE uuidx_internal.audit_finding AS (
    relation regclass, column_name name, finding text, detail text, fix text
);
COMMENT ON TYPE uuidx_internal.audit_finding IS 'a row of uuidx_audit()';

\ir audit/samples.sql
\ir audit/columns.sql
\ir audit/type_changes.sql
\ir audit/foreign_keys.sql
\ir audit/guards.sql
\ir audit/integers.sql
\ir audit/operations.sql
\ir audit/partitions.sql
\ir audit/text.sql
\ir audit/uuids.sql

CREATE OR REPLACE FUNCTION uuidx_audit()
    RETURNS TABLE (relation regclass, column_name name, finding text, detail text, fix text)
    LANGUAGE plpgsql STABLE
    SET search_path = pg_catalog, pg_temp
    -- After much DDL the catalogs' statistics say "one row", and joins would take quadratic time.
    SET enable_nestloop = off
    SET plan_cache_mode = force_generic_plan
    SET jit = off
    -- Generators and sequences are recognized in the text of a default.
    SET quote_all_identifiers = off
AS $$
DECLARE
    columns constant uuidx_internal.audit_column[] :=
        ARRAY(SELECT c FROM uuidx_internal.audit_columns() AS c);
BEGIN
    RETURN QUERY
    SELECT * FROM (
        SELECT * FROM uuidx_internal.audit_random_keys(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_versions(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_text_ids(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_integer_keys(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_foreign_key_indexes()
        UNION ALL SELECT * FROM uuidx_internal.audit_foreign_key_states()
        UNION ALL SELECT * FROM uuidx_internal.audit_foreign_key_types()
        UNION ALL SELECT * FROM uuidx_internal.audit_partitions(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_guards()
        UNION ALL SELECT * FROM uuidx_internal.audit_keys()
        UNION ALL SELECT * FROM uuidx_internal.audit_node_id(columns)
        UNION ALL SELECT * FROM uuidx_internal.audit_hotspots(columns)
    ) AS f
    ORDER BY f.relation::text COLLATE "C", f.column_name, f.finding COLLATE "C";
END
$$;
COMMENT ON FUNCTION uuidx_audit() IS 'faults in the keys of the tables that the caller may read';
