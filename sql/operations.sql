-- uuidx_status(), uuidx_advance() and who may do what. The database's owner is in test/server.
SELECT snowflake() AS id \gset
SELECT generator, node = snowflake_node(:id) AS has_node, ahead BETWEEN '0' AND '5 s' AS close,
       mark > snowflake_time(:id) AS marked
FROM uuidx_status();

SELECT clock_timestamp() + '500 ms' AS t \gset
SELECT uuidx_advance(:'t');
SELECT snowflake_time(snowflake()) > :'t' AS snowflake,
       (unique_rowid() >> 15) / 1e5 > extract(epoch FROM :'t'::timestamptz - '2015-01-01 UTC') AS rowid;

-- The past changes nothing, and neither does a time that snowflakes cannot hold.
SELECT snowflake() AS id \gset
SELECT uuidx_advance('2000-01-01'), uuidx_advance('1000-01-01'), uuidx_advance(NULL);
SET timezone = 'UTC';
SELECT uuidx_advance('2093-01-01');
\set VERBOSITY sqlstate
SELECT uuidx_advance('infinity');
SELECT uuidx_advance('-infinity');
\set VERBOSITY terse
SELECT snowflake_time(snowflake()) - snowflake_time(:id) BETWEEN '0' AND '1 min' AS unmoved;

CREATE ROLE regress_plain;
SET ROLE regress_plain;
SELECT snowflake() > :id AS snowflake, (SELECT count(*) FROM uuidx_status()) AS status,
       (SELECT last_value > 0 FROM uuidx_internal.mark) AS mark;
SELECT uuidx_advance(now() + '1 year');
SELECT setval('uuidx_internal.mark', 1);
SELECT nextval('uuidx_internal.mark');
ALTER SEQUENCE uuidx_internal.mark RESTART;
SET uuidx.node_id = 7;
RESET ROLE;
DROP ROLE regress_plain;
