-- The functions with which the planner turns a filter on a public id into a lookup of the stored
-- id. Each is the exact inverse of a function that makes public ids, and gives NULL for any value
-- which that function never returns. The overload for arrays serves IN and = ANY, and leaves such
-- values out.

CREATE FUNCTION uuidx_internal.find_masked_uuid(uuid, key regclass)
    RETURNS uuid AS 'MODULE_PATHNAME', 'uuidx_unmask'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_internal.find_masked_uuid(uuid, regclass) IS
    'inverse of uuidx_mask(uuid)';

CREATE FUNCTION uuidx_internal.find_masked_uuid(uuid[], key regclass)
    RETURNS uuid[] AS 'MODULE_PATHNAME', 'uuidx_find_masked_uuids'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION uuidx_internal.find_masked_uuid(uuid[], regclass) IS
    'inverse of uuidx_mask(uuid) for an array';

CREATE FUNCTION uuidx_internal.find_masked_bigint(uuid, key regclass)
    RETURNS bigint AS 'MODULE_PATHNAME', 'uuidx_unmask_bigint'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_internal.find_masked_bigint(uuid, regclass) IS
    'inverse of uuidx_mask(bigint)';

CREATE FUNCTION uuidx_internal.find_masked_bigint(uuid[], key regclass)
    RETURNS bigint[] AS 'MODULE_PATHNAME', 'uuidx_find_masked_bigints'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION uuidx_internal.find_masked_bigint(uuid[], regclass) IS
    'inverse of uuidx_mask(bigint) for an array';

CREATE FUNCTION uuidx_internal.find_encoded_uuid(text, key regclass, prefix text)
    RETURNS uuid AS 'MODULE_PATHNAME', 'uuidx_find_encoded_uuid'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_internal.find_encoded_uuid(text, regclass, text) IS
    'inverse of uuidx_encode(uuid)';

CREATE FUNCTION uuidx_internal.find_encoded_uuid(text[], key regclass, prefix text)
    RETURNS uuid[] AS 'MODULE_PATHNAME', 'uuidx_find_encoded_uuids'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION uuidx_internal.find_encoded_uuid(text[], regclass, text) IS
    'inverse of uuidx_encode(uuid) for an array';

CREATE FUNCTION uuidx_internal.find_encoded_bigint(text, key regclass, prefix text)
    RETURNS bigint AS 'MODULE_PATHNAME', 'uuidx_find_encoded_bigint'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_internal.find_encoded_bigint(text, regclass, text) IS
    'inverse of uuidx_encode(bigint)';

CREATE FUNCTION uuidx_internal.find_encoded_bigint(text[], key regclass, prefix text)
    RETURNS bigint[] AS 'MODULE_PATHNAME', 'uuidx_find_encoded_bigints'
    LANGUAGE C STABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION uuidx_internal.find_encoded_bigint(text[], regclass, text) IS
    'inverse of uuidx_encode(bigint) for an array';

CREATE FUNCTION uuidx_internal.find_typeid(text, prefix text)
    RETURNS uuid AS 'MODULE_PATHNAME', 'uuidx_find_typeid'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION uuidx_internal.find_typeid(text, text) IS
    'inverse of uuidx_to_typeid()';

CREATE FUNCTION uuidx_internal.find_typeid(text[], prefix text)
    RETURNS uuid[] AS 'MODULE_PATHNAME', 'uuidx_find_typeids'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION uuidx_internal.find_typeid(text[], text) IS
    'inverse of uuidx_to_typeid() for an array';

ALTER FUNCTION uuidx_mask(uuid, regclass) SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION uuidx_mask(bigint, regclass) SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION uuidx_encode(uuid, regclass, text) SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION uuidx_encode(bigint, regclass, text) SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION uuidx_to_typeid(uuid, text) SUPPORT uuidx_internal.planner_support;
