-- Text as an objectid: by assignment, and in a comparison. id_types.sql says why the type is there.

CREATE TYPE uuidx_internal.objectid_text;

CREATE FUNCTION uuidx_internal.objectid_text_in(cstring) RETURNS uuidx_internal.objectid_text
    AS 'MODULE_PATHNAME', 'uuidx_objectid_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_text_in(cstring) IS 'I/O';

CREATE FUNCTION uuidx_internal.objectid_text_out(uuidx_internal.objectid_text) RETURNS cstring
    AS 'MODULE_PATHNAME', 'uuidx_objectid_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_text_out(uuidx_internal.objectid_text) IS 'I/O';

CREATE TYPE uuidx_internal.objectid_text (
    INPUT = uuidx_internal.objectid_text_in, OUTPUT = uuidx_internal.objectid_text_out,
    LIKE = objectid
);
COMMENT ON TYPE uuidx_internal.objectid_text
    IS 'text that is being compared with a value of type objectid';

CREATE CAST (text AS objectid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (text AS objectid) IS 'parses the text';
CREATE CAST (varchar AS objectid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (varchar AS objectid) IS 'parses the text';
CREATE CAST (bpchar AS objectid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (bpchar AS objectid) IS 'parses the text';

CREATE CAST (text AS uuidx_internal.objectid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (text AS uuidx_internal.objectid_text) IS 'parses the text';
CREATE CAST (varchar AS uuidx_internal.objectid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (varchar AS uuidx_internal.objectid_text) IS 'parses the text';
CREATE CAST (bpchar AS uuidx_internal.objectid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (bpchar AS uuidx_internal.objectid_text) IS 'parses the text';
