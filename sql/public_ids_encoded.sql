CREATE SCHEMA regress_encoded;
SET search_path = regress_encoded, public;

SELECT uuidx_create_key('key', '\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f');

-- Every type of id, and untyped literals
SELECT uuidx_encode(1, 'key', 'ord') UNION SELECT uuidx_encode(1::smallint, 'key', 'ord')
UNION SELECT uuidx_encode(1::bigint, 'key', 'ord') UNION SELECT uuidx_encode(' 1', 'key', 'ord');
SELECT uuidx_encode('017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::uuid, 'key', 'ord')
UNION SELECT uuidx_encode('01FWHE4YDGFK1SHH6W1G60EECF'::ulid, 'key', 'ord')
UNION SELECT uuidx_encode('01fwhe4ydgfk1shh6w1g60eecf', 'key', 'ord')
UNION SELECT uuidx_encode('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', 'key', 'ord');
SELECT uuidx_decode(uuidx_encode(id, 'key'), 'key') = id AS v4_comes_back FROM gen_random_uuid() AS id;
SELECT uuidx_encode('one', 'key');

-- The prefix changes the digits too.
SELECT prefix, uuidx_encode(1, 'key', prefix)
FROM unnest(ARRAY['', 'a', 'ord', 'cus', 'line__item', repeat('x', 63), NULL]) AS prefix;
SELECT uuidx_encode(1, 'key', 'ord_');
\set VERBOSITY terse
SELECT uuidx_encode(1, 'key', '_ord');
SELECT uuidx_encode(1, 'key', 'Ord');
SELECT uuidx_encode(1, 'key', 'v2');
SELECT uuidx_decode('', 'key', repeat('x', 64));

-- Decoding takes either letter case, and nothing else.
SELECT uuidx_encode(1, 'key', 'ord') AS id \gset
SELECT what, uuidx_decode_bigint(id, 'key', 'ord')
FROM (VALUES ('as it is', :'id'), ('upper case', upper(:'id')), ('empty', ''), ('prefix', 'ord_'),
             ('no prefix', substr(:'id', 5)), ('another prefix', 'cus' || substr(:'id', 4)),
             ('a longer prefix', 'word' || substr(:'id', 4)), ('hyphen', replace(:'id', '_', '-')),
             ('short', left(:'id', -1)), ('long', :'id' || '0'), ('space', :'id' || ' '),
             ('no digit', left(:'id', -1) || 'u'),
             ('65 bits', 'ord_g000000000000'), ('of a UUID', uuidx_encode(uuid_v7(), 'key', 'ord')),
             ('huge', repeat(:'id', 100000))) AS cases (what, id);
SELECT uuidx_decode(:'id', 'key', 'ord') AS of_a_bigint,
       uuidx_decode('ord_80000000000000000000000000', 'key', 'ord') AS over_128_bits,
       uuidx_decode('_00000000000000000000000000', 'key') AS underscore_alone,
       uuidx_decode('ord_00000000000000000000000000', 'key') AS unwanted_prefix;

SET client_min_messages = warning;
DROP SCHEMA regress_encoded CASCADE;
