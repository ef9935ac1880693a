-- uuidx_claim in one session.
\set SHOW_CONTEXT never
CREATE TABLE orders (id bigint, code varchar(3), price numeric(4, 1), part int, UNIQUE (id, part))
    PARTITION BY LIST (part);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
CREATE TABLE orders_2 PARTITION OF orders FOR VALUES IN (2);
SELECT uuidx_add_global_unique('orders', c) FROM unnest('{id, code, price}'::name[]) AS c;

-- Insert or skip, also within one statement.
PREPARE send (bigint[], int) AS
    INSERT INTO orders (id, part) SELECT id, $2 FROM unnest($1) AS id
    WHERE uuidx_claim(NULL::orders, 'id', id) RETURNING id;
EXECUTE send('{1, 2, 1, NULL, NULL}', 1);
EXECUTE send('{1, 2, 3}', 2);
DELETE FROM orders WHERE id = 1;
EXECUTE send('{1, 2, 3}', 2);
INSERT INTO orders (id, part) VALUES (1, 1);

-- A transaction gets a value once, unless it rolls the claim back.
BEGIN;
SELECT uuidx_claim(NULL::orders, 'id', 4) AS first, uuidx_claim(NULL::orders, 'id', '4') AS second;
SAVEPOINT s;
SELECT uuidx_claim(NULL::orders, 'id', 5);
ROLLBACK TO s;
SELECT uuidx_claim(NULL::orders, 'id', 5);
COMMIT;

-- A claim that was not used is free again.
SELECT count(*) FROM uuidx_fetch(NULL::orders, 'id', 4);
BEGIN;
SAVEPOINT s;
SELECT uuidx_claim(NULL::orders, 'id', 4);
ROLLBACK TO s;
SELECT uuidx_claim(NULL::orders, 'id', 4);
COMMIT;
INSERT INTO orders (id, part) VALUES (5, 1);
SELECT * FROM uuidx_verify_global_unique('orders', 'id');

-- The value is what INSERT would store.
INSERT INTO orders (code, price, part) VALUES ('abc', 1.5, 1);
SELECT uuidx_claim(NULL::orders, 'price', 1.54) AS rounded, uuidx_claim(NULL::orders, 'price', '1.46') AS text,
    uuidx_claim(NULL::orders, 'code', 'abc  ') AS blanks, uuidx_claim(NULL::orders, 'id', 2.2) AS whole;
SELECT uuidx_claim(NULL::orders, 'code', 'abcd');
SELECT uuidx_claim(NULL::orders, 'id', 'one');
SELECT uuidx_claim(NULL::orders, 'id', now());
SELECT uuidx_claim(NULL::orders, 'part', 1);
SELECT uuidx_claim(1, 'id', 1);
BEGIN READ ONLY;
SELECT uuidx_claim(NULL::orders, 'id', 9);
ROLLBACK;
DROP TABLE orders;
