-- Drafts: rows that get their number when they are issued.
\set SHOW_CONTEXT never
CREATE TABLE invoices (ref text PRIMARY KEY, tenant int, issued_at date, number int);
INSERT INTO invoices VALUES ('unnumbered', 9, '2020-01-01');
SELECT uuidx_add_gapless('invoices', 'number', per => '{tenant}', once => 'issued_at');

-- A draft has no number, touches no counter, and can be changed or deleted.
INSERT INTO invoices VALUES ('a', 1), ('b', 1), ('c', 2) RETURNING ref, number;
DELETE FROM invoices WHERE ref = 'a';
UPDATE invoices SET tenant = 1 WHERE ref = 'c';
SELECT count(*) FROM invoices_number_counter;

-- Every way of issuing gives the next number.
UPDATE invoices SET issued_at = '2026-01-01' WHERE ref = 'c' RETURNING ref, number;
UPDATE invoices SET issued_at = '2026-01-01' WHERE ref = 'b' RETURNING ref, number;
INSERT INTO invoices VALUES ('d', 1, '2026-01-01') RETURNING ref, number;
INSERT INTO invoices VALUES ('e', 1), ('f', 1), ('g', 1), ('h', 1), ('i', 2);
INSERT INTO invoices VALUES ('d', 1, '2026-01-02'), ('e', 1, '2026-01-02'), ('j', 1, '2026-01-02')
    ON CONFLICT (ref) DO UPDATE SET issued_at = excluded.issued_at RETURNING ref, number;
MERGE INTO invoices USING (VALUES ('f'), ('k')) AS v (ref) ON invoices.ref = v.ref
    WHEN MATCHED THEN UPDATE SET issued_at = '2026-01-03'
    WHEN NOT MATCHED THEN INSERT VALUES (v.ref, 1, '2026-01-03');
UPDATE invoices SET issued_at = '2026-01-04', tenant = 1 WHERE issued_at IS NULL;
SELECT string_agg(number::text, ' ' ORDER BY number) FROM invoices WHERE tenant = 1;

-- An issue that is rolled back takes no number.
INSERT INTO invoices VALUES ('l', 1), ('m', 1);
BEGIN;
SAVEPOINT s;
UPDATE invoices SET issued_at = '2026-01-05' WHERE ref = 'l' RETURNING number;
ROLLBACK TO s;
UPDATE invoices SET issued_at = '2026-01-05' WHERE ref = 'm' RETURNING number;
COMMIT;

-- From then on the number and the series are fixed, even if the row looks like a draft again.
UPDATE invoices SET issued_at = NULL, number = NULL WHERE ref = 'm' RETURNING number;
UPDATE invoices SET tenant = 2 WHERE ref = 'm';
UPDATE invoices SET number = 12 WHERE ref = 'm';
UPDATE invoices SET issued_at = '2026-01-06' WHERE ref = 'm' RETURNING number;

-- A draft cannot be given a number by hand, and an issued row only one that is due or missing.
INSERT INTO invoices VALUES ('n', 1, NULL, 12);
UPDATE invoices SET number = 12 WHERE ref = 'l';
UPDATE invoices SET issued_at = '2026-01-06', number = 13 WHERE ref = 'l';
UPDATE invoices SET issued_at = '2026-01-06', number = 11 WHERE ref = 'l';
UPDATE invoices SET issued_at = '2026-01-06', number = 12 WHERE ref = 'l' RETURNING number;

-- A row that was issued without a number before the guard came stays as it is.
UPDATE invoices SET issued_at = '2020-02-02' WHERE ref = 'unnumbered' RETURNING number;

-- The guard follows a rename, and a user's trigger may be the one that issues.
ALTER TABLE invoices RENAME issued_at TO sent;
CREATE FUNCTION send() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN NEW.sent := ''2026-02-01''; RETURN NEW; END';
CREATE TRIGGER send BEFORE UPDATE ON invoices FOR EACH ROW EXECUTE FUNCTION send();
INSERT INTO invoices VALUES ('o', 1);
UPDATE invoices SET ref = 'p' WHERE ref = 'o' RETURNING number;
DROP FUNCTION send CASCADE;
\set VERBOSITY sqlstate
ALTER TABLE invoices DROP COLUMN sent;
\set VERBOSITY default
DROP TABLE invoices;

-- A boolean issues when it is true. Here it is generated, and issuing moves the row.
CREATE TABLE orders (ref int, status text, number bigint,
    final boolean GENERATED ALWAYS AS (status IN ('sent', 'paid')) STORED) PARTITION BY LIST (status);
CREATE TABLE orders_sent PARTITION OF orders FOR VALUES IN ('sent');
CREATE TABLE orders_new PARTITION OF orders FOR VALUES IN ('new');
CREATE TABLE orders_other PARTITION OF orders DEFAULT;
SELECT uuidx_add_gapless('orders', 'number', once => 'final');
INSERT INTO orders VALUES (1, 'new'), (2, 'new'), (3, NULL), (4, 'sent') RETURNING *;
UPDATE orders SET status = 'checked' WHERE ref = 1 RETURNING *;
UPDATE orders SET status = 'sent' WHERE ref IN (1, 2) RETURNING *;
UPDATE orders SET status = 'paid' WHERE ref IN (3, 4) RETURNING *;
UPDATE orders SET status = 'new' WHERE ref = 4 RETURNING *;
-- A move that a trigger stops halfway takes no number.
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER keep BEFORE DELETE ON orders_new FOR EACH ROW EXECUTE FUNCTION keep();
INSERT INTO orders VALUES (5, 'new');
UPDATE orders SET status = 'sent' WHERE ref = 5;
INSERT INTO orders VALUES (6, 'sent') RETURNING *;
DROP TABLE orders;
DROP FUNCTION keep;

-- What cannot say when a row is issued, or which series it is in.
CREATE TABLE t (n int, tens int GENERATED ALWAYS AS (n / 10) STORED);
SELECT uuidx_add_gapless('t', 'n', once => 'n');
SELECT uuidx_add_gapless('t', 'n', once => 'nothing');
SELECT uuidx_add_gapless('t', 'n', once => 'tens');
SELECT uuidx_add_gapless('t', 'n', per => '{tens}');
DROP TABLE t;

-- An upsert that sets every column copies EXCLUDED's number, which stands for the NULL it was given.
CREATE TABLE t (id int PRIMARY KEY, issued boolean, n int);
SELECT uuidx_add_gapless('t', 'n', once => 'issued');
INSERT INTO t VALUES (1, true), (2, false), (3, false);
INSERT INTO t VALUES (1, true), (2, true), (4, true)
    ON CONFLICT (id) DO UPDATE SET issued = excluded.issued, n = excluded.n RETURNING *;
INSERT INTO t VALUES (3, true) ON CONFLICT (id) DO UPDATE SET n = excluded.n RETURNING *;
INSERT INTO t VALUES (1, true, 4) ON CONFLICT (id) DO UPDATE SET n = excluded.n;
INSERT INTO t VALUES (5, true) RETURNING *;
DROP TABLE t;

-- A row that moves passes the user's INSERT triggers, which may do anything to it.
CREATE TABLE t (id int, part int, series int, issued boolean, n int, action text) PARTITION BY LIST (part);
CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t_2 PARTITION OF t FOR VALUES IN (2);
INSERT INTO t VALUES (90, 1, 1, true), (91, 1, 1, true), (92, 1, 1, true);
SELECT uuidx_add_gapless('t', 'n', '{series}', once => 'issued');
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE NEW.action
        WHEN 'clear' THEN NEW.n := NULL;
        WHEN 'switch' THEN NEW.series := 2;
        WHEN 'insert' THEN INSERT INTO t VALUES (NEW.id + 10, 1, 1, true);
        ELSE NULL;
    END CASE;
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION meddle();
INSERT INTO t VALUES (1, 1, 1, true), (2, 1, 1, false), (3, 1, 1, false);
UPDATE t SET part = 2, action = 'switch' WHERE id = 1;
UPDATE t SET part = 2, action = 'clear' WHERE id = 1 RETURNING id, series, n;
UPDATE t SET part = 2, issued = true, action = 'switch' WHERE id = 2 RETURNING id, series, n;
UPDATE t SET part = 2, issued = true, action = 'insert' WHERE id = 3 RETURNING id, series, n;
-- A new row is not taken for an old one without a number, which the same statement has moved,
WITH old AS (UPDATE t SET part = 2 WHERE id = 90 RETURNING id)
INSERT INTO t SELECT 4, 1, 1, true FROM old RETURNING id, n;
-- or has updated before it deleted another.
WITH old AS (UPDATE t SET action = '' WHERE id = 91 RETURNING id),
    gone AS (DELETE FROM t WHERE id = (SELECT id + 1 FROM old) RETURNING id)
INSERT INTO t SELECT 5, 1, 1, true FROM gone RETURNING id, n;
SELECT * FROM uuidx_gaps('t', 'n');
DROP TABLE t;
DROP FUNCTION meddle;
