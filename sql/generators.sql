-- The generators on a sound clock. Bad clocks, crashes and races are in test/server.
CREATE EXTENSION amcheck;

CREATE TABLE made (
    n         integer GENERATED ALWAYS AS IDENTITY,
    uuid      uuid DEFAULT uuid_v7() UNIQUE,
    ulid      ulid DEFAULT ulid() UNIQUE,
    ulid_uuid uuid DEFAULT ulid() UNIQUE,
    ulid_text text COLLATE "C" DEFAULT ulid() UNIQUE,
    snowflake bigint DEFAULT snowflake() UNIQUE,
    rowid     bigint DEFAULT unique_rowid() UNIQUE
);
INSERT INTO made SELECT FROM generate_series(1, 20000);
ANALYZE made;

SELECT indexrelid::regclass, bt_index_parent_check(indexrelid, true)
FROM pg_index WHERE indrelid = 'made'::regclass ORDER BY indexrelid;

-- By either scan, key order is generation order, and a range of keys is a range of rows.
CREATE FUNCTION pg_temp.scan(key name, OUT plan text, OUT in_order boolean, OUT in_range boolean)
LANGUAGE plpgsql AS $$
DECLARE
    low text;
    high text;
    slice text;
    line text;
BEGIN
    EXECUTE format('SELECT a.%1$I, b.%1$I FROM made a, made b WHERE a.n = 5000 AND b.n = 7000', key)
        INTO low, high;
    slice := format('SELECT n FROM made WHERE %1$I > %2$L AND %1$I <= %3$L ORDER BY %1$I DESC',
                    key, low, high);
    FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || slice LOOP
        plan := coalesce(plan, substring(line, '\w+ Scan.* on made'));
    END LOOP;
    EXECUTE format('SELECT ARRAY(SELECT n FROM made ORDER BY %I)
                         = ARRAY(SELECT generate_series(1, 20000)),
                           ARRAY(%s) = ARRAY(SELECT generate_series(7000, 5001, -1))', key, slice)
        INTO in_order, in_range;
END
$$;
CREATE TEMP VIEW scans AS
    SELECT * FROM unnest('{uuid, ulid, ulid_uuid, ulid_text, snowflake, rowid}'::name[]) AS key,
                  pg_temp.scan(key);

SET enable_bitmapscan = off;
SET enable_sort = off;
TABLE scans;
RESET enable_sort;
SET enable_indexscan = off;
TABLE scans;
RESET enable_indexscan;

-- Every UUID and ULID is a version 7 UUID, and each of its 58 random bits takes both values.
SELECT count(*) AS not_v7 FROM made, LATERAL (VALUES (uuid), (ulid::uuid), (ulid_uuid)) AS v (id)
WHERE id::text !~ '^.{14}7.{4}[89ab]';
SELECT bit_or(low), bit_and(low), count(DISTINCT low)
FROM (SELECT ('x' || right(replace(uuid::text, '-', ''), 16))::bit(64)::bigint::bit(58) AS low
      FROM made) AS tails \gx

-- The results of a call site share a buffer, and none is overwritten while its caller can read it.
-- The cast of an array keeps all the results of its call site until the row is done.
CREATE FUNCTION new_id(integer) RETURNS uuid AS 'uuidx', 'uuidx_uuid_v7' LANGUAGE C;
CREATE CAST (integer AS uuid) WITH FUNCTION new_id(integer);
SELECT count(*), count(DISTINCT id)
FROM (SELECT unnest(array_fill(0, ARRAY[n])::uuid[]) AS id FROM generate_series(1, 200) AS n) AS ids;
DROP CAST (integer AS uuid);
DROP FUNCTION new_id;

-- An id is no earlier than a clock reading taken just before it.
SELECT bool_and(uuid_v7_time(uuid) >= date_trunc('ms', before)) AS uuid_v7,
       bool_and(snowflake_time(snowflake) >= date_trunc('ms', before)) AS snowflake,
       bool_and(rowid >> 15 >= floor(extract(epoch FROM before - '2015-01-01 UTC') * 1e5)) AS rowid
FROM (SELECT clock_timestamp() AS before, uuid_v7() AS uuid, snowflake() AS snowflake,
             unique_rowid() AS rowid
      FROM generate_series(1, 20000)) AS ids;

-- An epoch shifts the time and nothing else. One that the present does not fit is refused.
SELECT snowflake() AS own \gset
SELECT snowflake_time(snowflake(1288834974657), 1288834974657) - snowflake_time(:own)
           BETWEEN '0' AND '1 min' AS shifted,
       snowflake(NULL) IS NULL AS strict;
\set VERBOSITY sqlstate
SELECT snowflake(4102444800000);
SELECT snowflake(-1000000000000);
SELECT snowflake(9223372036854775807);
SELECT snowflake(-9223372036854775808);
\set VERBOSITY default

-- UUIDs need no writing; snowflakes and rowids are refused as nextval() is.
SET default_transaction_read_only = on;
SELECT uuid_v7() < ulid() AS rising;
SELECT snowflake();
SELECT unique_rowid();
SELECT uuidx_advance(now());
RESET default_transaction_read_only;

SELECT proname, provolatile, proparallel FROM pg_proc
WHERE proname IN ('uuid_v7', 'ulid', 'snowflake', 'unique_rowid', 'unordered_unique_rowid')
  AND pronargs = 0
ORDER BY proname;

-- The mark is a sequence, but the session's own sequences do not feel it.
SELECT nextval('made_n_seq');
SELECT uuidx_advance(mark) FROM uuidx_status() WHERE generator = 'snowflake';
SELECT lastval();

DROP TABLE made;
DROP EXTENSION amcheck;
