\ir ../../subscriptions.sql
\ir ../../horizon.sql

-- Sessions that are connected now may go on making ids with the old library.
CREATE FUNCTION uuidx_internal.list_old_sessions() RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_list_old_sessions' LANGUAGE C;
SELECT uuidx_internal.list_old_sessions();
DROP FUNCTION uuidx_internal.list_old_sessions();
