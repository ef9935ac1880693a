-- ALTER DEFAULT PRIVILEGES applies to what the install and update scripts create too. They take back
-- what it gave with this function, and then drop the function.

CREATE FUNCTION uuidx_internal.revoke_defaults(objects pg_catalog.text) RETURNS pg_catalog.void
    LANGUAGE plpgsql
AS $$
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
        EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', objects, grantee);
    END LOOP;
END
$$;
