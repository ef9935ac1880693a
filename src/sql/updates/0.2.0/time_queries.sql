ALTER FUNCTION uuidx_internal.time_guard_support(internal) RENAME TO planner_support;

\ir ../../planner.sql
