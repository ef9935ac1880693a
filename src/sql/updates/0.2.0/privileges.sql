-- A GRANT or REVOKE in this script makes all of the object's present grants count as the
-- extension's own, and pg_dump would leave out those that an administrator made. So this part
-- touches only what has to change.

REVOKE INSERT, UPDATE, DELETE ON uuidx_internal.guards FROM pg_database_owner;

\ir ../../default_privileges.sql
SELECT uuidx_internal.revoke_defaults('uuidx_internal.foreign_keys');
DROP FUNCTION uuidx_internal.revoke_defaults;
GRANT SELECT ON uuidx_internal.foreign_keys TO PUBLIC;

-- For the new functions. ../../privileges.sql says why.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA uuidx_internal TO PUBLIC;
