DROP EVENT TRIGGER IF EXISTS uuidx_before_ddl;
DROP EVENT TRIGGER IF EXISTS uuidx_after_ddl;
DROP FUNCTION uuidx_internal.watch_ddl();

\ir ../../guards/upkeep.sql
\ir ../../global_unique/keys.sql

DROP VIEW uuidx_internal.trigger_functions;
DROP FUNCTION uuidx_internal.guarded_column(pg_node_tree), uuidx_internal.ledger_of(oid, bytea),
    uuidx_internal.link_ledger(oid), uuidx_internal.tend_guards(oid, pg_ddl_command);

ALTER FUNCTION uuidx_fetch(anyelement, name, anycompatible) RESET debug_print_plan;
COMMENT ON FUNCTION uuidx_internal.note_id(oid, text, "any")
    IS 'named by the triggers in dumps of uuidx 0.1.0, which are replaced as they are restored';
