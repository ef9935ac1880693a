-- Global uniqueness under every kind of statement.
\set VERBOSITY terse
CREATE TABLE customers (id bigint, region text, note text, UNIQUE (id, region))
    PARTITION BY LIST (region);
CREATE TABLE customers_eu PARTITION OF customers FOR VALUES IN ('eu', 'uk');
CREATE TABLE customers_us (note text, gone int, region text, id bigint);
ALTER TABLE customers_us DROP COLUMN gone;
ALTER TABLE customers ATTACH PARTITION customers_us FOR VALUES IN ('us');
CREATE TABLE customers_other PARTITION OF customers DEFAULT;
INSERT INTO customers VALUES (1, 'eu'), (2, 'us');
SELECT uuidx_add_global_unique('customers', 'id');
SELECT relation, column_name, ledger AS registry FROM uuidx_internal.guards WHERE kind = 'global_unique';
CREATE VIEW all_customers AS SELECT id, region FROM customers ORDER BY id, region COLLATE "C";

-- The error, in full.
\set VERBOSITY default
INSERT INTO customers VALUES (1, 'us');
DO $$
DECLARE
    code text; tab text; col text; con text;
BEGIN
    INSERT INTO customers VALUES (2, 'eu');
EXCEPTION WHEN unique_violation THEN
    GET STACKED DIAGNOSTICS code = RETURNED_SQLSTATE, tab = TABLE_NAME, col = COLUMN_NAME,
        con = CONSTRAINT_NAME;
    RAISE NOTICE '% % % %', code, tab, col, con;
END
$$;
\set VERBOSITY sqlstate

-- Each of these makes a duplicate.
INSERT INTO customers VALUES (1, 'uk');
INSERT INTO customers VALUES (1, NULL);
INSERT INTO customers VALUES (3, 'eu'), (3, 'us');
INSERT INTO customers_us (id, region) VALUES (1, 'us');
INSERT INTO customers SELECT g % 5000 + 10, 'r' || g FROM generate_series(0, 5000) AS g;
UPDATE customers SET id = 1 WHERE id = 2;
UPDATE customers_us SET id = 1;
UPDATE customers SET id = 1, region = 'asia' WHERE id = 2;
COPY customers (id, region) FROM stdin;
3	eu
1	us
\.
COPY customers_us (id, region) FROM stdin;
1	us
\.
MERGE INTO customers USING (VALUES (1)) AS v (id) ON false
    WHEN NOT MATCHED THEN INSERT VALUES (v.id, 'us');
MERGE INTO customers AS c USING (VALUES (2)) AS v (id) ON c.id = v.id
    WHEN MATCHED THEN UPDATE SET id = 1;
INSERT INTO customers VALUES (2, 'us') ON CONFLICT (id, region) DO UPDATE SET id = 1;
INSERT INTO customers VALUES (1, 'us') ON CONFLICT DO NOTHING;
WITH first AS (INSERT INTO customers VALUES (3, 'eu')) INSERT INTO customers VALUES (3, 'us');
SET session_replication_role = replica;
INSERT INTO customers VALUES (1, 'us');
RESET session_replication_role;
TABLE all_customers;

-- None of these does.
INSERT INTO customers VALUES (NULL, 'eu'), (NULL, 'us');
UPDATE customers SET id = 3 - id;
UPDATE customers SET region = CASE region WHEN 'eu' THEN 'us' ELSE 'eu' END;
UPDATE customers SET note = 'seen';
INSERT INTO customers VALUES (1, 'eu'), (2, 'us') ON CONFLICT DO NOTHING;
TABLE all_customers;
WITH gone AS (DELETE FROM customers WHERE id = 1 RETURNING id)
    INSERT INTO customers SELECT id, 'asia' FROM gone;
DELETE FROM customers WHERE id = 2 OR id IS NULL;
INSERT INTO customers VALUES (2, NULL);
TABLE all_customers;
-- The claims have followed the rows.
INSERT INTO customers VALUES (1, 'eu');
INSERT INTO customers VALUES (2, 'eu');
SELECT * FROM uuidx_verify_global_unique('customers', 'id');

-- Savepoints.
BEGIN;
SAVEPOINT s;
INSERT INTO customers VALUES (3, 'eu');
ROLLBACK TO s;
INSERT INTO customers SELECT g, CASE WHEN 1 / (200 - g) >= 0 THEN 'eu' END
    FROM generate_series(3, 200) AS g;
ROLLBACK TO s;
INSERT INTO customers VALUES (3, 'us');
SAVEPOINT s;
DELETE FROM customers WHERE id = 3;
INSERT INTO customers VALUES (3, 'eu');
ROLLBACK TO s;
INSERT INTO customers VALUES (3, 'asia');
ROLLBACK TO s;
COMMIT;
TABLE all_customers;

-- Users' triggers: one that changes the id, one that moves the new row before the guard has had its
-- turn, and one that runs a statement of its own, and fails it, in the middle of a swap.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' AND NEW.note = 'steal' THEN
        NEW.id := 1;
    ELSIF TG_WHEN = 'AFTER' AND TG_OP = 'INSERT' AND NEW.note = 'move' THEN
        UPDATE customers SET region = 'us', note = NULL WHERE id = NEW.id;
    ELSIF TG_WHEN = 'BEFORE' AND NEW.note = 'nest' THEN
        INSERT INTO customers VALUES (NEW.id + 100, 'eu');
        BEGIN
            INSERT INTO customers VALUES (NEW.id + 100, 'us');
        EXCEPTION WHEN unique_violation THEN
        END;
    END IF;
    RETURN NEW;
END
$$;
CREATE TRIGGER a_before BEFORE INSERT OR UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION meddle();
CREATE TRIGGER a_after AFTER INSERT ON customers FOR EACH ROW EXECUTE FUNCTION meddle();
INSERT INTO customers VALUES (4, 'eu', 'steal');
UPDATE customers SET note = 'steal' WHERE id = 3;
INSERT INTO customers VALUES (4, 'eu', 'move');
INSERT INTO customers VALUES (4, 'asia');
UPDATE customers SET id = 4 - id, note = 'nest' WHERE id IN (1, 3);
TABLE all_customers;
SELECT * FROM uuidx_verify_global_unique('customers', 'id');
DROP FUNCTION meddle CASCADE;

-- Foreign keys: a cascade ends with the statement that caused it, and a row that moves keeps its
-- children.
CREATE TABLE people (id bigint PRIMARY KEY);
INSERT INTO people SELECT id FROM customers;
ALTER TABLE customers ADD FOREIGN KEY (id) REFERENCES people ON UPDATE CASCADE;
CREATE TABLE orders (id bigint, region text,
    FOREIGN KEY (id, region) REFERENCES customers (id, region) ON UPDATE CASCADE ON DELETE CASCADE);
INSERT INTO orders VALUES (4, 'us');
UPDATE people SET id = id + 1000;
UPDATE customers SET region = 'eu' WHERE id = 1004;
TABLE orders;
INSERT INTO customers VALUES (1004, 'us');
SELECT * FROM uuidx_verify_global_unique('customers', 'id');
DROP TABLE orders, people CASCADE;

-- A statement that is larger than work_mem, with new ids, with old ones, and with one too many.
SET work_mem = '64kB';
TRUNCATE customers;
INSERT INTO customers SELECT g, 'eu' FROM generate_series(1, 5000) AS g;
UPDATE customers SET id = 5001 - id, region = 'us';
INSERT INTO customers SELECT g, 'eu' FROM generate_series(10000, 5000, -1) AS g;
DELETE FROM customers WHERE id > 10;
SELECT * FROM uuidx_verify_global_unique('customers', 'id');
RESET work_mem;

-- Fetching by id reads one partition.
BEGIN;
SELECT * FROM uuidx_fetch(NULL::customers, 'id', 7);
SELECT relation::regclass FROM pg_locks
    WHERE pid = pg_backend_pid() AND relation IN (SELECT inhrelid FROM pg_inherits)
        AND relation IN (SELECT oid FROM pg_class WHERE relkind = 'r');
COMMIT;
UPDATE customers SET region = 'uk' WHERE id = 7;
UPDATE customers SET region = 'eu' WHERE id = 7;
UPDATE customers SET region = NULL WHERE id = 8;
DELETE FROM customers WHERE id = 9;
SELECT wanted, c.* FROM unnest('{7, 8, 9, 99, NULL}'::bigint[]) AS wanted,
    uuidx_fetch(NULL::customers, 'id', wanted) AS c;
SELECT region FROM uuidx_fetch(NULL::customers, 'id', '7');
SELECT * FROM uuidx_fetch(NULL::customers, 'id', 'seven');
-- A value of another type is compared as WHERE would compare it.
SELECT value, (SELECT region FROM uuidx_fetch(NULL::customers, 'id', value))
    FROM unnest('{7.0, 7.4}'::numeric[]) AS value;
CREATE TABLE days (day date, n smallint, part int) PARTITION BY LIST (part);
CREATE TABLE days_1 PARTITION OF days DEFAULT;
SELECT uuidx_add_global_unique('days', 'day'), uuidx_add_global_unique('days', 'n');
INSERT INTO days VALUES ('2027-01-02', 1, 1);
SELECT (SELECT n FROM uuidx_fetch(NULL::days, 'day', timestamp '2027-01-02 00:00')) AS midnight,
    (SELECT n FROM uuidx_fetch(NULL::days, 'day', timestamp '2027-01-02 12:00')) AS noon;
SELECT * FROM uuidx_fetch(NULL::days, 'n', 65537);
SELECT * FROM uuidx_fetch(NULL::days, 'day', 1);
-- Rows that got in while the triggers were off are found too.
ALTER TABLE days_1 DISABLE TRIGGER USER;
INSERT INTO days VALUES ('2027-01-03', 1, 2);
SELECT part FROM uuidx_fetch(NULL::days, 'n', 1) ORDER BY part;
DROP TABLE days;
SELECT * FROM uuidx_fetch(NULL::customers, 'note', 7);
SELECT * FROM uuidx_fetch(1, 'id', 7);
DROP TABLE customers CASCADE;

-- Key types, under hash partitions that are partitioned by range, and by an expression.
CREATE FUNCTION try_type(type text, first text, second text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcome text := 'duplicate accepted';
    found_at int;
BEGIN
    EXECUTE format('CREATE TABLE t (id %s, shard int, at int) PARTITION BY HASH (abs(shard))', type);
    CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1) PARTITION BY RANGE (at);
    CREATE TABLE t1a PARTITION OF t1 FOR VALUES FROM (0) TO (5);
    CREATE TABLE t1b PARTITION OF t1 FOR VALUES FROM (5) TO (10);
    PERFORM uuidx_add_global_unique('t', 'id');
    EXECUTE format('INSERT INTO t VALUES (%L, -1, 1), (%L, -3, 2)', first, second);
    UPDATE t SET at = at + 5;
    BEGIN
        EXECUTE format('INSERT INTO t VALUES (%L, 3, 1)', first);
    EXCEPTION WHEN unique_violation THEN
        outcome := 'refused';
    END;
    EXECUTE format('SELECT at FROM uuidx_fetch(NULL::t, %L, %L)', 'id', second) INTO found_at;
    DROP TABLE t;
    RETURN format('%s, found at %s', outcome, found_at);
END
$$;
CREATE DOMAIN code AS varchar(10) CHECK (VALUE <> '');
CREATE TYPE colour AS ENUM ('red', 'green');
SELECT type, try_type(type, first, second) FROM (VALUES
    ('uuid', uuid_v7()::text, gen_random_uuid()::text),
    ('ulid', ulid()::text, ulid()::text),
    ('objectid', objectid()::text, objectid()::text),
    ('bigint', '-1', '9223372036854775807'),
    ('int', '1', '2'),
    ('numeric', '1.0', '1.01'),
    ('text', '', repeat('long', 5000)),
    ('text COLLATE "C"', 'a', 'A'),
    ('char(3)', 'a', 'ab'),
    ('bytea', '\x00', '\x0000'),
    ('jsonb', '[1.0]', '[-1]'),
    ('tsvector', 'a', 'b'),
    ('name', 'a', 'b'),
    ('code', 'a', 'b'),
    ('colour', 'red', 'green')) AS cases (type, first, second);
DROP FUNCTION try_type;
DROP DOMAIN code;
DROP TYPE colour;

-- Two guards on a table.
CREATE TABLE users (id int, email text, shard int) PARTITION BY LIST (shard);
CREATE TABLE users1 PARTITION OF users FOR VALUES IN (1);
CREATE TABLE users2 PARTITION OF users FOR VALUES IN (2);
SELECT uuidx_add_global_unique('users', 'id'), uuidx_add_global_unique('users', 'email');
\set VERBOSITY terse
INSERT INTO users VALUES (1, 'a', 1), (2, 'b', 2);
INSERT INTO users VALUES (1, 'c', 2);
INSERT INTO users VALUES (3, 'a', 2);
SELECT uuidx_drop_global_unique('users', 'id');
INSERT INTO users VALUES (1, 'c', 2);
INSERT INTO users VALUES (3, 'a', 2);
DROP TABLE users;
