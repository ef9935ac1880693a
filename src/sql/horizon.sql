-- The horizon, below which a poller misses no row.
--
-- These are STABLE, so that they can bound an index scan and see the snapshot of the calling query.
-- They are PARALLEL RESTRICTED, so that all of a query gets the same answer.

CREATE FUNCTION uuid_v7_horizon() RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_horizon' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION uuid_v7_horizon() IS
    'UUID below which no row is still to appear, or null if that is not known';

CREATE FUNCTION ulid_horizon() RETURNS ulid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7_horizon' LANGUAGE C STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION ulid_horizon() IS
    'ULID below which no row is still to appear, or null if that is not known';

CREATE FUNCTION snowflake_horizon(epoch_ms bigint DEFAULT 1672531200000) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_horizon' LANGUAGE C STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_horizon(bigint) IS
    'snowflake below which no row is still to appear, or null if that is not known';
