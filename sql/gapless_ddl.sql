-- Adding and dropping gapless numbers, and who may do what.
\set SHOW_CONTEXT never
CREATE ROLE regress_gl_owner;
CREATE ROLE regress_gl_clerk;
CREATE SCHEMA books AUTHORIZATION regress_gl_owner;
GRANT USAGE ON SCHEMA books TO PUBLIC;
SET search_path = books, public;
SET ROLE regress_gl_owner;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_gl_clerk;

-- What cannot be numbered.
CREATE TABLE t (n int, s serial, i int GENERATED ALWAYS AS IDENTITY, name text, doc json, part int)
    PARTITION BY RANGE (part);
SELECT uuidx_add_gapless('t', 'name');
SELECT uuidx_add_gapless('t', 's');
SELECT uuidx_add_gapless('t', 'i');
SELECT uuidx_add_gapless('t', 'part');
SELECT uuidx_add_gapless('t', 'n', '{n}');
SELECT uuidx_add_gapless('t', 'n', '{name, name}');
SELECT uuidx_add_gapless('t', 'n', '{nothing}');
SELECT uuidx_add_gapless('t', 'n', '{doc}');
SELECT uuidx_add_gapless('t', 'n', '{NULL}');
SELECT uuidx_add_gapless('t', 'n', NULL);
SELECT uuidx_drop_gapless('t', 'n');
-- Nor can a partition that comes later be partitioned by the number.
SELECT uuidx_add_gapless('t', 'n');
CREATE TABLE by_number PARTITION OF t DEFAULT PARTITION BY LIST ((n % 2));
CREATE TABLE odd PARTITION OF by_number FOR VALUES IN (1);
DROP TABLE t;

-- Inheritance, and two guards on one column.
CREATE TABLE parent (n int, part int);
CREATE TABLE child () INHERITS (parent);
SELECT uuidx_add_gapless('parent', 'n');
ALTER TABLE child NO INHERIT parent;
SELECT uuidx_add_gapless('parent', 'n');
ALTER TABLE child INHERIT parent;
CREATE TABLE second_child () INHERITS (parent);
CREATE TABLE whole (LIKE parent) PARTITION BY LIST (part);
ALTER TABLE whole ATTACH PARTITION child FOR VALUES IN (1);
SELECT uuidx_add_gapless('whole', 'n');
SELECT uuidx_add_gapless('child', 'n');
ALTER TABLE whole ATTACH PARTITION parent DEFAULT;

-- A copy of the counter table is no part of the guard. Its name does not hold up a move either.
RESET ROLE;
CREATE TABLE public.parent_n_counter (LIKE parent_n_counter INCLUDING ALL);
ALTER TABLE parent SET SCHEMA public;
INSERT INTO parent DEFAULT VALUES RETURNING n;
DROP TABLE whole, parent;
DROP TABLE public.parent_n_counter;
SET ROLE regress_gl_owner;

-- One series for the whole table, beside one for each branch.
CREATE TABLE "the ledger" ("no." bigint, "branch's no." int, branch text);
SELECT uuidx_add_gapless('"the ledger"', 'no.');
SELECT uuidx_add_gapless('"the ledger"', 'no.');
SELECT uuidx_add_gapless('"the ledger"', 'branch''s no.', '{branch}');
INSERT INTO "the ledger" (branch) VALUES ('a'), ('b'), ('a') RETURNING *;
ALTER TABLE "the ledger" RENAME TO t;
ALTER TABLE t RENAME "no." TO n;
ALTER TABLE "the ledger_no._counter" RENAME TO counter;
INSERT INTO t (branch) VALUES ('b') RETURNING *;
ALTER TABLE t DROP COLUMN "branch's no.";
SELECT relation, column_name, kind, ledger FROM uuidx_internal.guards;

-- No part can go missing unnoticed.
BEGIN;
ALTER TABLE t DISABLE TRIGGER "the ledger_no._gapless_insert";
INSERT INTO t DEFAULT VALUES;
ROLLBACK;
DROP SEQUENCE "the ledger_no._gapless_restart";

-- No other role can burn a number, whatever it has been granted.
SET ROLE regress_gl_clerk;
TABLE counter;
SET ROLE regress_gl_owner;
GRANT ALL ON counter TO regress_gl_clerk;
SET ROLE regress_gl_clerk;
SELECT uuidx_drop_gapless('t', 'n');
SELECT uuidx_add_gapless('t', 'n');
UPDATE counter SET "no." = 100;
INSERT INTO counter VALUES (100);
DELETE FROM counter;
TRUNCATE counter;
TRUNCATE t RESTART IDENTITY;
SELECT uuidx_internal.count_number(tableoid, 5::bigint) FROM t;
CREATE TEMP TABLE own (n bigint);
CREATE TRIGGER borrowed BEFORE INSERT ON own FOR EACH ROW
    EXECUTE FUNCTION uuidx_internal.gapless('the ledger_no._gapless');
\set VERBOSITY terse
INSERT INTO own VALUES (NULL);
\set VERBOSITY default
DROP TABLE own;
INSERT INTO t DEFAULT VALUES RETURNING n;

-- The owner may make all its tables append-only.
SET ROLE regress_gl_owner;
BEGIN;
REVOKE UPDATE, DELETE, TRUNCATE ON ALL TABLES IN SCHEMA books FROM regress_gl_owner;
INSERT INTO t DEFAULT VALUES RETURNING n;
ROLLBACK;

-- Rows with numbers are loaded between dropping the guard and adding it again.
SET ROLE regress_gl_owner;
BEGIN;
INSERT INTO t (branch) VALUES ('a'), ('b');
SELECT uuidx_drop_gapless('t', 'n');
INSERT INTO t VALUES (50), (40);
SELECT uuidx_add_gapless('t', 'n');
INSERT INTO t DEFAULT VALUES RETURNING n;
COMMIT;
INSERT INTO t DEFAULT VALUES RETURNING n;

-- The owner starts again from 1 by emptying both tables.
BEGIN;
INSERT INTO t (branch) VALUES ('a'), ('b') RETURNING n;
SAVEPOINT s;
TRUNCATE t, t_n_counter;
INSERT INTO t DEFAULT VALUES RETURNING n;
ROLLBACK TO s;
COMMIT;
INSERT INTO t DEFAULT VALUES RETURNING n;
TRUNCATE t_n_counter;
INSERT INTO t DEFAULT VALUES RETURNING n;

-- The owner can also move a series forward, but not back.
INSERT INTO t_n_counter VALUES (999), (5);
INSERT INTO t DEFAULT VALUES RETURNING n;

-- The counter goes with the table, even when it has just been used.
BEGIN;
INSERT INTO t (branch) VALUES ('a'), ('b');
DROP TABLE t;
COMMIT;
SELECT relname FROM pg_class WHERE relnamespace = 'books'::regnamespace;

RESET ROLE;
DROP OWNED BY regress_gl_owner;
DROP ROLE regress_gl_owner, regress_gl_clerk;
