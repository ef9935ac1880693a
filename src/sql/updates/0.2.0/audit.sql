-- Users' views may depend on uuidx_audit(), so that is replaced. Its helpers are made anew.

DROP FUNCTION
    uuidx_internal.audit_base, uuidx_internal.audit_breaks_order, uuidx_internal.audit_claims,
    uuidx_internal.audit_columns, uuidx_internal.audit_foreign_key_indexes,
    uuidx_internal.audit_foreign_key_types, uuidx_internal.audit_foreign_keys,
    uuidx_internal.audit_greatest, uuidx_internal.audit_hotspots, uuidx_internal.audit_id_kinds,
    uuidx_internal.audit_is_pinned, uuidx_internal.audit_is_v7, uuidx_internal.audit_leaves,
    uuidx_internal.audit_may_read, uuidx_internal.audit_narrow_keys, uuidx_internal.audit_node_id,
    uuidx_internal.audit_peek, uuidx_internal.audit_qualify, uuidx_internal.audit_random_keys,
    uuidx_internal.audit_retype, uuidx_internal.audit_rows, uuidx_internal.audit_sample,
    uuidx_internal.audit_tables, uuidx_internal.audit_text_ids, uuidx_internal.audit_versions,
    uuidx_internal.audit_widen;
DROP TYPE uuidx_internal.audit_column, uuidx_internal.audit_finding;

\ir ../../audit.sql
