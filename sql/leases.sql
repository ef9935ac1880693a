-- Node leases in one session. Races, crashes and restores are in test/server/test_leases.py.

-- Lets that much time go by.
CREATE PROCEDURE wait(span interval) LANGUAGE sql
    AS 'UPDATE uuidx_internal.node_lease SET expires_at = expires_at - span';

SELECT node AS first, expires_at AS first_expiry FROM snowflake_lease_node('a', '10 min') \gset
SELECT :first BETWEEN 256 AND 511 AS in_pool,
       :'first_expiry' - clock_timestamp() BETWEEN '9 min' AND '10 min' AS lasts;

-- A renewal keeps the number, and never shortens the lease.
SELECT node = :first AS same, expires_at = :'first_expiry' AS as_long
FROM snowflake_lease_node('a', '1 s');
SELECT node = :first AS same, expires_at > :'first_expiry' AS longer
FROM snowflake_lease_node('a', '11 min');

-- So does a late one, if nobody has taken the number.
CALL wait('1 day');
SELECT node = :first AS same, expires_at > now() AS live FROM snowflake_lease_node('a', '10 min');

-- A lease that is rolled back leaves nothing.
BEGIN;
SELECT node <> :first AS another FROM snowflake_lease_node('b', '1 hour');
ROLLBACK;
SELECT holder FROM uuidx_internal.node_lease;

-- A full pool refuses new holders, and still renews.
SELECT count(DISTINCT node), bool_and(node BETWEEN 256 AND 511 AND node <> :first) AS in_pool
FROM generate_series(1, 255) AS n, snowflake_lease_node('holder ' || n, '1 hour');
\set SHOW_CONTEXT never
SELECT snowflake_lease_node('b', '1 hour');
\echo :LAST_ERROR_SQLSTATE
SELECT node = :first AS same FROM snowflake_lease_node('a', '10 min');

-- A number rests for a minute after its lease expires...
\set VERBOSITY terse
CALL wait('10 min 30 s');
SELECT snowflake_lease_node('b', '1 hour');
CALL wait('31 s');
SELECT node = :first AS reused FROM snowflake_lease_node('b', '1 hour');
SELECT snowflake_lease_node('a', '1 hour');

-- ...or is released, even for the holder that released it.
SELECT snowflake_release_node('b');
SELECT snowflake_release_node('b') AS again, snowflake_release_node('nobody') AS unknown;
CALL wait('30 s');
SELECT snowflake_lease_node('b', '1 hour');
CALL wait('31 s');
SELECT node = :first AS reused FROM snowflake_lease_node('a', '1 hour');

-- Releasing a lease that expired long ago starts no new rest.
CALL wait('1 day');
SELECT snowflake_release_node('a');
SELECT expires_at < now() - interval '1 hour' AS rested
FROM uuidx_internal.node_lease WHERE node = :first;

SELECT snowflake_lease_node(NULL, '1 min');
\echo :LAST_ERROR_SQLSTATE
SELECT snowflake_lease_node('a', NULL);
SELECT snowflake_lease_node('', '1 min');
\echo :LAST_ERROR_SQLSTATE
SELECT snowflake_lease_node('a', '0');
SELECT snowflake_lease_node('a', '-1 min');
SELECT node AS quoted FROM snowflake_lease_node($$'); --$$, '1 min') \gset
SELECT holder FROM uuidx_internal.node_lease WHERE node = :quoted;
SELECT node = :quoted AS same FROM snowflake_lease_node($$'); --$$ COLLATE "POSIX", '1 min');
SELECT snowflake_release_node($$'); --$$ COLLATE "POSIX");

-- The right is granted, and the table is not for writing.
\set VERBOSITY sqlstate
CREATE ROLE regress_lessee;
SET ROLE regress_lessee;
SELECT snowflake_lease_node('c', '1 min');
SELECT snowflake_release_node('holder 1');
RESET ROLE;
GRANT EXECUTE ON FUNCTION snowflake_lease_node, snowflake_release_node TO regress_lessee;
SET ROLE regress_lessee;
SELECT node BETWEEN 256 AND 511 AS in_pool FROM snowflake_lease_node('c', '1 min');
SELECT snowflake_release_node('c');
DELETE FROM uuidx_internal.node_lease;
RESET ROLE;

REVOKE EXECUTE ON FUNCTION snowflake_lease_node, snowflake_release_node FROM regress_lessee;
DROP ROLE regress_lessee;
DROP PROCEDURE wait;
DELETE FROM uuidx_internal.node_lease;
