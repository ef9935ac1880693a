-- A GRANT or REVOKE in this script makes all of the object's present grants count as the
-- extension's own, and pg_dump would leave out those that an administrator made. So this part
-- touches only what has to change.

REVOKE INSERT, UPDATE, DELETE ON uuidx_internal.guards FROM pg_database_owner;

-- Take back what ALTER DEFAULT PRIVILEGES gave on the new view.
DO $$
DECLARE
    grantee pg_catalog.text;
BEGIN
    FOR grantee IN
        SELECT acl.grantee::pg_catalog.regrole::pg_catalog.text
        FROM pg_catalog.pg_default_acl, pg_catalog.aclexplode(defaclacl) AS acl
        WHERE acl.grantee NOT IN (0::pg_catalog.oid, defaclrole)
    LOOP
        EXECUTE 'REVOKE ALL ON uuidx_internal.foreign_keys FROM ' || grantee;
    END LOOP;
END
$$;
REVOKE ALL ON uuidx_internal.foreign_keys FROM PUBLIC;
GRANT SELECT ON uuidx_internal.foreign_keys TO PUBLIC;

-- For the new functions. privileges.sql says why.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA uuidx_internal TO PUBLIC;
