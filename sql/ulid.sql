SET timezone = 'UTC';
SET datestyle = 'ISO';

-- The same bits in both spellings. The first UUID is RFC 9562's example.
SELECT '017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::uuid::ulid, '01ARYZ6S41TSV4RRFFQ69G5FAV'::ulid::uuid;
SELECT id, id::uuid, uuidx_internal.ulid_send(id)
FROM unnest('{00000000000000000000000000,7ZZZZZZZZZZZZZZZZZZZZZZZZZ}'::ulid[]) AS id;

-- Every accepted spelling gives the same value.
SELECT input::ulid, count(*) FROM unnest(ARRAY[
    '01ARYZ6S41TSV4RRFFQ69G5FAV', '01aryz6s41tsv4rrffq69g5fav', E' \t01ARYZ6S41TSV4RRFFQ69G5FAV\r\n',
    '01563df3-6481-d676-4c61-efb99302bd5b', ' 01563DF3-6481-D676-4C61-EFB99302BD5B ',
    '{01563df3-6481-d676-4c61-efb99302bd5b}', '01563df36481d6764c61efb99302bd5b',
    '0156-3df3-6481-d676-4c61-efb9-9302-bd5b', '\x01563df36481d6764c61efb99302bd5b']) AS input
GROUP BY 1;

-- Anything else names its cause.
SELECT '80000000000000000000000000'::text::ulid;
\echo :SQLSTATE
SELECT '01ARZ3NDEKTSV4RRFFQ69G5FAU'::text::ulid;
SELECT ' O1ARZ3NDEKTSV4RRFFQ69G5FAV'::text::ulid;
SELECT '01ARZ3NDEK TSV4RRFFQ69G5FAV'::text::ulid;
SELECT '01ARZ3NDEKTSV4RRFFQ69G5FA'::text::ulid;
SELECT '01ARZ3NDEKTSV4RRFFQ69G5FAVV'::text::ulid;
SELECT ''::text::ulid;
SELECT '01563df3-6481-d676-4c61-efb99302bd5'::text::ulid;
SELECT '01563df3-6481-d676-4c61-efb99302bd5g'::text::ulid;
SELECT '{01563df3-6481-d676-4c61-efb99302bd5b'::text::ulid;
SELECT '\x01563df36481d6764c61efb99302bd'::text::ulid;

-- The default serves three types of column.
CREATE TABLE events (
    id ulid PRIMARY KEY DEFAULT ulid(),
    as_uuid uuid DEFAULT ulid(),
    as_text text COLLATE "C" DEFAULT ulid(),
    n integer
);
INSERT INTO events (n) SELECT generate_series(1, 1000);
SELECT array_agg(n ORDER BY id) = array_agg(n ORDER BY n) AS ulid_in_order,
       array_agg(n ORDER BY as_uuid) = array_agg(n ORDER BY n) AS uuid_in_order,
       array_agg(n ORDER BY as_text) = array_agg(n ORDER BY n) AS text_in_order,
       bool_and(as_text ~ '^[0-9A-Z]{26}$') AS text_is_ulid,
       bool_and(uuid_v7_time(as_uuid) = ulid_time(as_uuid)) AS uuid_is_v7,
       bool_and(ulid_time(as_text) >= ulid_time(id)) AS text_has_time
FROM events;

-- Between uuid and ulid a column changes without a rewrite, and keeps its default.
SELECT pg_relation_filenode('events') AS filenode \gset
ALTER TABLE events ALTER id TYPE uuid, ALTER as_uuid TYPE ulid;
ALTER TABLE events ALTER id TYPE ulid, ALTER as_uuid TYPE uuid;
SELECT pg_relation_filenode('events') = :filenode AS same_file;
ALTER TABLE events ALTER as_text TYPE ulid;
INSERT INTO events (n) VALUES (1001) RETURNING id < as_uuid AND as_uuid < as_text AS in_order;

-- A uuid reaches a ulid's index, and a ulid a uuid's.
CREATE INDEX ON events (as_uuid);
VACUUM ANALYZE events;
EXPLAIN (COSTS OFF) SELECT n FROM events WHERE id = '01563df3-6481-d676-4c61-efb99302bd5b'::uuid;
EXPLAIN (COSTS OFF) SELECT n FROM events WHERE as_uuid = '01ARYZ6S41TSV4RRFFQ69G5FAV'::ulid;

-- A uuid still does not compare with text, and text does not pass for a ulid elsewhere.
\set VERBOSITY sqlstate
SELECT n FROM events WHERE as_uuid = as_text::text;
SELECT n FROM events WHERE as_text::text > now();
SELECT coalesce(id, as_text::text) FROM events;

DROP TABLE events;
