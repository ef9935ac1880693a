-- Text as a ulid: by assignment, and in a comparison. id_types.sql says why the type is there.

CREATE TYPE uuidx_internal.ulid_text;

CREATE FUNCTION uuidx_internal.ulid_text_in(cstring) RETURNS uuidx_internal.ulid_text
    AS 'MODULE_PATHNAME', 'uuidx_ulid_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_text_in(cstring) IS 'I/O';

CREATE FUNCTION uuidx_internal.ulid_text_out(uuidx_internal.ulid_text) RETURNS cstring
    AS 'MODULE_PATHNAME', 'uuidx_ulid_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_text_out(uuidx_internal.ulid_text) IS 'I/O';

CREATE TYPE uuidx_internal.ulid_text (
    INPUT = uuidx_internal.ulid_text_in, OUTPUT = uuidx_internal.ulid_text_out,
    LIKE = ulid
);
COMMENT ON TYPE uuidx_internal.ulid_text IS 'text that is being compared with a value of type ulid';

CREATE CAST (text AS ulid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (text AS ulid) IS 'parses the text';
CREATE CAST (varchar AS ulid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (varchar AS ulid) IS 'parses the text';
CREATE CAST (bpchar AS ulid) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (bpchar AS ulid) IS 'parses the text';

CREATE CAST (text AS uuidx_internal.ulid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (text AS uuidx_internal.ulid_text) IS 'parses the text';
CREATE CAST (varchar AS uuidx_internal.ulid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (varchar AS uuidx_internal.ulid_text) IS 'parses the text';
CREATE CAST (bpchar AS uuidx_internal.ulid_text) WITH INOUT AS IMPLICIT;
COMMENT ON CAST (bpchar AS uuidx_internal.ulid_text) IS 'parses the text';
