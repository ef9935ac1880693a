-- A tour of uuidx in the forms that docs/yugabytedb.md advises. It holds on PostgreSQL too.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\set VERBOSITY sqlstate

-- Keys are of core's types. Ours can be other columns.
CREATE TABLE items (
    id         uuid PRIMARY KEY DEFAULT uuid_v7(),
    ulid_key   uuid UNIQUE DEFAULT ulid(),
    object_key text UNIQUE DEFAULT objectid(),
    snowflake  bigint UNIQUE DEFAULT snowflake(),
    ulid       ulid DEFAULT ulid(),
    objectid   objectid DEFAULT objectid(),
    n          integer
);
INSERT INTO items (n) SELECT generate_series(1, 1000);
SELECT array_agg(n ORDER BY id) = array_agg(n ORDER BY n) AS uuid_v7,
       array_agg(n ORDER BY ulid_key) = array_agg(n ORDER BY n) AS ulid_key,
       array_agg(n ORDER BY ulid) = array_agg(n ORDER BY n) AS ulid,
       array_agg(n ORDER BY snowflake) = array_agg(n ORDER BY n) AS snowflake,
       count(DISTINCT objectid) AS objectids
FROM items;

INSERT INTO items
VALUES ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', '01ARYZ6S41TSV4RRFFQ69G5FAV'::ulid,
        '507f1f77bcf86cd799439011', 136169504773242881, '01ARYZ6S41TSV4RRFFQ69G5FAV',
        '507f1f77bcf86cd799439011', 0);
SELECT ulid_key::ulid, ulid, objectid, uuid_v7_time(id), snowflake_time(snowflake)
FROM items WHERE ulid_key = '01ARYZ6S41TSV4RRFFQ69G5FAV'::ulid \gx

-- Time filters.
SELECT n FROM items WHERE id < timestamptz '2023-01-01';
SELECT n FROM items WHERE ulid < timestamptz '2023-01-01' AND objectid < timestamptz '2023-01-01';
SELECT count(*) FROM items WHERE id >= now() - interval '1 hour';
SELECT n FROM items WHERE uuid_v7_time(id) < '2023-01-01' ORDER BY uuid_v7_time(id);

-- Snowflakes go on rising through a renewal of the mark, and stay under it.
SELECT pg_sleep_until(mark) FROM uuidx_status() WHERE generator = 'snowflake';
SELECT snowflake() AS next \gset
SELECT :next > (SELECT max(snowflake) FROM items) AS rising, mark > snowflake_time(:next) AS marked
FROM uuidx_status() WHERE generator = 'snowflake';

-- Public ids.
SELECT uuidx_create_key('items_key');
SELECT count(*) FROM items
WHERE uuidx_unmask(uuidx_mask(id, 'items_key'), 'items_key') = id
  AND uuidx_unmask_bigint(uuidx_mask(snowflake, 'items_key'), 'items_key') = snowflake;
SELECT uuidx_mask(id, 'items_key') AS public_id FROM items WHERE n = 7 \gset
SELECT n FROM items WHERE uuidx_mask(id, 'items_key') = :'public_id';
DELETE FROM items_key;

-- Global uniqueness, also of an id that was deleted.
CREATE TABLE customers (id bigint, region text, PRIMARY KEY (id, region))
    PARTITION BY LIST (region);
CREATE TABLE customers_eu PARTITION OF customers FOR VALUES IN ('eu');
CREATE TABLE customers_us PARTITION OF customers FOR VALUES IN ('us');
SELECT uuidx_add_global_unique('customers', 'id');
INSERT INTO customers VALUES (1, 'eu'), (2, 'us');
INSERT INTO customers VALUES (1, 'us');
DELETE FROM customers WHERE id = 2;
INSERT INTO customers VALUES (2, 'eu');
SELECT * FROM customers ORDER BY id;
SELECT * FROM uuidx_fetch(NULL::customers, 'id', 2);
SELECT id, uuidx_claim(NULL::customers, 'id', id) FROM generate_series(2, 3) AS id;
SELECT uuidx_drop_global_unique('customers', 'id');

-- Gapless numbers, several in a transaction and across a rollback.
CREATE TABLE invoices (id uuid PRIMARY KEY DEFAULT uuid_v7(), number bigint);
SELECT uuidx_add_gapless('invoices', 'number');
INSERT INTO invoices SELECT FROM generate_series(1, 3);
BEGIN;
INSERT INTO invoices DEFAULT VALUES;
ROLLBACK;
INSERT INTO invoices DEFAULT VALUES;
SELECT array_agg(number ORDER BY id) FROM invoices;
DELETE FROM invoices WHERE number = 2;
SELECT first, last FROM uuidx_gaps('invoices', 'number');
SELECT uuidx_drop_gapless('invoices', 'number');

-- The audit reads a sample of the rows.
CREATE TABLE notes (id text PRIMARY KEY);
INSERT INTO notes SELECT uuid_v7() FROM generate_series(1, 100);
SELECT column_name, finding FROM uuidx_audit() WHERE relation = 'notes'::regclass;

DROP TABLE notes, items, customers, invoices;
SELECT uuidx_drop_key('items_key');
