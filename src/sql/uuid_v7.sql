-- Version 7 UUIDs (RFC 9562) and their time, in core's uuid type.

CREATE FUNCTION uuid_v7_at(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_at(timestamptz) IS 'new version 7 UUID for the given time';

CREATE FUNCTION uuid_v7_time(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_time(uuid) IS 'time of the version 7 UUID, or null for another version';

\ir uuid_v7_text.sql

CREATE FUNCTION uuid_v7_min(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_min' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_min(timestamptz) IS 'lowest version 7 UUID of that millisecond';

CREATE FUNCTION uuid_v7_max(t timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_max' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7_max(timestamptz) IS 'highest version 7 UUID of that millisecond';

