\echo Use "CREATE EXTENSION uuidx" to load this file. \quit

-- This script runs as a superuser on behalf of any database owner, in a schema where that owner may
-- have planted objects. So every call in it names its schema or matches its argument types exactly,
-- and a function body is either bound now (RETURN, BEGIN ATOMIC) or sets its own search_path.
--
-- Each topic may use those before it.

\ir clashes.sql
\ir schema.sql
\ir yugabyte.sql
\ir generators.sql
\ir operations.sql
\ir uuid_v7.sql
\ir ulid.sql
\ir objectid.sql
\ir snowflake.sql
\ir id_types.sql
\ir id_bytes.sql
\ir time_queries.sql
\ir horizon.sql
\ir inspect.sql
\ir cockroachdb.sql
\ir shard.sql
\ir leases.sql
\ir public_ids.sql
\ir foreign_keys.sql
\ir guards.sql
\ir partitions.sql
\ir audit.sql
\ir privileges.sql
