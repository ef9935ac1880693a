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

-- Without a function, so that a column changes between the two types without a rewrite.
CREATE CAST (ulid AS uuid) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON CAST (ulid AS uuid) IS 'the same 128 bits';
CREATE CAST (uuid AS ulid) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (uuid AS ulid) IS 'the same 128 bits';

CREATE FUNCTION ulid() RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION ulid() IS 'new ULID, greater than all made before on this server';

