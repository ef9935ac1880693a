-- CockroachDB's functions: signatures, values and errors.
\pset null (null)
SET timezone = 'UTC';

SELECT proname, pg_get_function_arguments(oid) AS arguments, prorettype::regtype AS result,
       provolatile AS volatility, proparallel AS parallel
FROM pg_proc
WHERE pronamespace = 'public'::regnamespace
  AND (proname ~ '^fnv|uuid_v4$|unique_rowid$|^(to|from)_uuid$|^u.id_to_u.id$|^gen_random'
       OR proname IN ('min', 'max') AND prorettype = 'uuid'::regtype)
ORDER BY proname, pg_get_function_arguments(oid) COLLATE "C";

-- ULIDs. One generator is behind all the names.
SELECT ulid_to_uuid('01F1EJJQ9KKRYQK4TSXG69NMZ7'),
       uuid_to_ulid('01785d29-5d33-9e3d-7993-59ec0c9ad3e7');
SELECT ulid_to_uuid(ulid), uuid_to_ulid(ulid_to_uuid(ulid))
FROM unnest(ARRAY['00000000000000000000000000', '7ZZZZZZZZZZZZZZZZZZZZZZZZZ',
                  '01f1ejjq9kkryqk4tsxg69nmz7', E' 01F1EJJQ9KKRYQK4TSXG69NMZ7\r\n', NULL]) AS ulid;
SELECT bool_and(ulid_to_uuid(uuid_to_ulid(id)) = id) AS round_trip,
       bool_and(uuid_to_ulid(id) = id::ulid::text) AS as_the_type
FROM (SELECT md5(n::text)::uuid AS id FROM generate_series(1, 10000) AS n) AS ids;
SELECT bool_and(a < b AND b < c) AS rising
FROM (SELECT uuid_v7() AS a, gen_random_ulid() AS b, ulid()::uuid AS c
      FROM generate_series(1, 10000)) AS ids;
SELECT ulid_to_uuid('cat');
\echo :LAST_ERROR_SQLSTATE
SELECT ulid_to_uuid('');
SELECT ulid_to_uuid('80000000000000000000000000');
SELECT ulid_to_uuid('01ARZ3NDEKTSV4RRFFQ69G5FAU');

-- UUIDs as bytes. The first two values are from CockroachDB's documentation.
SELECT from_uuid('kafef00ddeadbeed'::bytea);
SELECT encode(to_uuid(spelling), 'escape')
FROM unnest(ARRAY['urn:uuid:63616665-6630-3064-6465-616462656564',
                  'URN:UUID:63616665-6630-3064-6465-616462656564',
                  '63616665-6630-3064-6465-616462656564', '{63616665-6630-3064-6465-616462656564}',
                  '63616665663030646465616462656564', '6361-6665-6630-3064-6465-6164-6265-6564',
                  ' 63616665-6630-3064-6465-616462656564 ', NULL]) AS spelling;
SELECT bool_and(to_uuid(upper(id::text)) = uuid_send(id)) AS to_uuid,
       bool_and(from_uuid(uuid_send(id)) = id::text) AS from_uuid
FROM (SELECT md5(n::text)::uuid AS id FROM generate_series(1, 10000) AS n) AS ids;
SELECT to_uuid('urn:uuid:');
\echo :LAST_ERROR_SQLSTATE
SELECT to_uuid('63616665-6630-3064-6465-61646265656');
SELECT to_uuid('63616665-6630-3064-6465-61646265656g');
SELECT to_uuid('01F1EJJQ9KKRYQK4TSXG69NMZ7');
SELECT from_uuid('kafef00ddeadbee');
\echo :LAST_ERROR_SQLSTATE
SELECT from_uuid('63616665-6630-3064-6465-616462656564');

-- Random UUIDs: version and variant are fixed, and every other bit takes both values.
SELECT name, count(DISTINCT id), to_hex(bit_and(high)) || ' ' || to_hex(bit_and(low)) AS always,
       to_hex(bit_or(high)) || ' ' || to_hex(bit_or(low)) AS ever
FROM generate_series(1, 5000) AS n,
     LATERAL (VALUES ('uuid_v4', uuid_v4(), n), ('experimental_uuid_v4', experimental_uuid_v4(), n))
         AS made (name, id, n),
     LATERAL (SELECT ('x' || left(encode(id, 'hex'), 16))::bit(64)::bigint AS high,
                     ('x' || right(encode(id, 'hex'), 16))::bit(64)::bigint AS low) AS halves
GROUP BY name ORDER BY name;

-- FNV. The first value is CockroachDB's own output.
SELECT fnv32('\x89053ff0000000000000123100012a0200'::bytea);
SELECT input, fnv32(input), fnv32a(input), fnv64(input), fnv64a(input)
FROM unnest(ARRAY['', 'a', 'abc', 'foobar', NULL]) AS input;
SELECT fnv32(input), fnv32a(input), fnv64(input), fnv64a(input)
FROM unnest('{abc, "\\x00ff80"}'::bytea[]) AS input;
SELECT fnv32a('abc') AS literal, fnv32a('abc'::varchar) AS varchar, fnv32a('a', 'b', 'c') AS joined,
       fnv32a('a', NULL, '', 'bc') AS with_null, fnv32a('a'::bytea, 'bc') AS bytes,
       fnv32a(VARIADIC '{{a}, {bc}}'::text[]) AS array, fnv32a(VARIADIC '{}'::text[]) AS empty;
\set VERBOSITY sqlstate
SELECT fnv32();
SELECT fnv32(1);
\set VERBOSITY default

-- min and max compare bytes as unsigned, as ORDER BY does.
SELECT min(id), max(id)
FROM unnest('{7fffffff-ffff-ffff-ffff-ffffffffffff, 80000000-0000-0000-8000-000000000000, NULL,
              80000000-0000-0000-7fff-ffffffffffff, 7fffffff-ffff-ffff-0000-000000000001}'::uuid[])
    AS id;
SELECT min(id), max(id) FROM unnest('{NULL}'::uuid[]) AS id;
SELECT pg_typeof(max(ulid())) AS of_ulid, pg_typeof(max('x')) AS of_a_literal;

-- A rowid's time is decoded as in CockroachDB. The first one is a schedule's id from its
-- documentation, which lists it as created at 2020-09-10 16:52:16.846944.
CREATE FUNCTION rowid_time(id bigint) RETURNS timestamptz
    RETURN timestamptz '2015-01-01 UTC' + (id >> 15) * interval '10 microseconds';
SELECT to_char(rowid_time(588796190000218113), 'YYYY-MM-DD HH24:MI:SS.US');
SELECT bool_and(rowid_time(id) > before - interval '10 microseconds') AS not_early,
       bool_and(rowid_time(id) < before + interval '1 minute') AS not_late
FROM (SELECT clock_timestamp() AS before, unique_rowid() AS id FROM generate_series(1, 999)) AS ids;
DROP FUNCTION rowid_time;

-- An unordered rowid is a rowid with its 48 time bits reversed.
SELECT bool_and(a < unscattered AND unscattered < c) AS in_between
FROM (SELECT unique_rowid() AS a, unordered_unique_rowid() AS b, unique_rowid() AS c
      FROM generate_series(1, 1000)) AS ids,
     LATERAL (SELECT reverse((b >> 15)::bit(48)::text)::bit(48)::bigint << 15 | (b & 32767)
                  AS unscattered) AS reversed;

-- They never repeat, and each sixteenth of the positive bigints gets about its share.
CREATE TEMP TABLE scattered AS
    SELECT unordered_unique_rowid() AS id FROM generate_series(1, 320000);
SELECT count(DISTINCT id), min(id) >= 0 AS positive FROM scattered;
SELECT count(*) AS sixteenths, bool_and(ids BETWEEN 18000 AND 22000) AS even
FROM (SELECT count(*) AS ids FROM scattered GROUP BY id >> 59) AS parts;
