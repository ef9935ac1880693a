-- The ulid type. Its operators, operator classes and casts from text are made in id_types.sql.

CREATE TYPE ulid;

CREATE FUNCTION uuidx_internal.ulid_in(cstring) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_in(cstring) IS 'I/O';

CREATE FUNCTION uuidx_internal.ulid_out(ulid) RETURNS cstring
    AS 'MODULE_PATHNAME', 'uuidx_ulid_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_out(ulid) IS 'I/O';

CREATE FUNCTION uuidx_internal.ulid_recv(internal) RETURNS ulid
    AS 'uuid_recv' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_recv(internal) IS 'I/O';

CREATE FUNCTION uuidx_internal.ulid_send(ulid) RETURNS bytea
    AS 'uuid_send' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_send(ulid) IS 'I/O';

CREATE TYPE ulid (
    INPUT = uuidx_internal.ulid_in, OUTPUT = uuidx_internal.ulid_out,
    RECEIVE = uuidx_internal.ulid_recv, SEND = uuidx_internal.ulid_send,
    LIKE = uuid
);
COMMENT ON TYPE ulid IS 'ULID: 16 bytes that start with a time, written as 26 characters';

-- These casts have no function, so ALTER TABLE can change a column between ulid and uuid without
-- rewriting the table.
CREATE CAST (ulid AS uuid) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON CAST (ulid AS uuid) IS 'the same 128 bits';
CREATE CAST (uuid AS ulid) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (uuid AS ulid) IS 'the same 128 bits';

CREATE FUNCTION ulid() RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION ulid() IS 'new ULID, greater than all made before on this server';

CREATE FUNCTION ulid_at(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_at(timestamptz) IS 'new ULID for the given time';

CREATE FUNCTION ulid_time(id ulid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_time(ulid) IS 'time of the ULID';

CREATE FUNCTION ulid_min(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_min' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_min(timestamptz) IS 'lowest ULID of that millisecond';

CREATE FUNCTION ulid_max(t timestamptz) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_max' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_max(timestamptz) IS 'highest ULID of that millisecond';

-- A ULID may be kept in a uuid or text column. Neither type is cast to ulid implicitly, so each
-- needs its own overload.
CREATE FUNCTION ulid_time(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_time(uuid) IS 'time of a ULID that is kept as a uuid';

CREATE FUNCTION ulid_time(id text) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN ulid_time(id::ulid);
COMMENT ON FUNCTION ulid_time(text) IS 'time of a ULID that is kept as text';

