-- What an administrator does with the generators.

CREATE FUNCTION uuidx_status()
    RETURNS TABLE (generator text, node integer, node_source text, ahead interval, mark timestamptz)
    AS 'MODULE_PATHNAME', 'uuidx_status' LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 4;
COMMENT ON FUNCTION uuidx_status() IS
    'each generator''s node number, where that came from, and its lead over the clock';

CREATE FUNCTION uuidx_advance(t timestamptz) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_advance' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION uuidx_advance(timestamptz) IS
    'make all further snowflakes and rowids of this database later than the given time';
