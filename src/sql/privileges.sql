-- Anyone may read the extension's own tables and sequences, or their dumps would fail. Only the
-- database's owner may write them, as a restore does.

-- ALTER DEFAULT PRIVILEGES applies to what this script creates too. Take back what it gave.
DO $$
DECLARE
    grantee pg_catalog.text;
BEGIN
    FOR grantee IN
        VALUES ('PUBLIC'), ('pg_database_owner')
        UNION
        SELECT acl.grantee::pg_catalog.regrole::pg_catalog.text
        FROM pg_catalog.pg_default_acl, pg_catalog.aclexplode(defaclacl) AS acl
        WHERE acl.grantee NOT IN (0::pg_catalog.oid, defaclrole)
    LOOP
        EXECUTE 'REVOKE ALL ON SCHEMA uuidx_internal FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL TABLES IN SCHEMA uuidx_internal FROM ' || grantee;
        EXECUTE 'REVOKE ALL ON ALL SEQUENCES IN SCHEMA uuidx_internal FROM ' || grantee;
        CONTINUE WHEN grantee = 'pg_database_owner';
        EXECUTE 'REVOKE ALL ON FUNCTION snowflake_lease_node(text, interval),
                                        snowflake_release_node(text) FROM ' || grantee;
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA uuidx_internal TO PUBLIC;
-- Operators, triggers and our own functions call these as whoever the user is.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA uuidx_internal TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA uuidx_internal TO PUBLIC;
GRANT SELECT ON ALL SEQUENCES IN SCHEMA uuidx_internal TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON uuidx_internal.node_lease TO pg_database_owner;
GRANT UPDATE ON uuidx_internal.mark TO pg_database_owner;
