CREATE FUNCTION uuidx_add_gapless(relation regclass, column_name name, per name[] DEFAULT '{}',
    once name DEFAULT NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_add_gapless' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION uuidx_add_gapless(regclass, name, name[], name)
    IS 'number the rows 1, 2, 3 without holes, for each value of the "per" columns, once a row is issued';

-- The functions that the WHEN clauses of a guard's triggers call. Users' dumps name them.

CREATE FUNCTION uuidx_internal.count_number(oid, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_count_number' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.count_number(oid, "any")
    IS 'in a trigger''s WHEN clause, counts the number of a written row; true if another row may have it';

CREATE FUNCTION uuidx_internal.note_deleted_number(oid, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_note_deleted_number' LANGUAGE C;
COMMENT ON FUNCTION uuidx_internal.note_deleted_number(oid, "any")
    IS 'in a trigger''s WHEN clause, lets a row take its number to another partition; always false';

COMMENT ON FUNCTION uuidx_internal.gapless()
    IS 'proposes a row''s number, and refuses to change or repeat one';
COMMENT ON FUNCTION uuidx_internal.confirm_number(oid, text, "any")
    IS 'named by the triggers in a dump of 0.1.0; always false';
COMMENT ON FUNCTION uuidx_internal.release_number(oid, text, "any")
    IS 'named by the triggers in a dump of 0.1.0; always false';
