-- uuidx_shard(). Users store its results in keys: the values here must never change.
\pset null (null)

SELECT pg_get_function_arguments(oid) AS arguments, prorettype::regtype AS result,
       provolatile AS volatility, proparallel AS parallel
FROM pg_proc WHERE proname = 'uuidx_shard' ORDER BY pg_get_function_arguments(oid) COLLATE "C";

SELECT id, uuidx_shard(id), uuidx_shard(id, 1000), uuidx_shard(id, 2147483647),
       uuidx_shard(id::ulid, 1000) AS as_ulid
FROM unnest('{00000000-0000-0000-0000-000000000000, 017f22e2-79b0-7cc3-98c4-dc0c0c07398f,
              ffffffff-ffff-ffff-ffff-ffffffffffff, NULL}'::uuid[]) AS id;
SELECT id, uuidx_shard(id), uuidx_shard(id, 1000), uuidx_shard(id, 2147483647)
FROM unnest('{507f1f77bcf86cd799439011, ffffffffffffffffffffffff}'::objectid[]) AS id;
SELECT id, uuidx_shard(id), uuidx_shard(id, 1000), uuidx_shard(id, 2147483647)
FROM unnest('{1, -1, 136169504773242881, 9223372036854775807,
              -9223372036854775808}'::bigint[]) AS id;

-- A narrower integer has its bigint's bucket, so a column can be widened.
SELECT uuidx_shard(-1, 1000), uuidx_shard(-1::smallint, 1000), uuidx_shard(id => 1, buckets => 1),
       uuidx_shard(1, NULL);
SELECT uuidx_shard(1, 0);
\echo :LAST_ERROR_SQLSTATE
SELECT uuidx_shard(uuid_v7(), -16);
SELECT uuidx_shard(objectid(), 0);

-- Of a million ids, each bucket has its share to within 2%. That is five standard deviations.
CREATE FUNCTION spread(id text, OUT buckets bigint, OUT even boolean) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*), bool_and(abs(ids / 62500.0 - 1) < 0.02)
                    FROM (SELECT count(*) AS ids FROM (SELECT generate_series(1, 1000000) AS n) AS g
                          GROUP BY uuidx_shard(%s)) AS buckets', id)
        INTO buckets, even;
END
$$;
SELECT id, buckets, even FROM unnest(ARRAY[
    'uuid_v7()', 'ulid()', 'objectid()', 'snowflake()', 'unique_rowid()', 'n',
    -- Snowflakes made slowly: one in each millisecond, second or 1,024 ms.
    '136169504773242880 + (n::bigint << 22)',
    '136169504773242880 + (n * 1000::bigint << 22)',
    '136169504773242880 + (n::bigint << 32)'
]) AS id, spread(id);
DROP FUNCTION spread;

-- The newest rows of a table whose key starts with the bucket.
CREATE TABLE clicks (
    id     uuid NOT NULL DEFAULT uuid_v7(),
    bucket integer GENERATED ALWAYS AS (uuidx_shard(id)) STORED,
    n      integer,
    PRIMARY KEY (bucket, id)
);
INSERT INTO clicks (n) SELECT generate_series(1, 1000);
SELECT newest.n
FROM generate_series(0, 15) AS b,
     LATERAL (SELECT * FROM clicks WHERE bucket = b ORDER BY id DESC LIMIT 5) AS newest
ORDER BY newest.id DESC LIMIT 5;
DROP TABLE clicks;
