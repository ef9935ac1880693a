-- Anyone may read the extension's own tables and sequences, or their dumps would fail. Only the
-- database's owner may write them, as a restore does. test/server/test_rights.py lists all rights.

-- ALTER DEFAULT PRIVILEGES applies to what this script creates too. Take back what it gave.
DO $$
DECLARE
    grantee pg_catalog.text;
BEGIN
    FOR grantee IN
        SELECT 'PUBLIC'
        UNION
        SELECT acl.grantee::pg_catalog.regrole::pg_catalog.text
        FROM pg_catalog.pg_default_acl, pg_catalog.aclexplode(defaclacl) AS acl
        WHERE acl.grantee NOT IN (0::pg_catalog.oid, defaclrole)
    LOOP
        EXECUTE 'REVOKE ALL ON SCHEMA uuidx_internal FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL TABLES IN SCHEMA uuidx_internal FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL SEQUENCES IN SCHEMA uuidx_internal FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON FUNCTION snowflake_lease_node(text, interval),
                                        snowflake_release_node(text) FROM ' || grantee;
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA uuidx_internal TO PUBLIC;
GRANT SELECT ON uuidx_internal.mark, uuidx_internal.node_lease, uuidx_internal.guards,
    uuidx_internal.foreign_keys TO PUBLIC;
GRANT UPDATE ON uuidx_internal.mark TO pg_database_owner;
GRANT INSERT, UPDATE, DELETE ON uuidx_internal.node_lease TO pg_database_owner;

-- Operators, triggers and our own functions call these as whoever the user is. This gives no more
-- than PostgreSQL does by default: it only undoes an ALTER DEFAULT PRIVILEGES that took it away.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA uuidx_internal TO PUBLIC;
