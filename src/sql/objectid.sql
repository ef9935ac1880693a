-- The objectid type. Its operators, operator classes and casts from text are made in id_types.sql.

CREATE TYPE objectid;

CREATE FUNCTION uuidx_internal.objectid_in(cstring) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_in(cstring) IS 'I/O';

CREATE FUNCTION uuidx_internal.objectid_out(objectid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'uuidx_objectid_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_out(objectid) IS 'I/O';

CREATE FUNCTION uuidx_internal.objectid_recv(internal) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_recv' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_recv(internal) IS 'I/O';

CREATE FUNCTION uuidx_internal.objectid_send(objectid) RETURNS bytea
    AS 'MODULE_PATHNAME', 'uuidx_objectid_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_send(objectid) IS 'I/O';

CREATE TYPE objectid (
    INPUT = uuidx_internal.objectid_in, OUTPUT = uuidx_internal.objectid_out,
    RECEIVE = uuidx_internal.objectid_recv, SEND = uuidx_internal.objectid_send,
    INTERNALLENGTH = 12, ALIGNMENT = char
);
COMMENT ON TYPE objectid IS 'BSON ObjectId: 12 bytes that start with a time';

CREATE FUNCTION uuidx_internal.objectid_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME', 'uuidx_objectid_sortsupport' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_sortsupport(internal) IS 'sort support';

CREATE FUNCTION uuidx_internal.objectid_distance(internal, internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'uuidx_objectid_distance' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_distance(internal, internal)
    IS 'BRIN multi minmax distance';

CREATE FUNCTION objectid() RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION objectid() IS 'new BSON ObjectId';

CREATE FUNCTION objectid_at(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_at(timestamptz) IS 'new ObjectId for the given time';

CREATE FUNCTION objectid_time(id objectid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_objectid_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_time(objectid) IS 'time of the ObjectId';

CREATE FUNCTION objectid_min(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_min' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_min(timestamptz) IS 'lowest ObjectId of that second';

CREATE FUNCTION objectid_max(t timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_max' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION objectid_max(timestamptz) IS 'highest ObjectId of that second';

CREATE FUNCTION objectid_time(id text) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN objectid_time(id::objectid);
COMMENT ON FUNCTION objectid_time(text) IS 'time of an ObjectId that is kept as text';

