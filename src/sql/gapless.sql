-- Gapless numbers. See guards.sql for what they share with global uniqueness.

CREATE FUNCTION uuidx_drop_gapless(relation regclass, column_name name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_drop_gapless(regclass, name) IS 'remove what uuidx_add_gapless added';

-- gapless/add.sql has the comments on these three.
CREATE FUNCTION uuidx_internal.gapless() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_gapless' LANGUAGE C;
CREATE FUNCTION uuidx_internal.confirm_number(oid, text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_confirm_number' LANGUAGE C;
CREATE FUNCTION uuidx_internal.release_number(oid, text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_release_number' LANGUAGE C;

\ir gapless/add.sql
\ir gapless/gaps.sql
