-- Reading snowflakes. The default epoch is 2023-01-01 UTC, as for snowflake().

CREATE FUNCTION snowflake_time(id bigint, epoch_ms bigint DEFAULT 1672531200000) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_time(bigint, bigint) IS
    'time of the snowflake, or null for a negative number';

CREATE FUNCTION snowflake_min(t timestamptz, epoch_ms bigint DEFAULT 1672531200000) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_min' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_min(timestamptz, bigint) IS 'lowest snowflake of that millisecond';

CREATE FUNCTION snowflake_max(t timestamptz, epoch_ms bigint DEFAULT 1672531200000) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_max' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_max(timestamptz, bigint) IS 'highest snowflake of that millisecond';

-- The node does not depend on the epoch. It is taken so that all these can be called alike.
CREATE FUNCTION snowflake_node(id bigint, epoch_ms bigint DEFAULT 1672531200000) RETURNS integer
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_node' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_node(bigint, bigint) IS
    'node number of the snowflake, or null for a negative number';
