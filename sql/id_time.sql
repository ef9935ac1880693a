SET timezone = 'UTC';
SET datestyle = 'ISO';

-- Published ids: RFC 9562's of versions 7 and 4, and those of the ULID and BSON specifications.
SELECT uuid_v7_time('017f22e2-79b0-7cc3-98c4-dc0c0c07398f') AS v7,
       uuid_v7_time('919108f7-52d1-4320-9bac-f847db4148a8') AS v4,
       uuid_v7_time('017f22e2-79b0-7cc3-c8c4-dc0c0c07398f') AS other_variant;
SELECT ulid_time('01ARYZ6S41TSV4RRFFQ69G5FAV'), ulid_time('7ZZZZZZZZZZZZZZZZZZZZZZZZZ');
SELECT objectid_time('7fffffff0000000000000000'), objectid_time('ffffffff0000000000000000');

-- uuid_v7_time takes text, as pg_partman needs, and also an untyped parameter and a ulid.
PREPARE untyped AS SELECT uuid_v7_time($1) AS untyped;
EXECUTE untyped ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f');
SELECT uuid_v7_time(id::text) AS text, uuid_v7_time(id::varchar) AS varchar, uuid_v7_time(id::ulid) AS ulid
FROM (VALUES (uuid '017f22e2-79b0-7cc3-98c4-dc0c0c07398f')) AS ids (id);
SELECT uuid_v7_time(text 'junk');

-- From the documentation of pgEdge, Twitter and Discord.
SELECT snowflake_time(id, epoch_ms), snowflake_node(id, epoch_ms),
       id BETWEEN snowflake_min(snowflake_time(id, epoch_ms), epoch_ms)
              AND snowflake_max(snowflake_time(id, epoch_ms), epoch_ms) AS within
FROM (VALUES (136169504773242881, 1672531200000), (1050118621198921728, 1288834974657),
             (175928847299117063, 1420070400000)) AS published (id, epoch_ms);
SELECT snowflake_time(136169504773242881), snowflake_node(136169504773242881),
       snowflake_time(-1) AS negative, snowflake_node(-1) AS negative;
SELECT snowflake_time(0, 9223372036854775807);
SELECT snowflake_min(now(), -9223372036854775807);

-- The lowest and highest ids round down, and saturate outside the format.
CREATE TABLE times (t timestamptz);
INSERT INTO times VALUES ('-infinity'), ('1969-12-31 23:59:59.999999'), ('2022-02-22 19:22:22'),
    ('2024-05-06 07:08:12.814624'), ('200000-01-01'), ('infinity');
SELECT t, uuid_v7_min(t), uuid_v7_max(t) FROM times;
SELECT t, ulid_min(t), ulid_max(t) FROM times;
SELECT t, objectid_min(t), objectid_max(t) FROM times;
SELECT t, snowflake_min(t), snowflake_max(t) FROM times;
DROP TABLE times;

-- Ids for a given time, from the first instant of each format to its last.
SELECT uuid_v7_time(uuid_v7_at(t)), ulid_time(ulid_at(t))
FROM unnest('{1970-01-01, 2024-05-06 07:08:12.814624, 10889-08-02 05:31:50.655999}'::timestamptz[]) AS t;
SELECT objectid_time(objectid_at(t))
FROM unnest('{1970-01-01, 2024-05-06 07:08:12.814624, 2106-02-07 06:28:15.999999}'::timestamptz[]) AS t;
SELECT uuid_v7_at('1969-12-31 23:59:59.999999');
\echo :SQLSTATE
SELECT ulid_at('10889-08-02 05:31:50.656');
SELECT objectid_at('2106-02-07 06:28:16');
SELECT objectid_at('-infinity');

-- They are unique for one instant, and sort by their time whichever was made first.
SELECT count(DISTINCT uuid_v7_at(now())) AS uuids, count(DISTINCT ulid_at(now())) AS ulids,
       count(DISTINCT objectid_at(now())) AS objectids
FROM generate_series(1, 20000);
SELECT array_agg(n ORDER BY uuid_v7_at(now() - n * interval '1 us')) = array_agg(n ORDER BY n DESC) AS uuids,
       array_agg(n ORDER BY ulid_at(now() - n * interval '1 us')) = array_agg(n ORDER BY n DESC) AS ulids,
       array_agg(n ORDER BY objectid_at(now() - n * interval '1 s')) = array_agg(n ORDER BY n DESC) AS objectids
FROM generate_series(1, 5000) AS n;

-- They leave the live generators alone.
SELECT objectid() AS before \gset
SELECT count(uuid_v7_at(t)), count(ulid_at(t)), count(objectid_at(t))
FROM (VALUES (now() + interval '30 s'), (now() + interval '10 years')) AS ahead (t);
SELECT uuid_v7_time(uuid_v7()) < clock_timestamp() + interval '10 s' AS uuid_follows_clock,
       (('x' || right(objectid()::text, 6))::bit(24)::integer -
        ('x' || right(:'before', 6))::bit(24)::integer) & 16777215 AS objectid_steps;
