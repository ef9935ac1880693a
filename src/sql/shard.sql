-- Buckets that spread rising ids over the ranges of a range-sharded store.

CREATE FUNCTION uuidx_shard(id uuid, buckets integer DEFAULT 16) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_shard_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_shard(uuid, integer) IS 'the id''s bucket, from 0 to buckets - 1';

CREATE FUNCTION uuidx_shard(id ulid, buckets integer DEFAULT 16) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_shard_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_shard(ulid, integer) IS 'the id''s bucket, from 0 to buckets - 1';

CREATE FUNCTION uuidx_shard(id objectid, buckets integer DEFAULT 16) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_shard_objectid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_shard(objectid, integer) IS 'the id''s bucket, from 0 to buckets - 1';

CREATE FUNCTION uuidx_shard(id bigint, buckets integer DEFAULT 16) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_shard_bigint' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_shard(bigint, integer) IS 'the id''s bucket, from 0 to buckets - 1';

