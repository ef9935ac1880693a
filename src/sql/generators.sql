-- The generators that need no type of ours, and their state.

CREATE FUNCTION uuid_v7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'uuidx_uuid_v7' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION uuid_v7() IS 'new version 7 UUID, greater than all made before on this server';

CREATE SEQUENCE uuidx_internal.mark MINVALUE 0 MAXVALUE 4398046511104; -- 2^42
COMMENT ON SEQUENCE uuidx_internal.mark IS
    'time in Unix milliseconds that no snowflake or rowid of this database has reached';
SELECT pg_catalog.pg_extension_config_dump('uuidx_internal.mark', '');

\ir subscriptions.sql

-- These write the mark, so like nextval() they are not for parallel queries.

CREATE FUNCTION snowflake() RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake() IS 'new snowflake, greater than all made before in this database';

CREATE FUNCTION snowflake(epoch_ms bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_snowflake' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake(bigint) IS 'new snowflake whose time counts from the given epoch';

CREATE FUNCTION unique_rowid() RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_unique_rowid' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION unique_rowid() IS
    'new rowid with CockroachDB''s time bits, greater than all made before in this database';

CREATE FUNCTION unordered_unique_rowid() RETURNS bigint
    AS 'MODULE_PATHNAME', 'uuidx_unordered_unique_rowid' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION unordered_unique_rowid() IS 'new rowid with its time bits reversed';
