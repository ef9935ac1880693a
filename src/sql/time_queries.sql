-- The operators <, <=, >= and > between an id and a timestamptz, either way round.
--
-- The planner turns each into a comparison of two ids: see src/pg/planner/pass.cpp.

CREATE FUNCTION uuidx_internal.time_operator_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_time_operator_support' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.time_operator_support(internal) IS
    'planner support for the time operators';

-- The C symbol keeps the name that it has in 0.1.0's library, because a session that loaded that
-- library keeps it through the update. There it does nothing for functions that it does not know.
CREATE FUNCTION uuidx_internal.planner_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_time_guard_support' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION uuidx_internal.is_v7(uuid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_is_v7' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.planner_support;
COMMENT ON FUNCTION uuidx_internal.is_v7(uuid) IS 'whether the UUID is of version 7';

-- uuid

CREATE FUNCTION uuidx_internal.uuid_bound(timestamptz, integer) RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_bound' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.uuid_bound(timestamptz, integer) IS
    'inclusive bound on the ids that compare with a time by a B-tree strategy, or null';

CREATE FUNCTION uuidx_internal.time_lt(uuid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_uuid_time_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_lt(uuid, timestamptz) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = uuid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (uuid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(timestamptz, uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 < $1;
COMMENT ON FUNCTION uuidx_internal.time_gt(timestamptz, uuid) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = timestamptz, RIGHTARG = uuid, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (timestamptz, uuid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(uuid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_uuid_time_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_le(uuid, timestamptz) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = uuid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (uuid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(timestamptz, uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 <= $1;
COMMENT ON FUNCTION uuidx_internal.time_ge(timestamptz, uuid) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = timestamptz, RIGHTARG = uuid, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (timestamptz, uuid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(uuid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_uuid_time_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_ge(uuid, timestamptz) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = uuid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (uuid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(timestamptz, uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 >= $1;
COMMENT ON FUNCTION uuidx_internal.time_le(timestamptz, uuid) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = timestamptz, RIGHTARG = uuid, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (timestamptz, uuid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(uuid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_uuid_time_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_gt(uuid, timestamptz) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = uuid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (uuid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_lt(timestamptz, uuid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 > $1;
COMMENT ON FUNCTION uuidx_internal.time_lt(timestamptz, uuid) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = timestamptz, RIGHTARG = uuid, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (timestamptz, uuid) IS
    'compares the time of an id with a time, at the resolution of the id';

-- ulid

CREATE FUNCTION uuidx_internal.ulid_bound(timestamptz, integer) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_bound' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_bound(timestamptz, integer) IS
    'inclusive bound on the ids that compare with a time by a B-tree strategy, or null';

CREATE FUNCTION uuidx_internal.time_lt(ulid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_lt(ulid, timestamptz) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = ulid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (ulid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(timestamptz, ulid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 < $1;
COMMENT ON FUNCTION uuidx_internal.time_gt(timestamptz, ulid) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = timestamptz, RIGHTARG = ulid, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (timestamptz, ulid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(ulid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_le(ulid, timestamptz) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = ulid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (ulid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(timestamptz, ulid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 <= $1;
COMMENT ON FUNCTION uuidx_internal.time_ge(timestamptz, ulid) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = timestamptz, RIGHTARG = ulid, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (timestamptz, ulid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(ulid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_ge(ulid, timestamptz) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = ulid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (ulid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(timestamptz, ulid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 >= $1;
COMMENT ON FUNCTION uuidx_internal.time_le(timestamptz, ulid) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = timestamptz, RIGHTARG = ulid, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (timestamptz, ulid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(ulid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_ulid_time_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_gt(ulid, timestamptz) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = ulid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (ulid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_lt(timestamptz, ulid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 > $1;
COMMENT ON FUNCTION uuidx_internal.time_lt(timestamptz, ulid) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = timestamptz, RIGHTARG = ulid, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (timestamptz, ulid) IS
    'compares the time of an id with a time, at the resolution of the id';

-- objectid

CREATE FUNCTION uuidx_internal.objectid_bound(timestamptz, integer) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_bound' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_bound(timestamptz, integer) IS
    'inclusive bound on the ids that compare with a time by a B-tree strategy, or null';

CREATE FUNCTION uuidx_internal.time_lt(objectid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_time_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_lt(objectid, timestamptz) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = objectid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (objectid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(timestamptz, objectid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 < $1;
COMMENT ON FUNCTION uuidx_internal.time_gt(timestamptz, objectid) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = timestamptz, RIGHTARG = objectid, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (timestamptz, objectid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(objectid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_time_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_le(objectid, timestamptz) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = objectid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (objectid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(timestamptz, objectid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 <= $1;
COMMENT ON FUNCTION uuidx_internal.time_ge(timestamptz, objectid) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = timestamptz, RIGHTARG = objectid, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (timestamptz, objectid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_ge(objectid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_time_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_ge(objectid, timestamptz) IS
    'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = objectid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (objectid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_le(timestamptz, objectid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 >= $1;
COMMENT ON FUNCTION uuidx_internal.time_le(timestamptz, objectid) IS
    'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = timestamptz, RIGHTARG = objectid, FUNCTION = uuidx_internal.time_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (timestamptz, objectid) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_gt(objectid, timestamptz) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_time_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    SUPPORT uuidx_internal.time_operator_support;
COMMENT ON FUNCTION uuidx_internal.time_gt(objectid, timestamptz) IS
    'implementation of > operator';
CREATE OPERATOR > (LEFTARG = objectid, RIGHTARG = timestamptz, FUNCTION = uuidx_internal.time_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (objectid, timestamptz) IS
    'compares the time of an id with a time, at the resolution of the id';

CREATE FUNCTION uuidx_internal.time_lt(timestamptz, objectid) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE RETURN $2 > $1;
COMMENT ON FUNCTION uuidx_internal.time_lt(timestamptz, objectid) IS
    'implementation of < operator';
CREATE OPERATOR < (LEFTARG = timestamptz, RIGHTARG = objectid, FUNCTION = uuidx_internal.time_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (timestamptz, objectid) IS
    'compares the time of an id with a time, at the resolution of the id';

\ir planner.sql
