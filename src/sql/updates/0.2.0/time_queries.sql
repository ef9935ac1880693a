ALTER FUNCTION uuidx_internal.time_guard_support(internal) RENAME TO planner_support;

\ir ../../uuid_v7_text.sql
\ir ../../planner.sql
