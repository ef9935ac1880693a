-- Stable, because what is plausible depends on the present time.
CREATE FUNCTION uuidx_inspect(id text)
    RETURNS TABLE (kind text, version integer, "time" timestamptz, node bigint)
    AS 'MODULE_PATHNAME', 'uuidx_inspect' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 2;
COMMENT ON FUNCTION uuidx_inspect(text) IS 'what an id may be, one row for each plausible reading';

