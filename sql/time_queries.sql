SET timezone = 'UTC';
SET datestyle = 'ISO';

-- Times compare at the id's resolution, either way round.
CREATE TABLE ids (u uuid, l ulid, o objectid);
INSERT INTO ids SELECT uuid_v7_at(t), ulid_at(t), objectid_at(t)
FROM (VALUES (timestamptz '2024-05-06 07:08:12.8146')) AS made (t);
SELECT t, ARRAY[u < t, u <= t, u >= t, u > t] AS uuid, ARRAY[t > l, t >= l, t <= l, t < l] AS ulid,
       ARRAY[o < t, o <= t, o >= t, o > t] AS objectid
FROM ids, unnest('{-infinity, 2024-05-06 07:08:11.999999, 2024-05-06 07:08:12.813999,
                   2024-05-06 07:08:12.814, 2024-05-06 07:08:12.814999, 2024-05-06 07:08:12.815,
                   2024-05-06 07:08:13, infinity, NULL}'::timestamptz[]) AS t;

-- A UUID of another version has no time, on whichever side of the bound it sorts.
TRUNCATE ids;
INSERT INTO ids (u) VALUES ('00000000-0000-4000-8000-000000000000'), ('919108f7-52d1-4320-9bac-f847db4148a8');
SELECT ARRAY[u < now(), u <= now(), u >= now(), u > now(), NOT u > now()] AS uuid FROM ids;
DROP TABLE ids;

CREATE TABLE orders (u uuid PRIMARY KEY, l ulid UNIQUE, o objectid UNIQUE, n integer);
INSERT INTO orders SELECT uuid_v7_at(t), ulid_at(t), objectid_at(t), n
FROM generate_series(1, 10000) AS n, LATERAL (VALUES (timestamptz '2024-01-01' + n * interval '1 hour')) AS made (t);
VACUUM ANALYZE orders;

-- A scan keeps one test of the version, and the other types need no filter.
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE u >= now() - interval '1 day';
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE NOT u < now();
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE u >= timestamptz '2024-02-01' AND u < timestamptz '2024-02-02';
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE now() - interval '1 day' < l;
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE NOT l < now();
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE o BETWEEN timestamptz '2024-02-01' AND date '2024-02-02';

-- A filter on the time function is replaced. One on its date is kept for rows near a clock change.
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE uuid_v7_time(u) BETWEEN '2024-02-01' AND '2024-02-02';
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE ulid_time(l) >= now();
EXPLAIN (COSTS OFF) SELECT n FROM orders WHERE objectid_time(o)::date = '2024-02-01';

-- The index gives the order of the time. UUIDs of other versions follow, if the limit is not reached.
EXPLAIN (COSTS OFF) SELECT n FROM orders ORDER BY ulid_time(l) DESC LIMIT 5;
EXPLAIN (COSTS OFF) SELECT n FROM orders ORDER BY uuid_v7_time(u) LIMIT 5;

-- Any role may call what the planner puts into plans.
SELECT uuidx_internal.time_edge(now(), 4, 'fortnight', '');
SELECT uuidx_internal.is_steady(now(), 'Atlantis/Capital');
SELECT count(*) FROM orders WHERE uuidx_internal.for_branch(ulid_time(l) < '2024-01-02');

-- The time may come from another table.
CREATE TABLE days AS SELECT generate_series(timestamptz '2024-03-01', '2024-03-03', '1 day') AS day;
ANALYZE days;
SELECT day, count(*) FROM days JOIN orders ON l >= day AND l < day + interval '1 day' GROUP BY 1 ORDER BY 1;

-- What must be evaluated once per row is.
CREATE SEQUENCE calls;
SELECT count(*) FROM orders WHERE l >= to_timestamp(nextval('calls'));
SELECT count(*) FROM orders WHERE uuid_v7_min(to_timestamp(nextval('calls') + n)) < now();
SELECT currval('calls');
SELECT unnest(ARRAY[u, gen_random_uuid()]) < now() AS from_a_set FROM orders WHERE n = 1;

-- With the id as the constant, the estimate comes from the timestamp's statistics.
SELECT count(*) FROM days WHERE '919108f7-52d1-4320-9bac-f847db4148a8'::uuid >= day;
SELECT count(*) FROM days WHERE ulid_min('2024-03-02') >= day;

-- Snowflakes are plain integers, which must not start to compare with times.
\set VERBOSITY sqlstate
SELECT snowflake() > now();

DROP TABLE orders, days;
DROP SEQUENCE calls;
