\ir ../../uuid_v7_text.sql

-- Only plans ever held these.
DROP FUNCTION uuidx_internal.has_bound(ulid, timestamptz, integer),
    uuidx_internal.has_bound(objectid, timestamptz, integer);
COMMENT ON FUNCTION uuidx_internal.time_guard_support(internal) IS
    'row estimates for is_v7 and is_steady';

\ir ../../planner.sql
