-- Gapless numbers. See guards.sql for what they share with global uniqueness.

CREATE FUNCTION uuidx_add_gapless(relation regclass, column_name name, per name[] DEFAULT '{}')
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_add_gapless(regclass, name, name[])
    IS 'number the inserted rows 1, 2, 3 without holes, separately for each value of the "per" columns';

CREATE FUNCTION uuidx_drop_gapless(relation regclass, column_name name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_drop_gapless(regclass, name) IS 'remove what uuidx_add_gapless added';

CREATE FUNCTION uuidx_internal.gapless() RETURNS trigger
    AS 'MODULE_PATHNAME', 'uuidx_gapless' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.gapless()
    IS 'proposes the number of a new row, and refuses to change a number or a series';

CREATE FUNCTION uuidx_internal.confirm_number(oid, text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_confirm_number' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.confirm_number(oid, text, "any")
    IS 'in a trigger''s WHEN clause, counts the number of an inserted row; always false';

CREATE FUNCTION uuidx_internal.release_number(oid, text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_release_number' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.release_number(oid, text, "any")
    IS 'in a trigger''s WHEN clause, lets a row take its number to another partition; always false';

