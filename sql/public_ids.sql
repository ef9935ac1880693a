CREATE SCHEMA regress_public_ids;
SET search_path = regress_public_ids, public;

SELECT uuidx_create_key('key', '\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f');
SELECT uuidx_create_key('other');

-- The published vectors
SELECT id, uuidx_mask(id, 'key'), uuidx_unmask(uuidx_mask(id, 'key'), 'key') = id AS back
FROM unnest('{00000000-0000-7000-8000-000000000000, 017f22e2-79b0-7cc3-98c4-dc0c0c07398f,
              ffffffff-ffff-7fff-bfff-ffffffffffff}'::uuid[]) AS id;
SELECT id, uuidx_mask(id, 'key'), uuidx_unmask_bigint(uuidx_mask(id, 'key'), 'key') = id AS back
FROM unnest('{0, 1, -1, 9223372036854775807, -9223372036854775808}'::bigint[]) AS id;

-- Smaller integers and untyped literals
SELECT uuidx_mask(1, 'key') UNION SELECT uuidx_mask(1::smallint, 'key') UNION SELECT uuidx_mask(' 1', 'key');
SELECT uuidx_mask('01FWHE4YDGFK1SHH6W1G60EECF', 'key')
UNION SELECT uuidx_mask('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', 'key');
SELECT uuidx_mask('017F22E279B07CC398C4DC0C0C07398F', 'key');
SELECT uuidx_mask('one', 'key');

-- Outside the mappings
SELECT uuidx_mask('789dfa70-2900-429c-8582-30a0339208a6'::uuid, 'key');
SELECT uuidx_mask('017f22e2-79b0-7cc3-18c4-dc0c0c07398f'::uuid, 'key');
SELECT uuidx_unmask(uuid_v7(), 'key') AS not_v4,
       uuidx_unmask_bigint(uuid_v7(), 'key') AS not_v4,
       uuidx_unmask_bigint('789dfa70-2900-429c-8582-30a0339208a6', 'key') AS of_a_uuid,
       uuidx_unmask_bigint(uuidx_mask(1, 'other'), 'key') AS of_another_key,
       uuidx_mask(NULL, 'key') AS no_id,
       uuidx_mask(1, NULL) AS no_key;

-- A key works at once and may differ from row to row. Random secrets differ.
SELECT count(DISTINCT uuidx_mask(1, key))
FROM (SELECT uuidx_create_key('key' || g) FROM generate_series(1, 3) AS g OFFSET 0) AS keys (key);

-- A lookup uses the primary key.
CREATE TABLE orders (id uuid PRIMARY KEY, number bigint UNIQUE);
SET enable_seqscan = off;
EXPLAIN (COSTS OFF)
SELECT * FROM orders WHERE id = uuidx_unmask('789dfa70-2900-429c-8582-30a0339208a6', 'key');
EXPLAIN (COSTS OFF)
SELECT * FROM orders WHERE number = uuidx_unmask_bigint('4b88534d-f2cc-4fc6-ac39-a1b3f1a2656f', 'key');
RESET enable_seqscan;

SET client_min_messages = warning;
DROP SCHEMA regress_public_ids CASCADE;
