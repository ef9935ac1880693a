\echo Use "ALTER EXTENSION uuidx UPDATE" to load this file. \quit

-- The rules at the top of ../install.sql hold here too.

\ir 0.2.0/types.sql
\ir 0.2.0/generators.sql
\ir 0.2.0/time_queries.sql
\ir 0.2.0/public_ids.sql
\ir 0.2.0/foreign_keys.sql
\ir 0.2.0/guards.sql
\ir 0.2.0/gapless.sql
\ir 0.2.0/guards_rebuild.sql
\ir 0.2.0/partitions.sql
\ir 0.2.0/audit.sql
\ir 0.2.0/privileges.sql
