-- Each guard gets today's triggers, and each registry is filled anew. A guard that had lost a trigger
-- is left for its owner to rebuild: its table may hold duplicates.
DO $$
BEGIN
    PERFORM uuidx_internal.rebuild_guard(relation, label) FROM uuidx_internal.guards
    WHERE state OPERATOR(pg_catalog.=) 'outdated';
END
$$;
