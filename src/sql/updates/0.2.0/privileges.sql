-- A GRANT or REVOKE in this script makes all of the object's present grants count as the
-- extension's own, and pg_dump would leave out those that an administrator made. So this part
-- touches only what has to change.

-- As in privileges.sql.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA uuidx_internal TO PUBLIC;

-- 0.1.0 let the database's owner write its views, and ALTER DEFAULT PRIVILEGES applies to new ones.
DO $$
DECLARE
    view pg_catalog.regclass;
    grantee pg_catalog.text;
BEGIN
    FOR view IN
        SELECT oid FROM pg_catalog.pg_class
        WHERE relnamespace = 'uuidx_internal'::pg_catalog.regnamespace::pg_catalog.oid
          AND relkind = 'v'
    LOOP
        FOR grantee IN
            SELECT acl.grantee::pg_catalog.regrole::pg_catalog.text
            FROM pg_catalog.pg_class, pg_catalog.aclexplode(relacl) AS acl
            WHERE oid = view::pg_catalog.oid AND acl.grantee NOT IN (0::pg_catalog.oid, relowner)
        LOOP
            EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', view, grantee);
        END LOOP;
        EXECUTE pg_catalog.format('REVOKE ALL ON %1$s FROM PUBLIC; GRANT SELECT ON %1$s TO PUBLIC', view);
    END LOOP;
END
$$;
