-- The planner pass (src/pg/planner/pass.cpp), and the functions that it puts into plans.

COMMENT ON FUNCTION uuidx_internal.planner_support(internal) IS
    'lets filters on a function of an id use the index of the id';

-- LEAKPROOF lets a filter into a security barrier view. snowflake_time can fail, on a bad epoch.
ALTER FUNCTION uuid_v7_time(uuid) LEAKPROOF SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION ulid_time(ulid) LEAKPROOF SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION ulid_time(uuid) LEAKPROOF SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION objectid_time(objectid) LEAKPROOF SUPPORT uuidx_internal.planner_support;
ALTER FUNCTION snowflake_time(bigint, bigint) SUPPORT uuidx_internal.planner_support;

CREATE FUNCTION uuidx_internal.for_branch_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'uuidx_for_branch_support' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.for_branch_support(internal) IS 'planner support for for_branch';

CREATE FUNCTION uuidx_internal.for_branch(boolean) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_for_branch' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT uuidx_internal.for_branch_support;
COMMENT ON FUNCTION uuidx_internal.for_branch(boolean) IS
    'marks a filter that is to be rewritten for each branch of a UNION ALL';

CREATE FUNCTION uuidx_internal.snowflake_bound(timestamptz, integer, epoch_ms bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake_bound' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.snowflake_bound(timestamptz, integer, bigint) IS
    'inclusive bound on the ids that compare with a time by a B-tree strategy, or null';

CREATE FUNCTION uuidx_internal.just_before(timestamptz) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_just_before' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.just_before(timestamptz) IS 'one microsecond earlier';

CREATE FUNCTION uuidx_internal.as_timestamp(date) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'uuidx_as_timestamp' LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.as_timestamp(date) IS
    'cast that gives infinity beyond the range of a timestamp';

CREATE FUNCTION uuidx_internal.as_timestamptz(timestamp) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_as_timestamptz' LANGUAGE C STABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.as_timestamptz(timestamp) IS
    'cast that gives an infinity beyond the range of a timestamp';

CREATE FUNCTION uuidx_internal.as_local(timestamptz, integer) RETURNS timestamp
    AS 'MODULE_PATHNAME', 'uuidx_as_local' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.as_local(timestamptz, integer) IS
    'cast that, near a change of the clocks, errs so as to widen a bound of that B-tree strategy';

-- src/pg/time_queries/local_time.cpp explains the next three. An empty zone is the session's.

CREATE FUNCTION uuidx_internal.time_edge(timestamp, integer, unit name, zone name)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_time_edge_of_local' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.time_edge(timestamp, integer, name, name) IS
    'last instant before a truncated local time starts or ceases to compare so with the value';

CREATE FUNCTION uuidx_internal.time_edge(timestamptz, integer, unit name, zone name)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'uuidx_time_edge_of_truncated' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuidx_internal.time_edge(timestamptz, integer, name, name) IS
    'last instant before a truncated time starts or ceases to compare so with the value';

CREATE FUNCTION uuidx_internal.is_steady(timestamptz, zone name) RETURNS boolean
    AS 'MODULE_PATHNAME', 'uuidx_is_steady' LANGUAGE C STABLE STRICT PARALLEL SAFE
    SUPPORT uuidx_internal.planner_support;
COMMENT ON FUNCTION uuidx_internal.is_steady(timestamptz, name) IS
    'whether the time is far from any change of the clocks';

-- Only 0.1.0's library calls these, in sessions that stay open through the update.

CREATE OR REPLACE FUNCTION uuidx_internal.has_bound(ulid, timestamptz, integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE COST 1
    SUPPORT uuidx_internal.planner_support RETURN uuidx_internal.ulid_bound($2, $3) IS NOT NULL;
COMMENT ON FUNCTION uuidx_internal.has_bound(ulid, timestamptz, integer) IS
    'whether ulid_bound is not null';

CREATE OR REPLACE FUNCTION uuidx_internal.has_bound(objectid, timestamptz, integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE COST 1
    SUPPORT uuidx_internal.planner_support RETURN uuidx_internal.objectid_bound($2, $3) IS NOT NULL;
COMMENT ON FUNCTION uuidx_internal.has_bound(objectid, timestamptz, integer) IS
    'whether objectid_bound is not null';
