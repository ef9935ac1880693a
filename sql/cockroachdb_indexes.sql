-- CockroachDB's ids in B-trees, and the plans of min and max.
CREATE EXTENSION amcheck;

CREATE TABLE keys (
    n         integer GENERATED ALWAYS AS IDENTITY,
    ulid      uuid UNIQUE DEFAULT gen_random_ulid(),
    rowid     bigint UNIQUE DEFAULT unique_rowid(),
    unordered bigint UNIQUE DEFAULT unordered_unique_rowid(),
    bytes     bytea UNIQUE DEFAULT uuid_v4(),
    random    uuid DEFAULT gen_random_uuid()
);
INSERT INTO keys SELECT FROM generate_series(1, 20000);
CREATE INDEX keys_text ON keys (uuid_to_ulid(random) COLLATE "C");
ANALYZE keys;

SELECT indexrelid::regclass, bt_index_parent_check(indexrelid, true)
FROM pg_index WHERE indrelid = 'keys'::regclass ORDER BY indexrelid;

-- Index order is generation order, and the text of a ULID or UUID sorts as its bits do.
SET enable_sort = off;
EXPLAIN (COSTS OFF) SELECT n FROM keys ORDER BY ulid;
EXPLAIN (COSTS OFF) SELECT n FROM keys ORDER BY rowid DESC;
EXPLAIN (COSTS OFF) SELECT n FROM keys ORDER BY uuid_to_ulid(random) COLLATE "C";
SELECT ARRAY(SELECT n FROM keys ORDER BY ulid) = ARRAY(SELECT generate_series(1, 20000)) AS ulid,
       ARRAY(SELECT n FROM keys ORDER BY rowid DESC)
           = ARRAY(SELECT generate_series(20000, 1, -1)) AS rowid,
       ARRAY(SELECT n FROM keys ORDER BY uuid_to_ulid(random) COLLATE "C")
           = ARRAY(SELECT n FROM keys ORDER BY random) AS text,
       ARRAY(SELECT n FROM keys ORDER BY bytes)
           = ARRAY(SELECT n FROM keys ORDER BY from_uuid(bytes)::uuid) AS bytes;
RESET enable_sort;

-- min and max read one end of an index. The lines around the scans vary with the version.
CREATE FUNCTION pg_temp.plan(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE 'EXPLAIN (COSTS OFF) ' || query;
END
$$;
SELECT trim(line, ' ->') AS scan
FROM pg_temp.plan('SELECT min(ulid), max(ulid) FROM keys') AS line WHERE line ~ 'Scan';
SELECT n FROM keys, (SELECT min(ulid), max(ulid) FROM keys) AS ends
WHERE ulid IN (min, max) ORDER BY n;

-- Without an index they run in parallel.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
EXPLAIN (COSTS OFF) SELECT min(random), max(random) FROM keys;
SELECT min(random), max(random) FROM keys \gset
SELECT count(*) FILTER (WHERE random <= :'min') AS lowest,
       count(*) FILTER (WHERE random >= :'max') AS highest
FROM keys;

DROP TABLE keys;
DROP EXTENSION amcheck;
