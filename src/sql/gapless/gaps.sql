CREATE FUNCTION uuidx_gaps(relation regclass, column_name name)
    RETURNS TABLE (series jsonb, first bigint, last bigint)
    AS 'MODULE_PATHNAME', 'uuidx_gaps' LANGUAGE C;
COMMENT ON FUNCTION uuidx_gaps(regclass, name)
    IS 'each run of gapless numbers that were given and that no row has';
