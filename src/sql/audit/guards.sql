-- The findings about guards, which keep global uniqueness and gapless numbers.

CREATE FUNCTION uuidx_internal.audit_guards()
    RETURNS SETOF uuidx_internal.audit_finding LANGUAGE sql STABLE
AS $$
    WITH guards AS MATERIALIZED (
        SELECT * FROM uuidx_internal.guards
        WHERE relation IN (SELECT relation FROM uuidx_internal.audit_tables())
          AND has_any_column_privilege(relation, 'SELECT')
    ), registries AS MATERIALIZED (
        SELECT *, uuidx_internal.audit_rows(ledger) AS claims,
               uuidx_internal.audit_rows(relation) AS live
        FROM guards WHERE kind = 'global_unique' AND state = 'whole'
    )
    SELECT relation, column_name,
           CASE state WHEN 'disabled' THEN 'disabled_guard' ELSE 'damaged_guard' END,
           format('The guard %s is not keeping its promise. %s', label, problem), fix
    FROM guards WHERE state <> 'whole'
    UNION ALL
    SELECT relation, column_name, 'stale_claims',
           format('The registry %s holds about %s claims for about %s rows.', ledger, claims, live),
           format('SELECT * FROM %s(%s)', uuidx_internal.qualify('uuidx_verify_global_unique'),
                  coalesce(quote_literal(index), format('%L, %L', relation, column_name)))
    FROM registries WHERE claims >= 2 * live + 100
$$;
COMMENT ON FUNCTION uuidx_internal.audit_guards() IS
    'the findings disabled_guard, damaged_guard and stale_claims';
