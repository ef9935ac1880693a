-- CockroachDB's functions for ids, with its names and types. The rowid functions are in
-- generators.sql. Functions that PostgreSQL or uuid-ossp already has are not defined again.

CREATE FUNCTION gen_random_ulid() RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION gen_random_ulid() IS 'new ULID, as a uuid';

CREATE FUNCTION ulid_to_uuid(val text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_to_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ulid_to_uuid(text) IS 'the 128 bits of a ULID, as a uuid';

CREATE FUNCTION uuid_to_ulid(val uuid) RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_uuid_to_ulid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid_to_ulid(uuid) IS 'the 128 bits of a uuid, written as a ULID';

CREATE FUNCTION uuid_v4() RETURNS bytea
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v4' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v4() IS 'new random UUID, as 16 bytes';

CREATE FUNCTION experimental_uuid_v4() RETURNS bytea
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v4' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION experimental_uuid_v4() IS 'another name for uuid_v4()';

CREATE FUNCTION to_uuid(val text) RETURNS bytea
    AS 'MODULE_PATHNAME', 'uuidx_to_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION to_uuid(text) IS 'the 16 bytes of a UUID or its URN';

CREATE FUNCTION from_uuid(val bytea) RETURNS text
    AS 'MODULE_PATHNAME', 'uuidx_from_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION from_uuid(bytea) IS '16 bytes, written as a UUID';

CREATE FUNCTION fnv32(VARIADIC text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv32' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv32(text[]) IS '32-bit FNV-1 hash of the arguments';

CREATE FUNCTION fnv32(VARIADIC bytea[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv32' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv32(bytea[]) IS '32-bit FNV-1 hash of the arguments';

CREATE FUNCTION fnv32a(VARIADIC text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv32a' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv32a(text[]) IS '32-bit FNV-1a hash of the arguments';

CREATE FUNCTION fnv32a(VARIADIC bytea[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv32a' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv32a(bytea[]) IS '32-bit FNV-1a hash of the arguments';

CREATE FUNCTION fnv64(VARIADIC text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv64' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv64(text[]) IS '64-bit FNV-1 hash of the arguments';

CREATE FUNCTION fnv64(VARIADIC bytea[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv64' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv64(bytea[]) IS '64-bit FNV-1 hash of the arguments';

CREATE FUNCTION fnv64a(VARIADIC text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv64a' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv64a(text[]) IS '64-bit FNV-1a hash of the arguments';

CREATE FUNCTION fnv64a(VARIADIC bytea[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_fnv64a' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fnv64a(bytea[]) IS '64-bit FNV-1a hash of the arguments';

CREATE FUNCTION uuidx_internal.uuid_smaller(uuid, uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_smaller' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.uuid_smaller(uuid, uuid) IS 'smaller of two';

CREATE AGGREGATE min(uuid) (
    SFUNC = uuidx_internal.uuid_smaller, COMBINEFUNC = uuidx_internal.uuid_smaller, STYPE = uuid,
    SORTOP = OPERATOR(pg_catalog.<), PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(uuid) IS 'minimum value of all uuid input values';

CREATE FUNCTION uuidx_internal.uuid_larger(uuid, uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_larger' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.uuid_larger(uuid, uuid) IS 'larger of two';

CREATE AGGREGATE max(uuid) (
    SFUNC = uuidx_internal.uuid_larger, COMBINEFUNC = uuidx_internal.uuid_larger, STYPE = uuid,
    SORTOP = OPERATOR(pg_catalog.>), PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(uuid) IS 'maximum value of all uuid input values';

