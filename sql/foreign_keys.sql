-- Foreign keys to a globally unique column. test/server/test_foreign_keys.py compares their
-- outcomes with PostgreSQL's own, and races them.
CREATE SCHEMA fk;
SET search_path = fk, public;
\set SHOW_CONTEXT never

CREATE TABLE orders (id bigint, year int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
CREATE TABLE orders_2 (gone int, year int NOT NULL, id bigint NOT NULL);
ALTER TABLE orders_2 DROP gone;
ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
INSERT INTO orders VALUES (1, 1), (2, 2), (5000000000, 2);
CREATE TABLE items (order_id int, note text, twice int GENERATED ALWAYS AS (order_id * 2) STORED);
INSERT INTO items VALUES (1), (NULL), (3);
CREATE VIEW keys AS
    SELECT relation, column_name, parent, parent_column, on_delete, state, fix
    FROM uuidx_internal.foreign_keys WHERE parent::text NOT LIKE '%.%' ORDER BY relation::text;
CREATE VIEW triggers AS
    SELECT tgrelid::regclass::text AS relation, tgname FROM pg_trigger
    WHERE tgparentid = 0 AND pg_table_is_visible(tgrelid) AND tgname ~ 'fkey|referenced' ORDER BY 1, 2;

-- What can't be added
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id');
SELECT uuidx_add_global_unique('orders', 'id');
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id');
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders_1', 'id');
SELECT uuidx_add_foreign_key('items', 'note', 'orders', 'id');
SELECT uuidx_add_foreign_key('items', 'nothing', 'orders', 'id');
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', NULL);
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id', 'set default');
SELECT uuidx_add_foreign_key('items', 'twice', 'orders', 'id', 'set null');
CREATE VIEW a_view AS SELECT 1 AS order_id;
SELECT uuidx_add_foreign_key('a_view', 'order_id', 'orders', 'id');
CREATE TEMP TABLE scratch (order_id int);
SELECT uuidx_add_foreign_key('scratch', 'order_id', 'orders', 'id');
SELECT uuidx_drop_foreign_key('items', 'order_id');
TABLE triggers;

DELETE FROM items WHERE order_id = 3;
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id', 'NO ACTION');
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id');
TABLE keys;
TABLE triggers;

-- Writes, also straight to a partition
INSERT INTO items VALUES (2), (3);
COPY items (order_id) FROM stdin;
2
\N
\.
UPDATE items SET order_id = 3 WHERE order_id = 2;
DELETE FROM orders_2 WHERE id = 2;
UPDATE orders_2 SET id = 3 WHERE id = 2;
UPDATE orders SET year = 3 - year;
UPDATE orders SET id = 3 - id WHERE id < 3;
-- This id is beyond the child's type, and is not 705032704.
INSERT INTO items VALUES (705032704);
DELETE FROM orders WHERE id = 5000000000;
TABLE orders ORDER BY id;

-- A trigger that changes the key is seen, and one that adds children finds the new parents.
CREATE FUNCTION redirect() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.order_id := 9; RETURN NEW; END';
CREATE TRIGGER redirect BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION redirect();
UPDATE items SET note = 'changed';
DROP TRIGGER redirect ON items;
CREATE FUNCTION add_item() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO items VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER add_item AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION add_item();
INSERT INTO orders SELECT g, g % 2 + 1 FROM generate_series(10, 13) AS g;
DROP TRIGGER add_item ON orders;
DELETE FROM items WHERE order_id >= 10;

-- A row that is updated again before its check is checked as it is then.
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN UPDATE items SET note = 'touched' WHERE order_id = 7; RETURN NULL; END$$;
CREATE TRIGGER a_touch AFTER INSERT ON items FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO items VALUES (7);
DROP TRIGGER a_touch ON items;

-- Partitions of the parent
TRUNCATE orders;
TRUNCATE orders_1 CASCADE;
BEGIN; LOCK items; TRUNCATE orders_1; ROLLBACK;
BEGIN; TRUNCATE orders, items; ROLLBACK;
DROP TABLE orders_1 CASCADE;
ALTER TABLE orders DETACH PARTITION orders_1;
ALTER TABLE orders DETACH PARTITION orders_1 CONCURRENTLY;
BEGIN; DROP TABLE orders_1, items; ROLLBACK;
CREATE TABLE orders_3 PARTITION OF orders FOR VALUES IN (3) PARTITION BY HASH (id);
CREATE SCHEMA fk_archive
    CREATE TABLE orders_3a PARTITION OF fk.orders_3 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
UPDATE orders SET year = 3 WHERE id = 1;
TRUNCATE orders_3;
DROP TABLE orders_3;
DROP SCHEMA fk_archive CASCADE;
ALTER TABLE orders DETACH PARTITION orders_3;
DELETE FROM items WHERE order_id = 2;
TRUNCATE orders_2;
ALTER TABLE orders DETACH PARTITION orders_2;
SELECT count(*) FROM triggers WHERE relation = 'orders_2';
INSERT INTO orders_2 VALUES (2, 20);
INSERT INTO items VALUES (20);
ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
INSERT INTO items VALUES (20);
TRUNCATE orders_2;
UPDATE orders SET year = 1;
DROP SCHEMA fk_archive CASCADE;
DROP TABLE orders_3;
CREATE ACCESS METHOD fk_other TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE orders_4 PARTITION OF orders FOR VALUES IN (4) USING fk_other;
DROP ACCESS METHOD fk_other;
TABLE keys;

-- What the key needs can't be taken away.
\set VERBOSITY sqlstate
SELECT uuidx_drop_global_unique('orders', 'id');
DROP TABLE orders;
DROP TRIGGER orders_referenced_delete ON orders;
DROP TRIGGER items_order_id_fkey_update ON items;
DROP TRIGGER uuidx_referenced_before_truncate ON orders_1;
CREATE OR REPLACE TRIGGER uuidx_referenced_before_truncate BEFORE TRUNCATE ON orders_1
    EXECUTE FUNCTION touch();
ALTER TABLE items ALTER order_id TYPE bigint;
CREATE UNLOGGED TABLE orders_4 PARTITION OF orders FOR VALUES IN (4);
\set VERBOSITY default

-- Enabling the triggers again checks the rows.
ALTER TABLE items DISABLE TRIGGER USER;
TABLE keys;
INSERT INTO items VALUES (3);
ALTER TABLE items ENABLE TRIGGER USER;
DELETE FROM items WHERE order_id = 3;
ALTER TABLE items ENABLE TRIGGER USER;
BEGIN;
ALTER TABLE orders_1 DISABLE TRIGGER USER;
DELETE FROM orders_1;
ALTER TABLE orders_1 ENABLE TRIGGER USER;
ROLLBACK;

-- A partitioned child. Its names change under the cached plan.
CREATE TABLE notes (order_id bigint, part int) PARTITION BY LIST (part);
SELECT uuidx_add_foreign_key('notes', 'order_id', 'orders', 'id', on_delete => 'cascade');
CREATE TABLE notes_1 (part int, order_id bigint);
INSERT INTO notes_1 VALUES (1, 10), (1, 12), (1, 99);
ALTER TABLE notes ATTACH PARTITION notes_1 FOR VALUES IN (1);
DELETE FROM notes_1 WHERE order_id = 99;
ALTER TABLE notes ATTACH PARTITION notes_1 FOR VALUES IN (1);
INSERT INTO notes_1 VALUES (1, 99);
DELETE FROM orders WHERE id = 10;
ALTER TABLE notes RENAME order_id TO about;
ALTER SCHEMA fk RENAME TO fk_renamed;
DELETE FROM fk_renamed.orders WHERE id = 12;
ALTER SCHEMA fk_renamed RENAME TO fk;
TABLE notes;
ALTER TABLE notes DROP about;
TABLE keys;

-- A table that references itself, by text. A long chain of cascades does not recurse.
CREATE DOMAIN handle AS varchar(20);
CREATE TABLE staff (name text, boss handle, site int) PARTITION BY LIST (site);
CREATE TABLE staff_1 PARTITION OF staff FOR VALUES IN (1);
CREATE TABLE staff_2 PARTITION OF staff FOR VALUES IN (2);
SELECT uuidx_add_global_unique('staff', 'name');
SELECT uuidx_add_foreign_key('staff', 'boss', 'staff', 'name', 'cascade');
CREATE INDEX ON staff (name);
CREATE INDEX ON staff (boss);
INSERT INTO staff SELECT g, nullif(g - 1, 0), g % 2 + 1 FROM generate_series(3000, 1, -1) AS g;
DROP TABLE staff_2;
SET max_stack_depth = '200kB';
DELETE FROM staff WHERE name = '2';
RESET max_stack_depth;
TABLE staff;
-- References from within a partition go with it.
INSERT INTO staff VALUES ('a', 'b', 1), ('b', 'a', 1), ('c', '1', 1);
BEGIN; TRUNCATE staff_1; ROLLBACK;
BEGIN; ALTER TABLE staff DETACH PARTITION staff_1; ROLLBACK;
DROP TABLE staff_1;
DROP TABLE staff;

-- A column that has the former name of another referenced column is not taken for that one.
CREATE TABLE codes (code int, other int, part int) PARTITION BY LIST (part);
CREATE TABLE codes_1 PARTITION OF codes (UNIQUE (code), UNIQUE (other)) DEFAULT;
CREATE TABLE uses (a int, b int);
SELECT uuidx_add_global_unique('codes', 'code'), uuidx_add_global_unique('codes', 'other');
SELECT uuidx_add_foreign_key('uses', 'a', 'codes', 'code');
ALTER TABLE codes RENAME code TO old_code;
ALTER TABLE codes RENAME other TO code;
SELECT uuidx_add_foreign_key('uses', 'b', 'codes', 'code');
INSERT INTO codes VALUES (1, 2);
INSERT INTO uses VALUES (1, 2);
INSERT INTO uses VALUES (2, NULL);
INSERT INTO uses VALUES (NULL, 1);
DROP TABLE uses, codes;

-- Privileges and row security
CREATE ROLE regress_fk_user;
GRANT USAGE, CREATE ON SCHEMA fk TO regress_fk_user;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
SET ROLE regress_fk_user;
CREATE TABLE mine (order_id bigint);
ALTER TABLE mine ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY add_only ON mine FOR INSERT WITH CHECK (true);
SELECT uuidx_add_foreign_key('items', 'twice', 'orders', 'id');
SELECT uuidx_drop_foreign_key('items', 'order_id');
SELECT uuidx_add_foreign_key('mine', 'order_id', 'orders', 'id');
CREATE TRIGGER by_hand AFTER INSERT ON mine FOR EACH ROW
    WHEN (uuidx_internal.may_lack_parent(NEW.tableoid, NEW.order_id, 'orders'))
    EXECUTE FUNCTION uuidx_internal.foreign_key('no action', 'id');
CREATE TRIGGER by_hand AFTER INSERT ON mine FOR EACH ROW
    EXECUTE FUNCTION uuidx_internal.foreign_key('no action');
\set VERBOSITY sqlstate
SELECT uuidx_internal.may_lack_parent('items'::regclass, 1, 'orders');
\set VERBOSITY default
RESET ROLE;
GRANT REFERENCES (id) ON orders TO regress_fk_user;
SET ROLE regress_fk_user;
SELECT uuidx_add_foreign_key('mine', 'order_id', 'orders', 'id', 'set null');
INSERT INTO mine VALUES (99);
INSERT INTO mine VALUES (20), (1);
RESET ROLE;
DELETE FROM items;
DELETE FROM orders WHERE id = 20;
TABLE mine ORDER BY 1;

-- The last key takes the parent's triggers with it.
SELECT uuidx_drop_foreign_key('items', 'order_id');
DELETE FROM orders;
TABLE mine;
SET ROLE regress_fk_user;
SELECT uuidx_drop_foreign_key('mine', 'order_id');
RESET ROLE;
TABLE triggers;
-- If the child was dropped instead, they go with the guard.
SELECT uuidx_add_foreign_key('mine', 'order_id', 'orders', 'id');
DROP TABLE mine;
SELECT uuidx_drop_global_unique('orders', 'id');
TABLE triggers;

SET client_min_messages = warning;
DROP SCHEMA fk CASCADE;
DROP ROLE regress_fk_user;
