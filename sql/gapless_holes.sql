-- The holes that deletions leave: listing them, filling them, and starting again.
\set SHOW_CONTEXT never
CREATE TABLE invoices (tenant text, year int, number int, month int DEFAULT 1) PARTITION BY LIST (month);
CREATE TABLE invoices_1 PARTITION OF invoices FOR VALUES IN (1);
CREATE TABLE invoices_rest PARTITION OF invoices DEFAULT;
SELECT uuidx_add_gapless('invoices', 'number', '{tenant, year}');
INSERT INTO invoices (tenant, year, month)
    SELECT tenant, 2026, g % 3 FROM unnest('{b, a, NULL}'::text[]) AS tenant, generate_series(1, 200) AS g;
CREATE VIEW gaps AS SELECT * FROM uuidx_gaps('invoices', 'number');
TABLE gaps;

DELETE FROM invoices WHERE tenant = 'a' AND (number IN (1, 63, 64, 200) OR number BETWEEN 100 AND 195);
DELETE FROM invoices WHERE tenant IS NULL;
DELETE FROM invoices WHERE tenant = 'b' AND number = 128;
TABLE gaps;

-- A transaction sees its own numbers, and no number that was only offered to a skipped row.
CREATE UNIQUE INDEX one ON invoices_1 (year) WHERE year = 1;
BEGIN;
INSERT INTO invoices VALUES ('c', 1), ('c', 1), ('d', 1) ON CONFLICT DO NOTHING;
INSERT INTO invoices VALUES ('c', 2), ('c', 2), ('c', 2);
DELETE FROM invoices WHERE tenant = 'c' AND number = 3;
SELECT * FROM gaps WHERE series->>'tenant' > 'b';
ROLLBACK;

-- A number that was given, and that no row has, may come back. No other may.
INSERT INTO invoices VALUES ('a', 2026, 200), ('a', 2026, 63), (NULL, 2026, 5);
INSERT INTO invoices VALUES ('a', 2026, 2);
\set VERBOSITY sqlstate
INSERT INTO invoices VALUES ('a', 2026, 64, 1), ('a', 2026, 64, 2);
INSERT INTO invoices VALUES (NULL, 2026, 5, 2);
INSERT INTO invoices VALUES ('a', 2026, 0);
INSERT INTO invoices VALUES ('a', 2026, 202);
-- The same, where an index finds the numbers.
CREATE INDEX ON invoices (year, number, tenant) WHERE number IS NOT NULL;
INSERT INTO invoices VALUES ('a', 2026, 64);
INSERT INTO invoices VALUES ('a', 2026, 64, 2);
INSERT INTO invoices VALUES (NULL, 2026, 5, 2);
-- Catching the error of another statement does not save a repeat.
CREATE FUNCTION try(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO invoices VALUES ('a', 2026, n);
    RETURN n;
EXCEPTION WHEN generated_always THEN
    RETURN 0;
END
$$;
INSERT INTO invoices VALUES ('a', 2026, 2) RETURNING try(3);
INSERT INTO invoices VALUES ('a', 2026, 1) RETURNING try(3), try(100);
DROP FUNCTION try;

-- No setting lets a number repeat, and a dump's do not let an INSERT skip one.
SET check_function_bodies = off;
SELECT set_config('search_path', '', false);
SET application_name = pg_restore;
INSERT INTO public.invoices VALUES ('a', 2026, 2);
INSERT INTO public.invoices VALUES ('a', 2026, 250);
COPY public.invoices FROM stdin;
a	2026	2	2
\.
RESET ALL;
SET session_replication_role = replica;
INSERT INTO invoices VALUES ('a', 2026, 2);
RESET session_replication_role;

-- Rows go out and come in again, as a partition manager empties a default partition.
BEGIN;
CREATE TEMP TABLE moving (LIKE invoices) ON COMMIT DROP;
WITH gone AS (DELETE FROM invoices_rest WHERE month = 2 RETURNING *) INSERT INTO moving TABLE gone;
CREATE TABLE invoices_2 PARTITION OF invoices FOR VALUES IN (2);
INSERT INTO invoices TABLE moving;
COMMIT;
TABLE gaps;

-- A partition is refused if its numbers repeat the table's, or each other.
\set VERBOSITY default
CREATE TABLE invoices_3 (LIKE invoices);
INSERT INTO invoices_3 VALUES ('b', 2026, 128, 3), ('b', 2026, 129, 3);
ALTER TABLE invoices ATTACH PARTITION invoices_3 FOR VALUES IN (3);
UPDATE invoices_3 SET number = 300;
ALTER TABLE invoices ATTACH PARTITION invoices_3 FOR VALUES IN (3);
UPDATE invoices_3 SET number = 128 WHERE ctid = (SELECT min(ctid) FROM invoices_3);
ALTER TABLE invoices ATTACH PARTITION invoices_3 FOR VALUES IN (3);
SELECT * FROM gaps WHERE series->>'tenant' = 'b';
-- So is a repeat that got in while the triggers were off.
BEGIN;
ALTER TABLE invoices DISABLE TRIGGER USER;
INSERT INTO invoices VALUES ('b', 2026, 1);
ALTER TABLE invoices ENABLE TRIGGER USER;
ROLLBACK;

-- Only RESTART IDENTITY of the whole table starts the series again.
TRUNCATE invoices_1 RESTART IDENTITY;
TRUNCATE invoices;
INSERT INTO invoices VALUES ('b', 2026) RETURNING number;
BEGIN;
INSERT INTO invoices VALUES ('b', 2026), ('b', 2026) RETURNING number;
SAVEPOINT s;
TRUNCATE invoices RESTART IDENTITY;
INSERT INTO invoices VALUES ('b', 2026) RETURNING number;
ROLLBACK TO s;
TRUNCATE invoices;
INSERT INTO invoices VALUES ('b', 2026) RETURNING number;
DO 'BEGIN TRUNCATE invoices RESTART IDENTITY; END';
INSERT INTO invoices VALUES ('b', 2026), ('b', 2026) RETURNING number;
TRUNCATE invoices;
COMMIT;
INSERT INTO invoices VALUES ('a', 2026), ('b', 2026) RETURNING tenant, number;
TRUNCATE invoices_number_counter, invoices RESTART IDENTITY;
INSERT INTO invoices VALUES ('b', 2026), ('b', 2026) RETURNING number;

-- An auditor needs to read the number and the series of every row, and nothing else.
DELETE FROM invoices WHERE number = 1;
CREATE ROLE regress_gl_auditor;
GRANT SELECT (number, tenant) ON invoices TO regress_gl_auditor;
SET ROLE regress_gl_auditor;
SELECT * FROM uuidx_gaps('invoices', 'number');
RESET ROLE;
GRANT SELECT (year) ON invoices TO regress_gl_auditor;
SET ROLE regress_gl_auditor;
SELECT * FROM uuidx_gaps('invoices', 'number');
RESET ROLE;
ALTER TABLE invoices ENABLE ROW LEVEL SECURITY;
SET ROLE regress_gl_auditor;
SELECT * FROM uuidx_gaps('invoices', 'number');
RESET ROLE;
SELECT * FROM uuidx_gaps('invoices', 'year');
SELECT * FROM uuidx_gaps(0, 'number');
SELECT * FROM uuidx_gaps('invoices', NULL);
DROP TABLE invoices CASCADE;
DROP ROLE regress_gl_auditor;

-- Other commands rewrite the guard's sequence too. They do not make a later TRUNCATE a restart.
CREATE TABLE t (n int);
SELECT uuidx_add_gapless('t', 'n');
INSERT INTO t DEFAULT VALUES;
BEGIN;
ALTER TABLE t SET UNLOGGED;
TRUNCATE t;
INSERT INTO t DEFAULT VALUES RETURNING n;
DO 'BEGIN ALTER SEQUENCE t_n_gapless_restart RESTART; TRUNCATE t; END';
INSERT INTO t DEFAULT VALUES RETURNING n;
COMMIT;
DROP TABLE t;
