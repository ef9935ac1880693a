\echo Use "CREATE EXTENSION uuidx" to load this file. \quit

-- This script runs as a superuser on behalf of any database owner, in a schema where that owner may
-- have planted objects. So every call in it names its schema or matches its argument types exactly,
-- and a function body is either bound now (RETURN, BEGIN ATOMIC) or sets its own search_path.

CREATE SCHEMA uuidx_internal;
COMMENT ON SCHEMA uuidx_internal IS 'tables and helpers of the uuidx extension';

