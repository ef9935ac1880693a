-- The comparisons of ulid and its relatives, pair by pair, and min and max. See id_types.sql.

-- ulid with ulid

CREATE FUNCTION uuidx_internal.ulid_lt(ulid, ulid) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(ulid, ulid) IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (ulid, ulid) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(ulid, ulid) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(ulid, ulid) IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (ulid, ulid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(ulid, ulid) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(ulid, ulid) IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (ulid, ulid) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(ulid, ulid) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(ulid, ulid) IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (ulid, ulid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(ulid, ulid) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(ulid, ulid) IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (ulid, ulid) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(ulid, ulid) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(ulid, ulid) IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = ulid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (ulid, ulid) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(ulid, ulid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(ulid, ulid) IS 'less-equal-greater';

-- ulid with ulid_text

CREATE FUNCTION uuidx_internal.ulid_lt(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(ulid, uuidx_internal.ulid_text)
    IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (ulid, uuidx_internal.ulid_text) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(ulid, uuidx_internal.ulid_text)
    IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (ulid, uuidx_internal.ulid_text) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(ulid, uuidx_internal.ulid_text)
    IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (ulid, uuidx_internal.ulid_text) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(ulid, uuidx_internal.ulid_text)
    IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (ulid, uuidx_internal.ulid_text) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(ulid, uuidx_internal.ulid_text)
    IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (ulid, uuidx_internal.ulid_text) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(ulid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(ulid, uuidx_internal.ulid_text)
    IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = ulid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (ulid, uuidx_internal.ulid_text) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(ulid, uuidx_internal.ulid_text) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(ulid, uuidx_internal.ulid_text) IS 'less-equal-greater';

-- ulid with uuid

CREATE FUNCTION uuidx_internal.ulid_lt(ulid, uuid) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(ulid, uuid) IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (ulid, uuid) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(ulid, uuid) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(ulid, uuid) IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (ulid, uuid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(ulid, uuid) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(ulid, uuid) IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (ulid, uuid) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(ulid, uuid) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(ulid, uuid) IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (ulid, uuid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(ulid, uuid) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(ulid, uuid) IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (ulid, uuid) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(ulid, uuid) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(ulid, uuid) IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = ulid, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (ulid, uuid) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(ulid, uuid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(ulid, uuid) IS 'less-equal-greater';

-- ulid_text with ulid

CREATE FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, ulid)
    IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (uuidx_internal.ulid_text, ulid) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, ulid)
    IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (uuidx_internal.ulid_text, ulid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, ulid)
    IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (uuidx_internal.ulid_text, ulid) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, ulid)
    IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (uuidx_internal.ulid_text, ulid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, ulid)
    IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (uuidx_internal.ulid_text, ulid) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, ulid) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, ulid)
    IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (uuidx_internal.ulid_text, ulid) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, ulid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, ulid) IS 'less-equal-greater';

-- ulid_text with ulid_text

CREATE FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuidx_internal.ulid_text,
    FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuidx_internal.ulid_text)
    IS 'less-equal-greater';

-- ulid_text with uuid

CREATE FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(uuidx_internal.ulid_text, uuid)
    IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (uuidx_internal.ulid_text, uuid) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(uuidx_internal.ulid_text, uuid)
    IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (uuidx_internal.ulid_text, uuid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(uuidx_internal.ulid_text, uuid)
    IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (uuidx_internal.ulid_text, uuid) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(uuidx_internal.ulid_text, uuid)
    IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (uuidx_internal.ulid_text, uuid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(uuidx_internal.ulid_text, uuid)
    IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (uuidx_internal.ulid_text, uuid) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, uuid) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(uuidx_internal.ulid_text, uuid)
    IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = uuidx_internal.ulid_text, RIGHTARG = uuid, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (uuidx_internal.ulid_text, uuid) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuidx_internal.ulid_text, uuid) IS 'less-equal-greater';

-- uuid with ulid

CREATE FUNCTION uuidx_internal.ulid_lt(uuid, ulid) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(uuid, ulid) IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (uuid, ulid) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(uuid, ulid) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(uuid, ulid) IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (uuid, ulid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(uuid, ulid) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(uuid, ulid) IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (uuid, ulid) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(uuid, ulid) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(uuid, ulid) IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (uuid, ulid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(uuid, ulid) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(uuid, ulid) IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (uuid, ulid) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(uuid, ulid) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(uuid, ulid) IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = uuid, RIGHTARG = ulid, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (uuid, ulid) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(uuid, ulid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuid, ulid) IS 'less-equal-greater';

-- uuid with ulid_text

CREATE FUNCTION uuidx_internal.ulid_lt(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_lt(uuid, uuidx_internal.ulid_text)
    IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (uuid, uuidx_internal.ulid_text) IS 'less than';

CREATE FUNCTION uuidx_internal.ulid_le(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_le(uuid, uuidx_internal.ulid_text)
    IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (uuid, uuidx_internal.ulid_text) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.ulid_eq(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_eq' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_eq(uuid, uuidx_internal.ulid_text)
    IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (uuid, uuidx_internal.ulid_text) IS 'equal';

CREATE FUNCTION uuidx_internal.ulid_ge(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ge(uuid, uuidx_internal.ulid_text)
    IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (uuid, uuidx_internal.ulid_text) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.ulid_gt(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_gt(uuid, uuidx_internal.ulid_text)
    IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (uuid, uuidx_internal.ulid_text) IS 'greater than';

CREATE FUNCTION uuidx_internal.ulid_ne(uuid, uuidx_internal.ulid_text) RETURNS boolean
    AS 'uuid_ne' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_ne(uuid, uuidx_internal.ulid_text)
    IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = uuid, RIGHTARG = uuidx_internal.ulid_text, FUNCTION = uuidx_internal.ulid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (uuid, uuidx_internal.ulid_text) IS 'not equal';

CREATE FUNCTION uuidx_internal.ulid_cmp(uuid, uuidx_internal.ulid_text) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuid, uuidx_internal.ulid_text) IS 'less-equal-greater';

-- uuid with uuid: the operators are PostgreSQL's own

CREATE FUNCTION uuidx_internal.ulid_cmp(uuid, uuid) RETURNS integer
    AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_cmp(uuid, uuid) IS 'less-equal-greater';

-- min and max

CREATE FUNCTION uuidx_internal.ulid_smaller(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_smaller' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_smaller(ulid, ulid) IS 'smaller of two';

CREATE AGGREGATE min(ulid) (
    SFUNC = uuidx_internal.ulid_smaller, COMBINEFUNC = uuidx_internal.ulid_smaller,
    STYPE = ulid, SORTOP = OPERATOR(pg_catalog.<), PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(ulid) IS 'minimum value of all ulid input values';

CREATE FUNCTION uuidx_internal.ulid_larger(ulid, ulid) RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_ulid_larger' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.ulid_larger(ulid, ulid) IS 'larger of two';

CREATE AGGREGATE max(ulid) (
    SFUNC = uuidx_internal.ulid_larger, COMBINEFUNC = uuidx_internal.ulid_larger,
    STYPE = ulid, SORTOP = OPERATOR(pg_catalog.>), PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(ulid) IS 'maximum value of all ulid input values';
