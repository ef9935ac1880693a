-- The comparisons of objectid and its relatives, pair by pair, and min and max. See id_types.sql.

-- objectid with objectid

CREATE FUNCTION uuidx_internal.objectid_lt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_lt(objectid, objectid)
    IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (objectid, objectid) IS 'less than';

CREATE FUNCTION uuidx_internal.objectid_le(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_le(objectid, objectid)
    IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (objectid, objectid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.objectid_eq(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_eq' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_eq(objectid, objectid)
    IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (objectid, objectid) IS 'equal';

CREATE FUNCTION uuidx_internal.objectid_ge(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ge(objectid, objectid)
    IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (objectid, objectid) IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.objectid_gt(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_gt(objectid, objectid)
    IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (objectid, objectid) IS 'greater than';

CREATE FUNCTION uuidx_internal.objectid_ne(objectid, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ne' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ne(objectid, objectid)
    IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = objectid, RIGHTARG = objectid, FUNCTION = uuidx_internal.objectid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (objectid, objectid) IS 'not equal';

CREATE FUNCTION uuidx_internal.objectid_cmp(objectid, objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_cmp' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_cmp(objectid, objectid) IS 'less-equal-greater';

-- objectid with objectid_text

CREATE FUNCTION uuidx_internal.objectid_lt(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_lt(objectid, uuidx_internal.objectid_text)
    IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (objectid, uuidx_internal.objectid_text) IS 'less than';

CREATE FUNCTION uuidx_internal.objectid_le(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_le(objectid, uuidx_internal.objectid_text)
    IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (objectid, uuidx_internal.objectid_text) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.objectid_eq(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_eq' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_eq(objectid, uuidx_internal.objectid_text)
    IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (objectid, uuidx_internal.objectid_text) IS 'equal';

CREATE FUNCTION uuidx_internal.objectid_ge(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ge(objectid, uuidx_internal.objectid_text)
    IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (objectid, uuidx_internal.objectid_text)
    IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.objectid_gt(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_gt(objectid, uuidx_internal.objectid_text)
    IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (objectid, uuidx_internal.objectid_text) IS 'greater than';

CREATE FUNCTION uuidx_internal.objectid_ne(objectid, uuidx_internal.objectid_text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ne' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ne(objectid, uuidx_internal.objectid_text)
    IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = objectid, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (objectid, uuidx_internal.objectid_text) IS 'not equal';

CREATE FUNCTION uuidx_internal.objectid_cmp(objectid, uuidx_internal.objectid_text) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_cmp' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_cmp(objectid, uuidx_internal.objectid_text)
    IS 'less-equal-greater';

-- objectid_text with objectid

CREATE FUNCTION uuidx_internal.objectid_lt(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_lt(uuidx_internal.objectid_text, objectid)
    IS 'implementation of < operator';
CREATE OPERATOR pg_catalog.< (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_lt,
    COMMUTATOR = OPERATOR(pg_catalog.>), NEGATOR = OPERATOR(pg_catalog.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR pg_catalog.< (uuidx_internal.objectid_text, objectid) IS 'less than';

CREATE FUNCTION uuidx_internal.objectid_le(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_le(uuidx_internal.objectid_text, objectid)
    IS 'implementation of <= operator';
CREATE OPERATOR pg_catalog.<= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_le,
    COMMUTATOR = OPERATOR(pg_catalog.>=), NEGATOR = OPERATOR(pg_catalog.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR pg_catalog.<= (uuidx_internal.objectid_text, objectid) IS 'less than or equal';

CREATE FUNCTION uuidx_internal.objectid_eq(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_eq' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_eq(uuidx_internal.objectid_text, objectid)
    IS 'implementation of = operator';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_eq,
    COMMUTATOR = OPERATOR(pg_catalog.=), NEGATOR = OPERATOR(pg_catalog.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR pg_catalog.= (uuidx_internal.objectid_text, objectid) IS 'equal';

CREATE FUNCTION uuidx_internal.objectid_ge(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ge(uuidx_internal.objectid_text, objectid)
    IS 'implementation of >= operator';
CREATE OPERATOR pg_catalog.>= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_ge,
    COMMUTATOR = OPERATOR(pg_catalog.<=), NEGATOR = OPERATOR(pg_catalog.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR pg_catalog.>= (uuidx_internal.objectid_text, objectid)
    IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.objectid_gt(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_gt(uuidx_internal.objectid_text, objectid)
    IS 'implementation of > operator';
CREATE OPERATOR pg_catalog.> (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_gt,
    COMMUTATOR = OPERATOR(pg_catalog.<), NEGATOR = OPERATOR(pg_catalog.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR pg_catalog.> (uuidx_internal.objectid_text, objectid) IS 'greater than';

CREATE FUNCTION uuidx_internal.objectid_ne(uuidx_internal.objectid_text, objectid) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ne' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ne(uuidx_internal.objectid_text, objectid)
    IS 'implementation of <> operator';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = objectid,
    FUNCTION = uuidx_internal.objectid_ne,
    COMMUTATOR = OPERATOR(pg_catalog.<>), NEGATOR = OPERATOR(pg_catalog.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR pg_catalog.<> (uuidx_internal.objectid_text, objectid) IS 'not equal';

CREATE FUNCTION uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, objectid) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_cmp' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, objectid)
    IS 'less-equal-greater';

-- objectid_text with objectid_text

CREATE FUNCTION uuidx_internal.objectid_lt(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_lt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_lt(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of < operator';
CREATE OPERATOR uuidx_internal.< (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_lt,
    COMMUTATOR = OPERATOR(uuidx_internal.>), NEGATOR = OPERATOR(uuidx_internal.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR uuidx_internal.< (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'less than';

CREATE FUNCTION uuidx_internal.objectid_le(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_le' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_le(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of <= operator';
CREATE OPERATOR uuidx_internal.<= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_le,
    COMMUTATOR = OPERATOR(uuidx_internal.>=), NEGATOR = OPERATOR(uuidx_internal.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR uuidx_internal.<= (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'less than or equal';

CREATE FUNCTION uuidx_internal.objectid_eq(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_eq' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_eq(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of = operator';
CREATE OPERATOR uuidx_internal.= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_eq,
    COMMUTATOR = OPERATOR(uuidx_internal.=), NEGATOR = OPERATOR(uuidx_internal.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR uuidx_internal.= (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'equal';

CREATE FUNCTION uuidx_internal.objectid_ge(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ge' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ge(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of >= operator';
CREATE OPERATOR uuidx_internal.>= (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_ge,
    COMMUTATOR = OPERATOR(uuidx_internal.<=), NEGATOR = OPERATOR(uuidx_internal.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR uuidx_internal.>= (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'greater than or equal';

CREATE FUNCTION uuidx_internal.objectid_gt(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_gt' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_gt(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of > operator';
CREATE OPERATOR uuidx_internal.> (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_gt,
    COMMUTATOR = OPERATOR(uuidx_internal.<), NEGATOR = OPERATOR(uuidx_internal.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR uuidx_internal.> (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'greater than';

CREATE FUNCTION uuidx_internal.objectid_ne(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_objectid_ne' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_ne(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'implementation of <> operator';
CREATE OPERATOR uuidx_internal.<> (
    LEFTARG = uuidx_internal.objectid_text, RIGHTARG = uuidx_internal.objectid_text,
    FUNCTION = uuidx_internal.objectid_ne,
    COMMUTATOR = OPERATOR(uuidx_internal.<>), NEGATOR = OPERATOR(uuidx_internal.=),
    RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR uuidx_internal.<> (uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'not equal';

CREATE FUNCTION uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_objectid_cmp' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_cmp(uuidx_internal.objectid_text, uuidx_internal.objectid_text)
    IS 'less-equal-greater';

-- min and max

CREATE FUNCTION uuidx_internal.objectid_smaller(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_smaller' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_smaller(objectid, objectid) IS 'smaller of two';

CREATE AGGREGATE min(objectid) (
    SFUNC = uuidx_internal.objectid_smaller, COMBINEFUNC = uuidx_internal.objectid_smaller,
    STYPE = objectid, SORTOP = OPERATOR(pg_catalog.<), PARALLEL = SAFE
);
COMMENT ON AGGREGATE min(objectid) IS 'minimum value of all objectid input values';

CREATE FUNCTION uuidx_internal.objectid_larger(objectid, objectid) RETURNS objectid
    AS 'MODULE_PATHNAME', 'uuidx_objectid_larger' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.objectid_larger(objectid, objectid) IS 'larger of two';

CREATE AGGREGATE max(objectid) (
    SFUNC = uuidx_internal.objectid_larger, COMBINEFUNC = uuidx_internal.objectid_larger,
    STYPE = objectid, SORTOP = OPERATOR(pg_catalog.>), PARALLEL = SAFE
);
COMMENT ON AGGREGATE max(objectid) IS 'maximum value of all objectid input values';
