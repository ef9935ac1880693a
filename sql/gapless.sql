-- Gapless numbers under every kind of statement.
\set SHOW_CONTEXT never
CREATE TABLE invoices (ref text UNIQUE, tenant int, year int, number int, amount int CHECK (amount > 0));
INSERT INTO invoices VALUES ('old', 1, 2024, 41), ('draft', 1, 2024, NULL);
SELECT uuidx_add_gapless('invoices', 'number', per => '{tenant, year}');
SELECT relation, column_name, kind, ledger FROM uuidx_internal.guards;
CREATE VIEW numbers AS
    SELECT tenant, year, array_agg(number ORDER BY number) FROM invoices GROUP BY 1, 2 ORDER BY 1, 2;

-- Each series counts on from its rows. NULL is a series like any other.
INSERT INTO invoices VALUES ('a', 1, 2024), ('b', 1, 2025), ('c', 2, 2025), ('d', 1, 2025),
    ('e', NULL, 2025), ('f', NULL, 2025) RETURNING ref, number;
COPY invoices (ref, tenant, year) FROM stdin;
g	2	2025
h	2	2025
\.
MERGE INTO invoices USING (VALUES ('a'), ('i')) AS v (ref) ON invoices.ref = v.ref
    WHEN NOT MATCHED THEN INSERT VALUES (v.ref, 2, 2025);
WITH first AS (INSERT INTO invoices VALUES ('j', 2, 2025)) INSERT INTO invoices VALUES ('k', 2, 2025);
TABLE numbers;
TRUNCATE invoices, invoices_number_counter;

-- Rows that are skipped, refused or rolled back take no number.
INSERT INTO invoices VALUES ('a', 1, 1), ('b', 1, 1);
INSERT INTO invoices VALUES ('a', 1, 1), ('b', 1, 1), ('c', 1, 1) ON CONFLICT DO NOTHING;
INSERT INTO invoices VALUES ('a', 1, 1) ON CONFLICT DO NOTHING;
INSERT INTO invoices VALUES ('a', 1, 2) ON CONFLICT DO NOTHING;
INSERT INTO invoices VALUES ('a', 1, 1), ('d', 1, 1) ON CONFLICT (ref) DO UPDATE SET amount = 5
    RETURNING ref, number;
\set VERBOSITY sqlstate
INSERT INTO invoices (tenant, year, amount) VALUES (1, 1, 1), (1, 1, -1);
BEGIN;
INSERT INTO invoices VALUES (NULL, 1, 1);
ROLLBACK;
BEGIN;
SAVEPOINT outermost;
INSERT INTO invoices VALUES (NULL, 1, 1), (NULL, 1, 2);
ROLLBACK TO outermost;
INSERT INTO invoices VALUES (NULL, 1, 1);
SAVEPOINT middle;
SAVEPOINT innermost;
INSERT INTO invoices VALUES (NULL, 1, 1);
RELEASE innermost;
INSERT INTO invoices VALUES (NULL, 1, 1);
SAVEPOINT innermost;
INSERT INTO invoices VALUES (NULL, 1, 1);
ROLLBACK TO middle;
INSERT INTO invoices VALUES (NULL, 1, 1), (NULL, 1, 2);
SET TRANSACTION READ ONLY;
COMMIT;
INSERT INTO invoices VALUES (NULL, 1, 1);
TABLE numbers;

-- A deleted row's number is not given again, nor one that was truncated away.
DELETE FROM invoices WHERE number = 7;
INSERT INTO invoices VALUES (NULL, 1, 1) RETURNING number;
BEGIN;
TRUNCATE invoices;
INSERT INTO invoices VALUES (NULL, 1, 1) RETURNING number;
ROLLBACK;

-- Numbers given by hand, and changes.
\set VERBOSITY default
INSERT INTO invoices VALUES (NULL, 1, 1, 10);
UPDATE invoices SET number = 9 WHERE number = 8;
\set VERBOSITY sqlstate
INSERT INTO invoices VALUES (NULL, 1, 1, 8);
INSERT INTO invoices VALUES (NULL, 1, 1, 0);
INSERT INTO invoices VALUES (NULL, 1, 1, 9), (NULL, 1, 1, NULL), (NULL, 1, 1, 11) RETURNING number;
INSERT INTO invoices VALUES ('a', 1, 1, 1) ON CONFLICT (ref) DO UPDATE SET number = excluded.number;
INSERT INTO invoices VALUES ('a', 1, 1) ON CONFLICT (ref) DO UPDATE SET number = excluded.number;
UPDATE invoices SET year = 2 WHERE number = 2;
UPDATE invoices SET number = NULL WHERE number = 2 RETURNING number;
UPDATE invoices SET number = number, year = year, amount = 1;

-- Users' triggers may set the series, skip the row, and insert rows of their own.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.ref = 'nest' THEN
        INSERT INTO invoices VALUES (NULL, 1, 2);
    END IF;
    NEW.year := 2;
    RETURN CASE WHEN NEW.ref IS DISTINCT FROM 'skip' THEN NEW END;
END
$$;
CREATE TRIGGER zzz BEFORE INSERT OR UPDATE ON invoices FOR EACH ROW EXECUTE FUNCTION meddle();
INSERT INTO invoices VALUES ('skip', 1, 0), ('nest', 1, 0) RETURNING ref, year, number;
UPDATE invoices SET amount = 2 WHERE number = 11;
-- Whatever their names, they come first.
ALTER TRIGGER zzz ON invoices RENAME TO "~~last";
INSERT INTO invoices VALUES (NULL, 1, 1) RETURNING year, number;
-- Only a name that leaves no room for a later one comes after, and it cannot change a number.
CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN NEW.number := 99; RETURN NEW; END';
SELECT repeat('~', 63) AS latest \gset
CREATE TRIGGER :"latest" BEFORE UPDATE ON invoices FOR EACH ROW EXECUTE FUNCTION renumber();
UPDATE invoices SET amount = 2 WHERE year = 2;
DROP FUNCTION renumber CASCADE;
SELECT uuidx_drop_gapless('invoices', 'number'), uuidx_add_gapless('invoices', 'number', '{tenant, year}');
INSERT INTO invoices VALUES (NULL, 1, 1) RETURNING year, number;
DROP FUNCTION meddle CASCADE;
TABLE numbers;
DROP TABLE invoices CASCADE;

-- Partitions, with a generated column for the series.
CREATE TABLE receipts (day date, year int GENERATED ALWAYS AS (extract(year FROM day)) STORED,
    number bigint NOT NULL) PARTITION BY RANGE (day);
CREATE TABLE receipts_early PARTITION OF receipts FOR VALUES FROM (MINVALUE) TO ('2025-07-01');
CREATE TABLE receipts_late PARTITION OF receipts FOR VALUES FROM ('2025-07-01') TO ('2026-07-01');
SELECT uuidx_add_gapless('receipts', 'number', '{year}');
INSERT INTO receipts VALUES ('2025-01-01'), ('2025-12-01'), ('2026-01-01') RETURNING year, number;
INSERT INTO receipts_late VALUES ('2025-08-01') RETURNING year, number;
-- A row that moves keeps its number, and cannot use the move to change it.
UPDATE receipts SET day = '2025-02-01' WHERE year = 2025 RETURNING tableoid::regclass, number;
UPDATE receipts SET day = '2025-09-01', number = 4 WHERE number = 3;
UPDATE receipts SET day = '2026-02-01' WHERE number = 2;
-- Nor can a row pass for one that is moving, when another was deleted.
MERGE INTO receipts USING (VALUES (1), (2), (0)) AS v (n) ON year = 2025 AND number = n
    WHEN MATCHED AND n = 1 THEN UPDATE SET day = '2025-02-02'
    WHEN MATCHED THEN DELETE
    WHEN NOT MATCHED THEN INSERT (day, number) VALUES ('2025-09-01', 1);
-- The counter gets past the rows of an attached partition, and those written with triggers off.
CREATE TABLE receipts_next (number bigint NOT NULL, day date,
    year int GENERATED ALWAYS AS (extract(year FROM day)) STORED);
INSERT INTO receipts_next VALUES (20, '2026-08-01');
ALTER TABLE receipts ATTACH PARTITION receipts_next DEFAULT;
INSERT INTO receipts VALUES ('2026-09-01') RETURNING number;
ALTER TABLE receipts DISABLE TRIGGER USER;
INSERT INTO receipts (day, number) VALUES ('2026-01-01', 30);
ALTER TABLE receipts ENABLE TRIGGER USER;
INSERT INTO receipts VALUES ('2026-09-01') RETURNING number;
-- A dump's COPY may skip numbers, and a NULL stays. It takes all the settings of a dump.
ALTER TABLE receipts ALTER number DROP NOT NULL;
ALTER TABLE receipts_next ALTER number DROP NOT NULL;
BEGIN;
SET LOCAL check_function_bodies = off;
TRUNCATE receipts_next;
SAVEPOINT s;
COPY receipts (number, day) FROM stdin;
40	2026-09-01
\.
ROLLBACK TO s;
SELECT set_config('search_path', '', true);
COPY public.receipts (number, day) FROM stdin;
40	2026-09-01
20	2026-08-01
\N	2026-08-01
\.
INSERT INTO public.receipts (day) VALUES ('2026-08-01');
SELECT number FROM public.receipts_next;
-- A row without a number does not get one by moving.
UPDATE public.receipts SET day = '2026-01-01' WHERE number IS NULL RETURNING number;
ROLLBACK;
-- A trigger may update another row in the middle of a move.
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN UPDATE receipts SET day = day WHERE number = 20; RETURN NEW; END';
CREATE TRIGGER touch BEFORE INSERT ON receipts_late FOR EACH ROW EXECUTE FUNCTION touch();
BEGIN;
UPDATE receipts SET day = '2025-12-01' WHERE year = 2025 AND number = 1 RETURNING number;
ROLLBACK;
DROP FUNCTION touch CASCADE;
-- Two guards see the same move.
ALTER TABLE receipts ADD COLUMN overall int;
SELECT uuidx_add_gapless('receipts', 'overall');
INSERT INTO receipts VALUES ('2025-01-01');
UPDATE receipts SET day = '2025-12-01' WHERE year = 2025 RETURNING number, overall;
DROP TABLE receipts;

-- Series are told apart as their type does it.
CREATE TABLE rates (rate numeric, name text, number smallint);
SELECT uuidx_add_gapless('rates', 'number', '{rate, name}');
INSERT INTO rates VALUES (1.0, repeat('x', 5000)), (1.00, repeat('x', 5000)), (1, 'X') RETURNING number;
-- The column's type sets the limit.
SET session_replication_role = replica;
INSERT INTO rates VALUES (2, '', 32766);
RESET session_replication_role;
INSERT INTO rates VALUES (2, '') RETURNING number;
INSERT INTO rates VALUES (2, '');
DROP TABLE rates;
