-- Anyone may read the extension's own tables and sequences, or their dumps would fail. Only the
-- database's owner may write them, as a restore does. test/server/test_rights.py lists all rights.

\ir default_privileges.sql
SELECT uuidx_internal.revoke_defaults('SCHEMA uuidx_internal'),
    uuidx_internal.revoke_defaults('ALL TABLES IN SCHEMA uuidx_internal'),
    uuidx_internal.revoke_defaults('ALL SEQUENCES IN SCHEMA uuidx_internal'),
    uuidx_internal.revoke_defaults('FUNCTION snowflake_lease_node(text, interval)'),
    uuidx_internal.revoke_defaults('FUNCTION snowflake_release_node(text)');
DROP FUNCTION uuidx_internal.revoke_defaults;

GRANT USAGE ON SCHEMA uuidx_internal TO PUBLIC;
GRANT SELECT ON uuidx_internal.mark, uuidx_internal.node_lease, uuidx_internal.guards,
    uuidx_internal.foreign_keys TO PUBLIC;
GRANT UPDATE ON uuidx_internal.mark TO pg_database_owner;
GRANT INSERT, UPDATE, DELETE ON uuidx_internal.node_lease TO pg_database_owner;

-- Operators, triggers and our own functions call these as whoever the user is. This gives no more
-- than PostgreSQL does by default: it only undoes an ALTER DEFAULT PRIVILEGES that took it away.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA uuidx_internal TO PUBLIC;
